      PROGRAM P
      REAL A(10)
C$    written by J. Smith, 1987
      DO 10 I=1,10
   10 A(I)=I
      PRINT *,A(9)
      END
