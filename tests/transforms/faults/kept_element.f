      subroutine s(m)
      integer w(20000),a(1000)
      w(2)=3
      if (m.eq.1) print *,w(1)
      do i=1,1000
      w(1)=2*i
      a(i)=w(1)
      enddo
      end
      call s(0)
      call s(1)
      end
