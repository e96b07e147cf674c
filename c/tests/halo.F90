! Exchanges rows of a matrix. BINDING is 77 for mpif.h, 90 for use mpi, or 8 for use mpi_f08.
program halo
#if BINDING == 8
  use mpi_f08
  implicit none
  type(MPI_Datatype) :: row, absolute
  type(MPI_Request) :: requests(2)
#else
#if BINDING == 90
  use mpi
  implicit none
#else
  implicit none
  include 'mpif.h'
#endif
  integer :: row, absolute, requests(2)
#endif
  integer, parameter :: n = 48
  integer, volatile :: a(n, n)
  integer :: stream(n), rank, peer, position, i, e
  integer(kind=MPI_ADDRESS_KIND) :: address(1)
  character(len=4096) :: path

  call MPI_Init(e)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, e)
  peer = 1 - rank
  a = reshape([(i + 10000 * rank, i = 1, n * n)], [n, n])
  call MPI_Type_vector(n, 1, n, MPI_INTEGER, row, e)
  call MPI_Type_commit(row, e)

  call MPI_Irecv(a(1, 1), 1, row, peer, 0, MPI_COMM_WORLD, requests(1), e)
  call MPI_Isend(a(2, 1), 1, row, peer, 0, MPI_COMM_WORLD, requests(2), e)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, e)

  call MPI_Recv_init(a(3, 1), 1, row, peer, 0, MPI_COMM_WORLD, requests(1), e)
  call MPI_Start(requests(1), e)
  call MPI_Send(a(4, 1), 1, row, peer, 0, MPI_COMM_WORLD, e)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, e)
  call MPI_Request_free(requests(1), e)

  call MPI_Get_address(a(5, 1), address(1), e)
  call MPI_Type_create_hindexed(1, [1], address, row, absolute, e)
  call MPI_Type_commit(absolute, e)
  call MPI_Sendrecv(a(6, 1), 1, row, peer, 0, MPI_BOTTOM, 1, absolute, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, e)

  position = 0
  call MPI_Pack(a(7, 1), 1, row, stream, 4 * n, position, MPI_COMM_WORLD, e)
  position = 0
  call MPI_Unpack(stream, 4 * n, position, a(8, 1), 1, row, MPI_COMM_WORLD, e)

  call get_command_argument(1, path)
  open(10, file=trim(path) // '.' // achar(48 + rank))
  write(10, '(8i8)') a(1:8, :)
  close(10)
  call MPI_Type_free(absolute, e)
  call MPI_Type_free(row, e)
  call MPI_Finalize(e)
end program
