"""What the scripts beside this one share. Each is run by a Go test, in an empty directory.

A script asks for a run of the command with a line of JSON, and the test answers with another.
"""
import json
import random
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

Shape = tuple[int, ...]

rng = random.Random(1)
rounds = int(sys.argv[1])

NUMBERS = [np.dtype(d) for d in "u1 i1 <i2 >i2 <u4 >i8 <u8 <f2 >f2 <f4 >f4 <f8 >f8".split()]
RECORDS = [np.dtype(d) for d in [
    [("x", "<f4"), ("y", ">i2"), ("pos", "<f8", (3,))],
    [("id", "u1"), ("inner", [("a", "<i4"), ("b", "S3")]), ("m", "<i2", (2, 2))],
    np.dtype([("flag", "u1"), ("mass", "<f8"), ("n", "<i2")], align=True),
]]
DTYPES = [np.dtype(d) for d in "u1 ? <i2 >i2 <f4 >f8 <f8 <c16 >c8 S5 <U3 >U2 <M8[ns] >m8[s]".split()] + RECORDS


def attempt(*args: object) -> tuple[str, str]:
    """Run the command, and return its output and its error."""
    print(json.dumps([str(a) for a in args]), flush=True)
    reply = json.loads(sys.stdin.readline())
    return reply["Stdout"], reply["Error"]


def ddt(*args: object) -> str:
    output, error = attempt(*args)
    assert not error, f"ddt {args}: {error}"
    return output


def refuses(says: str, *args: object) -> None:
    _, error = attempt(*args)
    assert error and says in error, f"ddt {args}: got {error!r}, want {says!r}"


def contents(path: str) -> bytes:
    with open(path, "rb") as f:
        return f.read()


def write(path: str, data: bytes) -> str:
    with open(path, "wb") as f:
        f.write(data)
    return path


def random_shape(large: float = 0.03) -> Shape:
    if rng.random() < large:
        return rng.choice([(300, 500), (40, 50, 60), (100000,)])
    return tuple(rng.choice([0] + 5 * [1, 2, 3, 5, 8]) for _ in range(rng.randint(0, 4)))


def random_array(dtype: np.dtype, shape: Shape) -> np.ndarray:
    """Valid values, in C or Fortran order."""
    a = np.zeros(shape, dtype, rng.choice("CCF"))
    fill(a)
    return a


def fill(a: np.ndarray) -> None:
    numbers = np.random.default_rng(rng.getrandbits(32))
    if a.dtype.names:
        for name in a.dtype.names:
            fill(a[name])
    elif a.dtype.kind in "fc":
        a[...] = numbers.normal(0, 30, a.shape) * (1 + 2j if a.dtype.kind == "c" else 1)
    elif a.dtype.kind in "SU":
        words = ["", "a", "it's", 'b"c', "1,2", "xy z"] + ["é温"] * (a.dtype.kind == "U")
        a[...] = np.array(words)[numbers.integers(0, len(words), a.shape)]
    else:
        a[...] = numbers.integers(0, 2 if a.dtype.kind == "b" else 128, a.shape).astype(a.dtype)


def fits_safetensors(dtype: np.dtype) -> bool:
    return dtype.kind in "biuf"


def save(name: str, a: np.ndarray) -> str:
    """Write the array in any format that can hold it, and return the file's name."""
    kind = rng.choice(["npy", "npy", "stored", "deflated", "safetensors"])
    if kind == "safetensors" and fits_safetensors(a.dtype):
        safetensors.numpy.save_file({"t": a.astype(a.dtype.newbyteorder("<"), order="C")}, name + ".safetensors")
        return name + ".safetensors"
    if kind in ("stored", "deflated"):
        (np.savez if kind == "stored" or a.nbytes > 1e6 else np.savez_compressed)(name, t=a)
        return name + ".npz"
    np.save(name, a)
    return name + ".npy"


def output_name(dtype: np.dtype) -> str:
    """Return a name that no file has."""
    name = rng.choice(["out.npy", "out.npy", "out.npz"] + ["out.safetensors"] * fits_safetensors(dtype))
    Path(name).unlink(missing_ok=True)
    return name


def load(path: str) -> np.ndarray:
    if path.endswith(".npy"):
        return np.load(path)
    (a,) = (safetensors.numpy.load_file(path) if path.endswith(".safetensors") else np.load(path)).values()
    return a


def canonical(dtype: np.dtype) -> np.dtype:
    """The dtype without padding, and little-endian."""
    if dtype.subdtype:
        return np.dtype((canonical(dtype.base), dtype.shape))
    if dtype.names:
        return np.dtype([(name, canonical(dtype[name])) for name in dtype.names])
    return dtype.newbyteorder("<")


def assert_same(got: np.ndarray, want: np.ndarray, context: Sequence[object] = ()) -> None:
    """Compare bit for bit, but for byte order and padding."""
    got, want = (np.asarray(a).astype(canonical(np.asarray(a).dtype)) for a in (got, want))
    assert (got.dtype, got.shape) == (want.dtype, want.shape), (context, got.dtype, got.shape, want.dtype, want.shape)
    assert got.tobytes() == want.tobytes(), (context, got, want)


def position(size: int) -> int:
    if size == 0 or rng.random() < 0.1:
        return rng.choice([size, -size - 1])
    return rng.randrange(-size, size)


def random_slice(size: int) -> str:
    ends = [rng.choice(["", "", rng.randint(-size - 2, size + 2)]) for _ in range(2)]
    return "{}:{}{}".format(*ends, rng.choice(["", "", ":", ":2", ":3", ":-1", ":-2", ":7"]))


def random_index(shape: Shape) -> str:
    terms = [str(position(n)) if rng.random() < 0.25 else random_slice(n) for n in shape]
    if shape and rng.random() < 0.4:
        axis = rng.randrange(len(shape))
        # NumPy lets a bad position pass, with a warning, where the result is empty.
        if shape[axis]:
            terms[axis] = str([rng.randrange(-shape[axis], shape[axis]) for _ in range(rng.randint(0, 5))])
    cut = rng.randint(0, len(terms))
    if rng.random() < 0.3:
        terms[cut:rng.randint(cut, len(terms))] = ["..."]
    elif rng.random() < 0.3:
        del terms[cut:]
    if rng.random() < 0.15:
        terms.insert(rng.randint(0, len(terms)), "None")
    if rng.random() < 0.05:
        terms.append("0")
    return rng.choice([",", ", "]).join(terms or ["..."])


def valid_index(a: np.ndarray) -> tuple[str, np.ndarray]:
    """Return an index in brackets, and what it selects."""
    while True:
        text = f"[{random_index(a.shape)}]"
        try:
            return text, np.asarray(eval("a" + text), a.dtype)
        except IndexError:
            pass
