"""Writes arrays with NumPy, and prints what the tests must find in them.

usage: arrays.py DIRECTORY BYTE_ORDER
"""

import json
import sys
import warnings

import numpy as np

directory, native = sys.argv[1:]
warnings.simplefilter("ignore")  # NumPy warns when it needs version 2 or 3.
rng = np.random.default_rng(1)

numbers = "i2 i4 i8 u2 u4 u8 f2 f4 f8 c8 c16".split()
point = np.dtype([("x", ">f4"), ("flag", "?"), ("y", ">f8")], align=True)
specs = [order + code for code in numbers + ["U3", "M8[ns]", "m8[25s]", "M8", "M8[2000000000s]"] for order in "<>"] + [
    "?", "i1", "u1", "S5", "V3", np.longdouble, np.clongdouble, "<f4,>i2,3<u2", [], point,
    [("a", "<i4"), ("b", "<f8", (2, 3)), ("none", "<i2", (0,)), ("s", "S3"), ("v", "V2")],
    [("id", "<u2"), ("at", point, (2,)), ("z", ">c8"), ("w", "<c16"), ("name", ">U2")],
    {"names": ["p", "q"], "formats": ["<i2", point], "offsets": [3, 8], "itemsize": 40},
    [(("a title", "a"), "<i4"), ("it's", "u1"), ("'\"\\\t\n\x00\xa0", "u1"), ("é", ">i2")],
    [("x", "u1"), ((1, "numbered"), "<i2"), ("y", "u1")],
    [("温度", "<f4"), ("\U0001f600\u200b\U000e0001", "u1")],
    [("field_%d" % i, "u1") for i in range(4000)],
]


def unpadded(dtype):
    """The dtype of the stream: no padding, and native numbers."""
    if dtype.subdtype:
        return np.dtype((unpadded(dtype.base), dtype.shape))
    if dtype.names is not None:
        return np.dtype([(name, unpadded(dtype[name])) for name in dtype.names])
    is_number = dtype.kind in "iufc" and dtype.char not in "gG"
    return dtype.newbyteorder(native) if is_number else dtype


def stream(a):
    return a.astype(unpadded(a.dtype)).tobytes("C").hex()


def noise(dtype, shape, order):
    # Small bytes are valid in every dtype, and make no NaN for astype to change.
    size = int(np.prod(shape)) * dtype.itemsize
    data = rng.integers(0, 2 if "b1" in str(dtype.descr) else 100, size + 1, np.uint8)
    return np.ndarray(shape, dtype, data, order=order)


cases = []
for spec in specs:
    dtype = np.dtype(spec)
    layouts = [((), "C"), ((0, 3), "C"), ((5,), "C"), ((3, 4, 2), "C"), ((3, 4, 12), "F")]
    for shape, order in layouts if dtype.itemsize < 1000 else layouts[:1]:
        a = noise(dtype, shape, order)
        starts = [n // 3 for n in shape]
        sizes = [(n + 1) // 2 for n in shape]
        case = {
            "Path": "%s/%d" % (directory, len(cases)),
            "Descr": repr(np.lib.format.dtype_to_descr(dtype)),
            "ItemSize": dtype.itemsize,
            "Shape": shape,
            "Strides": a.strides if a.nbytes else None,
            "Stream": stream(a),
            "Sizes": sizes,
            "Starts": starts,
            "Box": stream(a[tuple(slice(s, s + n) for s, n in zip(starts, sizes)) + (...,)]),
            "Names": dtype.names,
            "Offsets": [dtype.fields[name][1] for name in dtype.names or ()],
        }
        np.save(case["Path"] + ".npy", a)
        with open(case["Path"] + ".v3.npy", "wb") as f:
            np.lib.format.write_array(f, a, version=(3, 0))
        if dtype.names:
            picked = case["Picked"] = dtype.names[::-2]
            case["PickedDescr"] = repr(np.dtype([(name, dtype[name]) for name in picked]).descr)
        cases.append(case)

np.save(directory + "/objects.npy", np.array([None, 1]))
np.save(directory + "/object_field.npy", np.zeros(2, [("a", "i4"), ("b", "O")]))
np.savez(directory + "/archive.npz", np.zeros(2))
json.dump(cases, sys.stdout)
