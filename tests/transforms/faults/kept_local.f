      PROGRAM P
      CALL S(0)
      CALL S(1)
      END
      SUBROUTINE S(MODE)
      REAL W(20000),A(10)
      IF(MODE.EQ.1) THEN
        PRINT *,W(5)
        RETURN
      ENDIF
      DO 20 I=1,10
        DO 10 J=1,20000
   10   W(J)=I+J
        A(I)=W(7)
   20 CONTINUE
      PRINT *,A(3)
      END
