"""Exchanges columns through mpi4py, and runs a transform of mpi4py-fft."""

import hashlib
import sys

import numpy as np
from mpi4py import MPI
from mpi4py_fft import PFFT, newDistArray

comm = MPI.COMM_WORLD
peer = 1 - comm.rank
random = np.random.default_rng(comm.rank)

matrix = random.random((100, 10))
column = MPI.DOUBLE.Create_vector(100, 1, 10).Commit()
flat = matrix.reshape(-1)
MPI.Request.Waitall([comm.Irecv([flat, 1, column], peer), comm.Isend([flat[3:], 1, column], peer)])
column.Free()

# FFTW may round differently from run to run, so the results are compared after rounding.
fft = PFFT(comm, (64, 12), dtype=complex)
field = newDistArray(fft, False)
field[:] = random.integers(1, 100, field.shape)
spectrum = fft.forward(field).copy()
back = np.rint(fft.backward(spectrum).real)
np.testing.assert_array_equal(np.asarray(back), np.asarray(field).real)

with open(f"{sys.argv[1]}.{comm.rank}", "w") as transcript:
    print(hashlib.sha256(matrix).hexdigest(), f"{np.abs(np.asarray(spectrum)[1]).sum():.6f}", file=transcript)
