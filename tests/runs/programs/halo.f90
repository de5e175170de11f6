! Ranks in a row swap their edges. Rank 2 dawdles before each swap, so the others wait for it.
program halo
  use mpi
  real(8) :: edge(100), left(100), right(100), start, x
  integer :: rank, size, error, step, below, above, requests(4)
  call mpi_init(error)
  call mpi_comm_rank(mpi_comm_world, rank, error)
  call mpi_comm_size(mpi_comm_world, size, error)
  below = merge(rank - 1, mpi_proc_null, rank > 0)
  above = merge(rank + 1, mpi_proc_null, rank < size - 1)
  x = 0
  do step = 1, 3
    do i = 1, merge(30000000, 0, rank == 2)
      x = x * 0.5d0 + i
    end do
    edge = x
    call mpi_irecv(left, 100, mpi_double_precision, below, 0, mpi_comm_world, requests(1), error)
    call mpi_irecv(right, 100, mpi_double_precision, above, 0, mpi_comm_world, requests(2), error)
    call mpi_isend(edge, 100, mpi_double_precision, above, 0, mpi_comm_world, requests(3), error)
    call mpi_isend(edge, 50, mpi_double_precision, below, 0, mpi_comm_world, requests(4), error)
    call mpi_waitall(4, requests, mpi_statuses_ignore, error)
  end do
  call modern()
  call mpi_finalize(error)
end

subroutine modern()
  use mpi_f08
  integer :: rank, numbers(6)
  call mpi_comm_rank(mpi_comm_world, rank)
  numbers = rank
  if (rank == 0) call mpi_send(numbers, 6, mpi_integer, 3, 0, mpi_comm_world)
  if (rank == 3) call mpi_recv(numbers, 6, mpi_integer, 0, 0, mpi_comm_world, mpi_status_ignore)
  call mpi_barrier(mpi_comm_world)
end
