! Exchanges strided array sections on two ranks. MPICH's mpi_f08 makes a datatype for each.
program sections
  use mpi_f08
  implicit none
  double precision, allocatable :: a(:, :), b(:, :)
  double precision :: seconds
  integer :: rank, peer, n, i

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  peer = 1 - rank
  n = 8
  do while (n <= 2048)
    a = reshape([(dble(2 * i + rank), i = 1, 5 * n)], [5, n])
    b = 0 * a
    call MPI_Barrier(MPI_COMM_WORLD)
    seconds = MPI_Wtime()
    do i = 1, 800000 / (n + 100)
      call MPI_Sendrecv(a(2, :), n, MPI_DOUBLE_PRECISION, peer, 0, b(4, :), n, MPI_DOUBLE_PRECISION, peer, 0, &
                        MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    end do
    if (rank == 0) print '("f08-section-", i0, f14.9, f20.0)', n, MPI_Wtime() - seconds, sum(b(4, :))
    n = 16 * n
  end do
  call MPI_Finalize()
end program
