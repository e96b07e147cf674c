"""--as gives NumPy's values, but that it rounds to integers and refuses what does not fit."""
import json
import os
import re

import numpy as np
import safetensors

from harness import (NUMBERS, assert_same, attempt, contents, ddt, load, output_name, random_array, random_shape, refuses, rng, rounds, save,
                     valid_index, write)

np.seterr(all="ignore")


def converted(a: np.ndarray, to: np.dtype, scale: list[float], shift: list[float]) -> tuple[np.ndarray, np.ndarray]:
    """Return the saturated values, and where they were out of range."""
    x = a
    if scale or shift:
        real = np.float32 if np.can_cast(a.dtype, "f4") and np.can_cast(to, "f4") else np.float64
        x = x.astype(real)
        x = x * np.array(scale, real).squeeze() if scale else x
        x = x + np.array(shift, real).squeeze() if shift else x
    if to.kind == "f":
        rounded = np.asarray(x).astype(to)
        overflows = np.isinf(rounded) & np.isfinite(a)
        return np.where(overflows, np.copysign(np.finfo(to).max, rounded), rounded).astype(to), overflows
    x, limits = np.rint(x.astype("f8")), np.iinfo(to)
    return np.asarray(x.clip(limits.min, limits.max)).astype(to), (x < limits.min) | (x > limits.max)


def random_flags(to: np.dtype, shape: tuple[int, ...]) -> tuple[list[float], list[float], list[str]]:
    channels = shape[-1] if shape and 1 < shape[-1] < 100 and rng.random() < 0.5 else 1
    scale, shift = ([rng.choice([0.1, -2.5, 3, 700]) for _ in range(rng.choice([0, 0, 1, channels]))] for _ in range(2))
    flags = ["--as", to.str] + ["--saturate"] * (rng.random() < 0.5)
    for flag, values in (("--scale", scale), ("--shift", shift)):
        flags += [flag, ",".join(map(str, values))] * bool(values)
    return scale, shift, flags


refused = 0
for _ in range(3 * rounds):
    a, to = random_array(rng.choice(NUMBERS), random_shape(large=0.1)), rng.choice(NUMBERS)
    index, part = valid_index(a)
    scale, shift, flags = random_flags(to, part.shape)
    want, bad = converted(part, to, scale, shift)
    out, command = output_name(to), rng.choice(["slice", "put", "concat"])
    if command == "slice":
        args = ["slice", save("in", a), index, out, *flags]
    elif command == "put" or not part.shape:
        np.save(out := "out.npy", np.zeros(part.shape, to, rng.choice("CF")))
        args = ["put", out, "...", save("in", part), *flags]
    else:
        axis = rng.randrange(part.ndim)
        args = ["concat", *(save(f"in{i}", p) for i, p in enumerate(np.array_split(part, 2, axis))), "-o", out, "--axis", axis, *flags]
    _, error = attempt(*args)
    if "--saturate" in flags or not bad.any():
        assert not error, (args, error)
        assert_same(load(out), want, args)
        assert out.endswith(".safetensors") or load(out).dtype == to, args
        continue
    refused += 1
    assert "out of range" in error, (args, error)
    if args[0] != "concat":
        assert bad[tuple(json.loads(re.findall(r"\[[\d, ]*\]", error)[-1]))], (args, error)
    assert args[0] != "put" or not any(np.load(out).tobytes()), args
assert refused

# Many tiles, with the channels cut between them and between the batches of a stream.
a = np.arange(3 * 70_001, dtype=">i4").reshape(-1, 3)
for out in ("out.npy", "out.npz"):
    ddt("slice", save("in", a), "...", out, "--as", "<f8", "--scale", "1,1/2,-4", "--shift", "-1")
    assert_same(load(out), a * [1, 0.5, -4] - 1)

a = random_array(np.dtype("<c16"), (4, 3))
ddt("slice", save("in", a), "...", "out.npy", "--scale", "1,2,4")
assert_same(np.load("out.npy"), a * [1, 2, 4])

