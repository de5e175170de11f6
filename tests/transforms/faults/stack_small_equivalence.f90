real w(3000000), s(9)
equivalence (w, s)
save w, s
do i = 1, 9
  s(i) = i
end do
print *, w(9)
end
