"""put changes what NumPy's assignment would, and no other byte."""
import numpy as np
import safetensors.numpy

from harness import DTYPES, RECORDS, assert_same, contents, ddt, random_array, random_shape, refuses, rng, rounds, save, valid_index, write

for _ in range(rounds):
    target = random_array(rng.choice(DTYPES), random_shape(large=0.1))
    index, part = valid_index(target)
    shape = part.shape
    if rng.random() < 0.3:
        shape = tuple(rng.choice([1, n]) for n in shape[rng.randint(0, len(shape)):])
    values = random_array(rng.choice([target.dtype, target.dtype.newbyteorder()]), shape)
    np.save("target", target)
    args = ["put", "target.npy", index, save("in", values)]
    ddt(*args)
    exec(f"target{index} = values")
    assert_same(np.load("target.npy"), target, args)

# Where a list names an item twice the later value wins, also across tiles.
target, values = np.zeros((3, 100_000), "<f8"), random_array(np.dtype(">f8"), (8, 100_000))
np.save("target", target)
ddt("put", "target.npy", "[[1, 0, 1, 1, 0, 1, 0, 1]]", save("in", values))
target[[1, 0, 1, 1, 0, 1, 0, 1]] = values
assert_same(np.load("target.npy"), target)

target = random_array(RECORDS[0], (6,))
np.save("target", target)
ddt("put", "target.npy", "::2", save("in", np.array([1.0, 2, 3])), "--fields", "pos[1]")
ddt("put", "target.npy", "1", save("in", np.array((7, 8), [("y", "<i2"), ("x", "<f4")])), "--fields", "y,x")
target["pos"][::2, 1], target["y"][1], target["x"][1] = [1, 2, 3], 7, 8
assert_same(np.load("target.npy"), target)

# One tensor of several, from an archive whose only array has another name.
model = {"a": np.zeros((2, 3), "f4"), "b": np.ones((2, 3), "f4")}
safetensors.numpy.save_file(model, "model.safetensors")
np.savez("row", np.array([4, 5, 6], "f4"))
ddt("put", "model.safetensors", "1", "row.npz", "--array", "b")
model["b"][1] = [4, 5, 6]
for name, got in safetensors.numpy.load_file("model.safetensors").items():
    assert_same(got, model[name])

# Raw data on either side, or both.
write("grid", b"HHabcdefTT")
raw = ["--dtype", "u1", "--shape", "2,3", "--offset", "2"]
ddt("put", "grid", ":, 0", save("in", np.frombuffer(b"XY", "u1")), *raw)
ddt("put", "grid", "0, 1:", write("two", b"12"), *raw)
assert contents("grid") == b"HHX12YefTT"
np.save("target", np.zeros((2, 2), "<u2"))
ddt("put", "target.npy", "0", write("four", b"\1\0\2\0"))
ddt("put", "target.npy", "1:", "four", "--dtype", ">u2")
assert np.load("target.npy").tolist() == [[1, 2], [256, 512]]

# Nothing is written after any refusal.
before = contents("target.npy")
np.save("long", np.zeros(3, "<u2"))
np.save("doubles", np.zeros(2))
np.savez("stored", np.array([0x1234, 0x5678], "<u2"))
write("damaged.npz", contents("stored.npz").replace(b"\x34\x12\x78", b"\x35\x12\x78"))
for says, args in {
    "does not broadcast to the shape (2,)": ["long.npy"],
    "doubles.npy holds float64, and target.npy holds uint16": ["doubles.npy"],
    "does not have the 4 bytes": ["two"],
    "it is text": [write("table", b"1,2\n")],
    "too short": [write("cut.npy", contents("long.npy")[:-3])],
    "checksum": ["damaged.npz"],
    "is the input": ["target.npy"],
}.items():
    refuses(says, "put", "target.npy", "0", *args)
assert contents("target.npy") == before
refuses("checksums", "put", "stored.npz", ":", "four")
