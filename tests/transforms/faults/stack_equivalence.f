      PROGRAM P
      REAL B(3000000)
      INTEGER K(3000000)
      EQUIVALENCE (B,K)
      DO 10 I=1,3000000
   10 B(I)=I
      PRINT *,B(9)
      END
