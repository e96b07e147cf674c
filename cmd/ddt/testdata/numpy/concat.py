"""concat gives what NumPy's concatenate and stack do."""
import os

import numpy as np

from harness import DTYPES, Shape, assert_same, ddt, load, output_name, random_array, random_shape, refuses, rng, rounds, save, write


def check(dtype: np.dtype, shapes: list[Shape], axis: int, stack: bool, out: str) -> None:
    parts = [random_array(rng.choice([dtype, dtype, dtype.newbyteorder()]), shape) for shape in shapes]
    args = ["concat", "-o", out, *(save(f"in{i}", a) for i, a in enumerate(parts)), "--axis", axis, "--force"] + ["--stack"] * stack
    ddt(*args)
    assert_same(load(out), (np.stack if stack else np.concatenate)(parts, axis), args)


for _ in range(rounds):
    dtype, shape = rng.choice(DTYPES), random_shape()
    stack = not shape or rng.random() < 0.4
    axis = rng.randrange(-len(shape) - stack, len(shape) + stack)
    shapes = [list(shape) for _ in range(rng.randint(1, 4))]
    for other in shapes[1:] * (not stack):
        other[axis] = rng.choice([0, 1, 3, shape[axis]])
    check(dtype, [tuple(s) for s in shapes], axis, stack, output_name(dtype))

# Many tiles, and more inputs than stay open.
for out in ("out.npy", "out.npz"):
    check(np.dtype("<f8"), [(3, n) for n in (150_000, 1, 70_001)], 1, False, out)
    check(np.dtype("<f8"), [(90, 100, 110)] * 3, 3, True, out)
    check(np.dtype("<i2"), [(40, 3)] * 80, 1, True, out)

parts = [random_array(np.dtype("<i8"), (n, 2)) for n in (70_000, 50_000)]
ddt("concat", *(save(f"in{i}", a) for i, a in enumerate(parts)), "-o", "out.csv")
assert_same(np.loadtxt("out.csv", "<i8", delimiter=","), np.concatenate(parts))

np.save("a", np.zeros((2, 3), ">f4"))
ddt("concat", "a.npy", "a.npy", "-o", "out.npy")
assert np.load("out.npy").dtype == ">f4"
ddt("concat", write("r0", b"abcd"), write("r1", b"ef"), "-o", "out.npy", "--dtype", "S1", "--shape", "2,-1", "--axis", "1")
assert np.load("out.npy").tobytes() == b"abecdf"

np.save("wide", np.zeros((2, 4), ">f4"))
np.save("ints", np.zeros((2, 3), "<i4"))
np.save("point", np.zeros(()))
for says, args in {
    "a.npy has the shape (2, 3), and wide.npy has (2, 4)": ["a.npy", "wide.npy"],
    "stacked have one shape": ["a.npy", "wide.npy", "--stack", "--axis", "1"],
    "ints.npy holds int32": ["a.npy", "ints.npy"],
    "no axis 2": ["a.npy", "--axis", "2"],
    "--stack makes one": ["point.npy"],
    "absent.npy": ["a.npy", "absent.npy"],
    "only one IN": ["-", "-"],
}.items():
    refuses(says, "concat", *args, "-o", "none.npy")
assert not os.path.exists("none.npy")
refuses("is the input", "concat", "wide.npy", "a.npy", "--axis", "1", "-o", "a.npy")
refuses("-o OUT is missing", "concat", "a.npy", "wide.npy")
