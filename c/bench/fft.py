"""Times mpi4py-fft's transform and its inverse, for some shapes."""

import numpy as np
from mpi4py import MPI
from mpi4py_fft import PFFT, newDistArray

comm = MPI.COMM_WORLD
# A transposition's blocks are as long as a rank's share of the last axes.
for shape in [(128, 128, 128), (1024, 1024), (16384, 16), (16384, 4)]:
    fft = PFFT(comm, shape, dtype=complex)
    field = newDistArray(fft, False)
    field[:] = np.random.default_rng(comm.rank).random(field.shape)
    comm.Barrier()
    start = MPI.Wtime()
    for _ in range(2 + 2_000_000 // field.size):
        back = fft.backward(fft.forward(field))
    seconds = comm.allreduce(MPI.Wtime() - start, MPI.MAX)
    np.testing.assert_allclose(np.asarray(back), np.asarray(field), atol=1e-9)
    if comm.rank == 0:
        print("fft-" + "x".join(map(str, shape)), seconds, "checked")