a = np.zeros((400, 500), order="F")
a[301, 7] = a[399, 1] = 300
np.save("in", a)
refuses("in.npy: the value 300.0 at [301, 7], which is [1, 7] of the result, is out of range for uint8", "slice", "in.npy", "300:", "none.npy", "--as", "u1")
np.save("first", np.zeros((1, 500), "i2"))
refuses("in.npy: the value 300.0 at [301, 7] is", "concat", "first.npy", "in.npy", "-o", "none.npy", "--as", "u1")
refuses("the value nan at [1] is", "slice", save("in", np.array([1, np.nan])), ":", "none.npy", "--as", "i4")
ddt("slice", save("in", np.array([np.nan, np.inf, -1e30, 2.5, 3.5])), ":", "out.npy", "--as", "i1", "--saturate")
assert np.load("out.npy").tolist() == [0, 127, -128, 2, 4]

# Records convert field by field, and other kinds as far as nothing is lost.
record = [("id", ">u2"), ("at", [("x", "<f8"), ("z", ">c16")], (2,)), ("s", ">U2"), ("t", ">M8[s]"), ("ok", "?")]
narrow = [("id", "<i8"), ("at", [("x", ">f4"), ("z", "<c8")], (2,)), ("s", "<U5"), ("t", "<M8[s]"), ("ok", "<f2")]
for given, to in [(record, narrow), ("<f4", ">c16"), ("?", "<i2"), ("S2", "S6")]:
    a = random_array(np.dtype(given), (4, 3))
    ddt("slice", save("in", a), "...", "out.npy", "--as", to)
    assert np.load("out.npy").dtype == np.dtype(to)
    assert_same(np.load("out.npy"), a.astype(to), [to])
a = random_array(np.dtype(record), (5,))
ddt("slice", save("in", a), "...", "out.npy", "--as", "little")
assert np.load("out.npy").dtype == a.dtype.newbyteorder("<")
assert_same(np.load("out.npy"), a)
np.save("in", np.array([(1, 2), (3, 999), (999, 4)], "i4,i4"))
refuses("the value 999 of the field f1 at [1] is", "slice", "in.npy", ":", "none.npy", "--as", "u1,u1")

for given, flags, says in [
    ("c8", ["--as", "f4"], "complex64 does not convert to float32"),
    ("U3", ["--as", "U2"], "does not convert"),
    ("M8[s]", ["--as", "M8[D]"], "does not convert"),
    ("i4,i4", ["--as", "f4"], "same names"),
    ("S2", ["--scale", "2"], "no numbers"),
    ("f4", ["--scale", "1,2"], "one for each position"),
    ("f4", ["--scale", "1/0"], "not a finite number"),
    ("f4", ["--as", "flaot32"], "--as: "),
    ("f4", ["--as", "int24"], "NumPy has no dtype int24"),
]:
    refuses(says, "slice", save("in", np.zeros(3, given)), ":", "none.npy", *flags)
np.save("doubles", np.zeros(3))
np.save("singles", np.zeros(3, "f4"))
refuses("put cannot change", "put", "doubles.npy", ":", "singles.npy", "--as", "f4")
assert not os.path.exists("none.npy")

# The dtypes that NumPy lacks.
samples = [0, 1, -1, 2**23 - 1, -2**23]
for mark, order in (("<", "little"), (">", "big")):
    packed = b"".join(n.to_bytes(3, order, signed=True) for n in samples)
    ddt("slice", write("pcm", packed), ":", "out.npy", "--dtype", mark + "int24", "--as", "f4", "--scale", "1/8388608")
    assert_same(np.load("out.npy"), np.array(samples, "f4") / 2**23)
    ddt("slice", "out.npy", ":", "out.raw", "--as", mark + "int24", "--scale", 2**23)
    assert contents("out.raw") == packed
    assert json.loads(ddt("show", "pcm", "--dtype", mark + "int24", "--json"))["values"] == samples
    assert json.loads(ddt("show", "pcm", "--dtype", mark + "uint24", "--json", "--stats"))["stats"]["max"] == 2**24 - 1
refuses("out of range for int24", "slice", save("in", np.array([2**23])), ":", "none", "--as", "int24")

a = random_array(np.dtype("<f4"), (1000,))
bits = a.view("<u4")
nearest = ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype("<u2")
ddt("slice", save("in", a), ":", "out.safetensors", "--as", "bfloat16", "--array", "t", "--force")
assert safetensors.deserialize(contents("out.safetensors")) == [("t", {"dtype": "BF16", "shape": [1000], "data": nearest.tobytes()})]
ddt("slice", write("raw", nearest.tobytes()), ":", "out.npy", "--dtype", "<bfloat16", "--as", "<f4")
assert_same(np.load("out.npy"), (nearest.astype("<u4") << 16).view("<f4"))
