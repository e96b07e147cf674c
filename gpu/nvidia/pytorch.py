"""PyTorch's side of BenchmarkLarge, which talks to it in lines.

The first line describes a tensor in JSON, and gets the CRC-32 of its packed bytes.
Each later line is a number of calls, and gets the nanoseconds that they took.
"""
import json
import sys
import time
import zlib
from collections.abc import Callable
from typing import TypedDict

import torch


class Spec(TypedDict):
    """A strided view, of which some indices on one axis are taken if there are any."""

    Element: str
    Shape: list[int]
    Strides: list[int]
    Start: int
    Indices: list[int] | None
    Axis: int


def packer(spec: Spec) -> Callable[[], torch.Tensor]:
    element = getattr(torch, spec["Element"])
    shape, strides = spec["Shape"], spec["Strides"]
    elements = spec["Start"] + 1 + sum((n - 1) * s for n, s in zip(shape, strides))
    size = elements * torch.empty(0, dtype=element).element_size()
    memory = torch.arange(251, dtype=torch.uint8, device="cuda").repeat(size // 251 + 1)[:size]
    view = memory.view(element).as_strided(shape, strides, spec["Start"])
    if spec["Indices"]:
        indices = torch.tensor(spec["Indices"], device="cuda")
        return lambda: view.index_select(spec["Axis"], indices)
    # contiguous() copies nothing if there is nothing to gather.
    return lambda: view.clone() if view.is_contiguous() else view.contiguous()


def main() -> None:
    pack = packer(json.loads(sys.stdin.readline()))
    print(zlib.crc32(pack().cpu().numpy().tobytes()), flush=True)
    for line in sys.stdin:
        start = time.perf_counter_ns()
        for _ in range(int(line)):
            pack()
        torch.cuda.synchronize()
        print(time.perf_counter_ns() - start, flush=True)


main()
