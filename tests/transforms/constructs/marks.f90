program marking
  integer node(3, 500), used(97)
  real area(500)
  node = reshape([(mod(i*i, 97) + 1, i = 1, 1500)], [3, 500])
  used = 0
  do k = 1, 500
    area(k) = sqrt(real(sum(node(:, k))))
    used(node(1, k)) = -1
    if (area(k) > 12) then
      used(node(3, k)) = -1
    end if
  end do
  print *, used, area
end
! holds: !$omp atomic write
