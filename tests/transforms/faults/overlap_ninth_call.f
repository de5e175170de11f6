      PROGRAM P
      REAL W(400)
      DATA W/400*0./
      CALL ADD1(W(21),W(1),20)
      CALL ADD1(W(41),W(21),20)
      CALL ADD1(W(61),W(41),20)
      CALL ADD1(W(81),W(61),20)
      CALL ADD1(W(101),W(81),20)
      CALL ADD1(W(121),W(101),20)
      CALL ADD1(W(141),W(121),20)
      CALL ADD1(W(161),W(141),20)
      CALL ADD1(W(202),W(201),20)
      PRINT *,W(221)
      END
      SUBROUTINE ADD1(A,B,N)
      REAL A(N),B(N)
      DO 10 I=1,N
   10 A(I)=B(I)+1
      END
