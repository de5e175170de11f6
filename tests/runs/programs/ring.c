/* Each way of sending, once. Rank r sends (r + 1) units of each size to the next rank. */
#include <mpi.h>

int main(int argc, char **argv) {
  static double out[4096], in[4096];
  int rank, size, done, index;
  MPI_Request both[2];
  MPI_Comm backwards;
  MPI_Datatype triple;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int next = (rank + 1) % size, last = (rank + size - 1) % size, n = rank + 1;
  MPI_Sendrecv(out, n, MPI_DOUBLE, next, 0, in, 9, MPI_DOUBLE, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Irecv(in, 99, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, &both[0]);
  MPI_Isend(out, 10 * n, MPI_INT, next, 1, MPI_COMM_WORLD, &both[1]);
  for (done = 0; !done;) MPI_Testall(2, both, &done, MPI_STATUSES_IGNORE);
  MPI_Recv_init(in, 999, MPI_CHAR, last, 2, MPI_COMM_WORLD, &both[0]);
  MPI_Send_init(out, 100 * n, MPI_CHAR, next, 2, MPI_COMM_WORLD, &both[1]);
  for (int round = 0; round < 3; round++) {
    MPI_Startall(2, both);
    for (int k = 0; k < 2; k++) MPI_Waitany(2, both, &index, MPI_STATUS_IGNORE);
  }
  MPI_Send(out, 7, MPI_DOUBLE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &backwards);
  MPI_Type_vector(3, 1, 2, MPI_DOUBLE, &triple);
  MPI_Type_commit(&triple);
  if (rank == 1) MPI_Ssend(out, 50, triple, 0, 3, backwards);
  if (rank == size - 1) MPI_Recv(in, 150, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, backwards, MPI_STATUS_IGNORE);
  MPI_Allreduce(MPI_IN_PLACE, in, 5, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Bcast(in, 11, MPI_INT, 2, MPI_COMM_WORLD);
  MPI_Finalize();
}
