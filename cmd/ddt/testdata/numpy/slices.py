"""Each slice must be NumPy's file byte for byte, and each index that it refuses must be refused."""
import io
import math
import os

import numpy as np

from harness import DTYPES, Shape, assert_same, contents, ddt, random_array, random_index, random_shape, refuses, rng, rounds


def write_input(name: str, items: np.ndarray, dtype: np.dtype, order: str) -> list[str]:
    """Store the array as .npy or raw, and return the arguments that name it."""
    if dtype.names or rng.random() < 0.7:
        with open(name + ".npy", "wb") as f:
            write_header(f, dtype, items.shape, order)
            f.write(items.tobytes(order))
        return [name + ".npy"]
    offset = rng.choice([0, 0, 7, 512])
    with open(name + ".raw", "wb") as f:
        f.write(bytes(offset) + items.tobytes(order))
    return [name + ".raw", "--dtype", dtype.str, "--shape", str(items.shape), "--order", order, "--offset", str(offset)]


def write_header(f: io.BufferedIOBase, dtype: np.dtype, shape: Shape, order: str) -> None:
    header = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": order == "F", "shape": shape}
    np.lib.format.write_array_header_1_0(f, header)


def pick_fields(part: np.ndarray, names: list[str]) -> tuple[np.ndarray, str]:
    if len(names) == 1 and rng.random() < 0.7:
        return part[names[0]], names[0]
    packed = np.empty(part.shape, [(name, part.dtype[name]) for name in names])
    for name in names:
        packed[name] = part[name]
    return packed, ",".join(names) + ("," if len(names) == 1 else "")


def case(number: int) -> bool:
    """Return whether the index was valid."""
    dtype, shape, order = rng.choice(DTYPES), random_shape(), rng.choice("CCF")
    # Opaque items keep their padding through NumPy's copies, so whole files compare.
    opaque = np.dtype((np.void, dtype.itemsize))
    items = np.frombuffer(rng.randbytes(math.prod(shape) * dtype.itemsize), opaque).reshape(shape, order=order)
    text = random_index(shape)
    out = f"out{number}" + rng.choice([".npy", ".npy", ".bin"])
    bare = rng.random() < 0.5 and not text.startswith("[")
    args = ["slice", *write_input(f"in{number}", items, dtype, order), text if bare else f"[{text}]", out]
    try:
        part = np.asarray(eval(f"items[{text}]"), opaque)
    except IndexError:
        refuses("INDEX", *args)
        assert not os.path.exists(out), args
        return False

    if part.ndim > 1 and rng.random() < 0.5:
        axes = [a - part.ndim * (rng.random() < 0.2) for a in rng.sample(range(part.ndim), part.ndim)]
        part = part.transpose(axes)
        args += ["--transpose", ",".join(map(str, axes))]
    if dtype.names and rng.random() < 0.7:
        part, names = pick_fields(part.view(dtype), rng.sample(dtype.names, rng.randint(1, 3)))
        dtype = part.dtype
        args += ["--fields", names]
    want = io.BytesIO()
    if out.endswith(".npy"):
        write_header(want, dtype, part.shape, "C")
    ddt(*args)
    assert contents(out) == want.getvalue() + part.tobytes("C"), args
    return True


compared = sum(case(number) for number in range(5 * rounds))
assert 5 * rounds // 2 < compared < 5 * rounds, "most cases should be compared, and some refused"

# Paths into fields.
point = [("x", "<f4"), ("y", ">i2")]
a = random_array(np.dtype([("id", "u1"), ("pos", point), ("m", ">f8", (2, 3)), ("path", point, (4,)), ("a.b[0]", "<i2")]), (5, 2))
np.save("nested", a)
paths = {
    "pos.x": a["pos"]["x"], "m[1]": a["m"][:, :, 1], "m[1, -1]": a["m"][:, :, 1, -1], "m[1][0]": a["m"][:, :, 1, 0],
    "m[:, ::-2]": a["m"][:, :, :, ::-2], "path.y": a["path"]["y"], "path[2].x": a["path"]["x"][:, :, 2], "a.b[0]": a["a.b[0]"],
}
for path, want in paths.items():
    ddt("slice", "nested.npy", "::-1", "out.npy", "--fields", path)
    assert_same(np.load("out.npy"), want[::-1], path)
ddt("slice", "nested.npy", "...", "out.npy", "--fields", ", ".join(paths))
for path, want in paths.items():
    assert_same(np.load("out.npy")[path], want, path)
for path, says in {"pos.z": 'no field "z"', "m[2]": "out of bounds", "id.x": "has no fields", "id[0]": "too many", "m[0": "brackets"}.items():
    refuses(says, "slice", "nested.npy", "...", "out.npy", "--fields", path)

# A subarray as the dtype adds its axes.
a = np.arange(12, dtype="<f4")
a.tofile("raw")
ddt("slice", "raw", "...", "out.npy", "--dtype", "3<f4")
assert_same(np.load("out.npy"), np.fromfile("raw", "3<f4"))
