"""Prints the median time of mpi4py-fft's transform and its inverse, for some shapes."""

import sys

import numpy as np
from mpi4py import MPI
from mpi4py_fft import PFFT, newDistArray

comm = MPI.COMM_WORLD
# A transposition's blocks are as long as a rank's share of the last axes.
for shape in [(128, 128, 128), (1024, 1024), (16384, 16), (16384, 4)]:
    fft = PFFT(comm, shape, dtype=complex)
    field = newDistArray(fft, False)
    field[:] = np.random.default_rng(comm.rank).random(field.shape)
    times = []
    for _ in range(int(sys.argv[1])):
        comm.Barrier()
        start = MPI.Wtime()
        back = fft.backward(fft.forward(field))
        times.append(comm.allreduce(MPI.Wtime() - start, MPI.MAX))
    np.testing.assert_allclose(np.asarray(back), np.asarray(field), atol=1e-9)
    if comm.rank == 0:
        print(f"{shape}: {np.median(times) * 1e3:.2f} ms")
