C     Solves A x = b by Gaussian elimination with partial pivoting.
C     The right-hand side b is kept as column N+1 of A.
C
C     The set-up loops are parallel as they stand. The K loop of the
C     elimination is not: all its iterations share the scalar M.
      PROGRAM GAUSS
      IMPLICIT NONE
      INTEGER LDA
      PARAMETER (LDA = 100)
      DOUBLE PRECISION A(LDA,LDA+1), X(LDA), EXACT(LDA)
      DOUBLE PRECISION M, BIG, T, S, ERR
      INTEGER N, I, J, K, P
      N = LDA
C
C     Set-up: a matrix whose largest entries lie off the diagonal,
C     and the right-hand side of a known solution.
C
      DO 20 J = 1, N
         EXACT(J) = DBLE(J)
         DO 10 I = 1, N
            A(I,J) = 1.0D0 / DBLE(1 + 4*ABS(I + J - N - 1))
   10    CONTINUE
   20 CONTINUE
      DO 40 I = 1, N
         A(I,N+1) = 0.0D0
         DO 30 J = 1, N
            A(I,N+1) = A(I,N+1) + A(I,J)*EXACT(J)
   30    CONTINUE
   40 CONTINUE
C
      DO 90 I = 1, N-1
C
C        Pivoting: bring the largest entry of column I into row I.
C
         P = I
         BIG = ABS(A(I,I))
         DO 50 K = I+1, N
            IF (ABS(A(K,I)) .GT. BIG) THEN
               BIG = ABS(A(K,I))
               P = K
            END IF
   50    CONTINUE
         IF (BIG .EQ. 0.0D0) STOP 'The matrix is singular.'
         IF (P .NE. I) THEN
            DO 60 J = I, N+1
               T = A(I,J)
               A(I,J) = A(P,J)
               A(P,J) = T
   60       CONTINUE
         END IF
C
C        Elimination: take a multiple of row I from each row below.
C
         DO 80 K = I+1, N
            M = A(K,I) / A(I,I)
            DO 70 J = I+1, N+1
               A(K,J) = A(K,J) - M*A(I,J)
   70       CONTINUE
   80    CONTINUE
   90 CONTINUE
C
C     Back substitution.
C
      DO 110 I = N, 1, -1
         S = A(I,N+1)
         DO 100 J = I+1, N
            S = S - A(I,J)*X(J)
  100    CONTINUE
         X(I) = S / A(I,I)
  110 CONTINUE
C
C     How far the result lies from the known solution.
C
      ERR = 0.0D0
      DO 120 I = 1, N
         ERR = MAX(ERR, ABS(X(I) - EXACT(I)))
  120 CONTINUE
      CALL REPORT(N, ERR)
      END
C
      SUBROUTINE REPORT(N, ERR)
      IMPLICIT NONE
      INTEGER N
      DOUBLE PRECISION ERR
      WRITE (*, '(A,I4,A,1PE9.2)') 'Solved', N, ' equations, error', ERR
      END
