      PROGRAM P
      REAL W(400)
      INTEGER IP(2)
      DATA W/400*0./,IP/1,2/
      CALL ADD1(W(IP(2)),W(IP(1)),20)
      PRINT *,W(21)
      END
      SUBROUTINE ADD1(A,B,N)
      REAL A(N),B(N)
      DO 10 I=1,N
   10 A(I)=B(I)+1
      END
