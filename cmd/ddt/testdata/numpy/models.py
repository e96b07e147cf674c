"""Models for the tests of checkpoints, written and read by the safetensors package."""
import json
import shutil
from pathlib import Path

import ml_dtypes
import numpy as np
import safetensors
import safetensors.numpy

from harness import contents, rng

Model = dict[str, np.ndarray]

BF16, E4M3, E5M2 = (np.dtype(d) for d in (ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2))
E4M3FNUZ, E8M0 = np.dtype(ml_dtypes.float8_e4m3fnuz), np.dtype(ml_dtypes.float8_e8m0fnu)
CODES = {"BF16": BF16, "F8_E4M3": E4M3, "F8_E5M2": E5M2, "F8_E4M3FNUZ": E4M3FNUZ, "F8_E8M0": E8M0, "F16": "<f2",
         "F32": "<f4", "F64": "<f8", "I8": "i1", "U8": "u1", "I32": "<i4", "I64": "<i8", "U64": "<u8", "BOOL": "?"}

numbers = np.random.default_rng(1)


def normal(dtype: object, *shape: int) -> np.ndarray:
    return np.asarray(numbers.normal(0, 20, shape)).astype(dtype)


def store(path: str, model: Model, metadata: dict[str, str] | None = None) -> str:
    safetensors.numpy.save_file({name: a.copy() for name, a in model.items()}, path, metadata)
    return path


def store_sharded(folder: str, model: Model, metadata: dict[str, str] | None = None) -> str:
    """Deal the arrays out to three shards at random, so that a weight and its scales may part."""
    shutil.rmtree(folder, ignore_errors=True)
    Path(folder).mkdir()
    files = {name: f"model-0000{rng.randint(1, 3)}-of-00003.safetensors" for name in model}
    for file in set(files.values()):
        store(f"{folder}/{file}", {name: a for name, a in model.items() if files[name] == file}, metadata)
    Path(folder, "model.safetensors.index.json").write_text(json.dumps({"metadata": {}, "weight_map": files}))
    return folder


def fetch(path: str) -> Model:
    if path.endswith(".npz"):
        return dict(np.load(path))
    if path.endswith(".json"):
        files = json.loads(contents(path))["weight_map"]
        return {name: fetch(str(Path(path).with_name(file)))[name] for name, file in files.items()}
    return {name: np.frombuffer(t["data"], CODES[t["dtype"]]).reshape(t["shape"])
            for name, t in safetensors.deserialize(contents(path))}


def metadata_of(path: str) -> dict[str, str] | None:
    with safetensors.safe_open(path, "numpy") as f:
        return f.metadata()


def assert_holds(path: str, want: Model) -> None:
    """Compare bit for bit, but for the bits of a NaN."""
    got = fetch(path)
    assert got.keys() == want.keys(), (got.keys(), want.keys())
    for name, a in want.items():
        b = got[name]
        assert (b.dtype, b.shape) == (a.dtype, a.shape), (name, b.dtype, b.shape, a.dtype, a.shape)
        bits = f"u{a.itemsize}"
        wrong = (a.view(bits) != b.view(bits)) & ((a == a) | (b == b))
        assert not wrong.any(), (name, np.argwhere(wrong)[:3], b[wrong][:3], a[wrong][:3])


def small_model() -> Model:
    return {
        "embed.weight": normal(BF16, 12, 8), "layers.0.qkv.weight": normal("f4", 24, 8),
        "layers.0.o.weight": normal("f2", 8, 8), "layers.0.norm": normal("f8", 8), "layers/ids": normal("i8", 3, 2),
        "mask": normal("f4", 5) > 0, "step": normal("i4"), "none": normal("f4", 0, 4),
    }
