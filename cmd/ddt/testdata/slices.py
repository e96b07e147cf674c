"""Write random arrays and NumPy's slices of them here, and list the cases as JSON.

Usage: slices.py NUMBER
"""
import json
import math
import random
import sys

import numpy as np

rng = random.Random(1)

DTYPES = [np.dtype(d) for d in [
    "u1", "?", "<i2", ">i2", "<f4", ">f8", "<f8", "<c16", "S5", "<U3", "<M8[ns]",
    [("x", "<f4"), ("y", ">i2"), ("pos", "<f8", (3,))],
    [("id", "u1"), ("inner", [("a", "<i4"), ("b", "S3")]), ("m", "<i2", (2, 2))],
    np.dtype([("flag", "u1"), ("mass", "<f8"), ("n", "<i2")], align=True),
]]


def random_shape():
    if rng.random() < 0.03:
        return rng.choice([(300, 500), (40, 50, 60), (100000,)])
    return tuple(rng.choice([0] + 5 * [1, 2, 3, 5, 8]) for _ in range(rng.randint(0, 4)))


def position(size):
    if size == 0 or rng.random() < 0.1:
        return rng.choice([size, -size - 1])
    return rng.randrange(-size, size)


def random_slice(size):
    ends = [rng.choice(["", "", rng.randint(-size - 2, size + 2)]) for _ in range(2)]
    return "{}:{}{}".format(*ends, rng.choice(["", "", ":", ":2", ":3", ":-1", ":-2", ":7"]))


def random_index(shape):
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


def write_input(name, items, dtype, order):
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


def write_header(f, dtype, shape, order):
    header = {"descr": np.lib.format.dtype_to_descr(dtype), "fortran_order": order == "F", "shape": shape}
    np.lib.format.write_array_header_1_0(f, header)


def pick_fields(part, names):
    if len(names) == 1 and rng.random() < 0.7:
        return part[names[0]], names[0]
    packed = np.empty(part.shape, [(name, part.dtype[name]) for name in names])
    for name in names:
        packed[name] = part[name]
    return packed, ",".join(names) + ("," if len(names) == 1 else "")


def case(number):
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
        return {"args": args, "out": out}

    if part.ndim > 1 and rng.random() < 0.5:
        axes = [a - part.ndim * (rng.random() < 0.2) for a in rng.sample(range(part.ndim), part.ndim)]
        part = part.transpose(axes)
        args += ["--transpose", ",".join(map(str, axes))]
    if dtype.names and rng.random() < 0.7:
        part, names = pick_fields(part.view(dtype), rng.sample(dtype.names, rng.randint(1, 3)))
        dtype = part.dtype
        args += ["--fields", names]
    with open(f"want{number}", "wb") as f:
        if out.endswith(".npy"):
            write_header(f, dtype, part.shape, "C")
        f.write(part.tobytes("C"))
    return {"args": args, "out": out, "want": f"want{number}"}


json.dump([case(number) for number in range(int(sys.argv[1]))], sys.stdout)
