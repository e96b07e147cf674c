"""Rewrite a checkpoint as people do with PyTorch, and print the seconds that it took after the imports.

Usage: peer.py cast|dequantize IN OUT
"""
import sys
import time

import torch
from safetensors.torch import load_file, save_file

BLOCK = 128
Model = dict[str, torch.Tensor]


def cast(model: Model) -> Model:
    return {name: tensor.to(torch.float16) for name, tensor in model.items()}


def dequantize(model: Model) -> Model:
    result = {}
    for name, weight in model.items():
        if name.endswith(".weight"):
            # Broadcasting in place is faster than the usual repeat_interleave, and these blocks are whole.
            rows, columns = weight.shape
            blocks = weight.to(torch.float32).view(rows // BLOCK, BLOCK, columns // BLOCK, BLOCK)
            blocks *= model[name + "_scale_inv"][:, None, :, None]
            result[name] = blocks.view(rows, columns).to(torch.bfloat16)
    return result


if __name__ == "__main__":
    job, source, target = sys.argv[1:]
    start = time.perf_counter()
    save_file({"cast": cast, "dequantize": dequantize}[job](load_file(source)), target)
    print(time.perf_counter() - start)
