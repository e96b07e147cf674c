"""convert selects, renames, casts, merges and shards as a script with safetensors does."""
import json
import os

import numpy as np

from harness import contents, ddt, refuses
from models import BF16, E4M3, assert_holds, fetch, metadata_of, normal, small_model, store, store_sharded

model, metadata = small_model(), {"format": "pt"}
one, folder = store("one.safetensors", model, metadata), store_sharded("sharded", model, metadata)
OUT = "out.safetensors"


def convert(*args: str) -> str:
    ddt("convert", *args, "-o", OUT, "--force")
    return OUT


for source in (one, folder, folder + "/model.safetensors.index.json"):
    assert contents(convert(source)) == contents(one)

for name, dtype in {"bfloat16": BF16, "float16": "f2", "float32": "f4", "float8_e4m3fn": E4M3}.items():
    floats = {n: a for n, a in model.items() if a.dtype.kind not in "ib" and a.dtype != "f8"}
    want = model | {n: a.astype("f4").astype(dtype) for n, a in floats.items()}
    del want["layers.0.norm"]
    assert_holds(convert(folder, "--as", name, "--exclude", "*.norm"), want)

assert fetch(convert(one, "--array", "layers*", "--array", "st?p", "--exclude", "*.[no]*")).keys() == {
    "layers.0.qkv.weight", "layers/ids", "step"}
renamed = convert(one, "--array", "*.0.*", "--rename", r"^layers\.(\d+)\.=h$1_", "--rename", r"(qkv|o)\.weight=w\1")
assert_holds(renamed, {"h0_wqkv": model["layers.0.qkv.weight"], "h0_wo": model["layers.0.o.weight"],
                       "h0_norm": model["layers.0.norm"]})
assert metadata_of(convert(one, "--metadata", "note=a=b, \"c\"")) == metadata | {"note": 'a=b, "c"'}

# Shards, in a folder that is new and then over those of another size.
for size, limit in {"1KB": 1000, "0.25 KiB": 256}.items():
    ddt("convert", one, "-o", "new/dir/model.safetensors", "--shard-size", size)
    index = json.loads(contents("new/dir/model.safetensors.index.json"))
    assert_holds("new/dir/model.safetensors.index.json", model)
    assert set(os.listdir("new/dir")) == {*index["weight_map"].values(), "model.safetensors.index.json"}
    for file in index["weight_map"].values():
        sizes = [a.nbytes for a in fetch("new/dir/" + file).values() if a.size]
        assert (len(sizes) == 1 or sum(sizes) <= limit) and metadata_of("new/dir/" + file) == metadata

# Archives of NumPy, and its single arrays.
plain = {name: a for name, a in model.items() if a.dtype != BF16}
ddt("convert", folder, "--exclude", "embed.*", "-o", "plain.npz")
assert_holds("plain.npz", plain)
np.savez_compressed("turned", t=normal(">f4", 3, 4).T)
np.save("extra", np.arange(3))
assert_holds(convert("plain.npz", "turned.npz", "extra.npy"),
             plain | {"t": np.load("turned.npz")["t"].astype("<f4"), "extra": np.arange(3)})

other = store("other.safetensors", {"big": np.array([[1, 2], [3, 1e5]], "f4")}, {"format": "np"})
assert metadata_of(convert(one, other, "--metadata", "format=pt")) == metadata
assert fetch(convert(other, "--as", "float16", "--saturate"))["big"][1, 1] == 65504

before = set(os.listdir())
for says, args in {
    '--array "layer" matches no array; it must match the whole': [one, "--array", "layer"],
    '--exclude "x*" matches no array': [one, "--exclude", "x*"],
    "leave no array": [one, "--exclude", "*"],
    "is not closed": [one, "--array", "a["],
    "`x` matches no array": [one, "--rename", "x=y"],
    "has no group 2": [one, "--rename", "(a)=$2"],
    "with no name": [one, "--rename", "step="],
    'two arrays would have the name "mask"': [one, "--rename", "step=mask"],
    "two arrays would have the name": [one, folder],
    '"format" is "pt" in one.safetensors and "np" in other.safetensors': [one, other],
    "KEY=VALUE": [one, "--metadata", "note"],
    '"a" is given twice': [one, "--metadata", "a=1", "--metadata", "a=2"],
    "such as 5GB": [one, "--shard-size", "1,5GB"],
    '["big"]: the value 100000.0 at [1, 1] is out of range for float16': [other, "--as", "float16"],
}.items():
    refuses(says, "convert", *args, "-o", "absent/model.safetensors")
refuses("is the input", "convert", one, "-o", one)
refuses("is the input", "convert", folder, "-o", folder + "/model.safetensors", "--shard-size", "1KB")
refuses('would be lost: "big"', "convert", one, "-o", other)
refuses("would be lost", "convert", other, "-o", "new/dir/model.safetensors", "--shard-size", "1GB")
refuses("name it .safetensors or .npz", "convert", one, "-o", "model.gguf")
refuses("bfloat16", "convert", one, "-o", "none.npz")
assert set(os.listdir()) == before
