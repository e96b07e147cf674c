"""Runs the rows of the tensors table in PyTorch and in XLA, each on one thread.

Each line of the input is a request: "prepare JSON", "run PEER REPEATS" or "save PEER".
"""

import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NotRequired, TypedDict

import jax
import numpy as np
import torch

# XLA reads both when it starts its first computation. It sizes its pool of threads by the cores that it may use.
os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"
os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


class Job(TypedDict):
    """A dense source, whose axes go in a new order into a dense result. Both lie in files."""

    shape: list[int]
    axes: list[int]
    source: str
    target: str
    adds: NotRequired[bool]
    folder: str


def read(job: Job, name: str, dtype: str, shape: list[int]) -> torch.Tensor:
    """Returns one of the job's files as a tensor."""
    data = torch.from_numpy(np.fromfile(Path(job["folder"], name), np.uint8))
    return data.view(getattr(torch, dtype)).reshape(shape).clone()


def to_jax(tensor: torch.Tensor, dtype: str) -> jax.Array:
    """Copies a tensor."""
    return jax.numpy.array(tensor.view(torch.uint8).numpy().view(jax.numpy.dtype(dtype)))


class Peers:
    """Both contenders, set up for one job."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.source = read(job, "source", job["source"], job["shape"])
        self.result = read(job, "before", job["target"], [job["shape"][i] for i in job["axes"]])
        self.xla_source = to_jax(self.source, job["source"])
        self.xla_result = to_jax(self.result, job["target"])

        def move(result: jax.Array, source: jax.Array) -> jax.Array:
            turned = source.transpose(job["axes"]).astype(result.dtype)
            return result + turned if job.get("adds") else turned

        # The result's memory is used again, as it is by the other contenders.
        self.compiled: Callable[[jax.Array, jax.Array], jax.Array] = jax.jit(move, donate_argnums=0, keep_unused=True)

    def run(self, peer: str, repeats: int) -> None:
        """Does the job so many times."""
        turned = self.source.permute(self.job["axes"])
        for _ in range(repeats):
            if peer == "XLA":
                self.xla_result = self.compiled(self.xla_result, self.xla_source).block_until_ready()
            elif self.job.get("adds"):
                self.result.add_(turned)
            else:
                self.result.copy_(turned)

    def save(self, peer: str) -> None:
        """Writes the result of a peer."""
        result = np.asarray(self.xla_result) if peer == "XLA" else self.result.view(torch.uint8).numpy()
        Path(self.job["folder"], "result").write_bytes(result.tobytes())


def main() -> None:
    """Answers requests until the input ends."""
    torch.set_num_threads(1)
    print(f"PyTorch {torch.__version__}, XLA of JAX {jax.__version__}", flush=True)
    peers = None
    for line in sys.stdin:
        verb, rest = line.strip().split(" ", 1)
        if verb == "prepare":
            peers = Peers(json.loads(rest))
        elif peers and verb == "run":
            peer, repeats = rest.split()
            peers.run(peer, int(repeats))
        elif peers:
            peers.save(rest)
        print("ok", flush=True)


main()
