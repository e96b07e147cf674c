"""Arrays come out of .npz and safetensors files, and go into them. Damage is refused."""
import io
import json
import os
import struct
import zipfile

import numpy as np
import safetensors.numpy

from harness import (DTYPES, assert_same, attempt, contents, ddt, load, output_name, random_array, random_shape, refuses, rng, rounds,
                     save, valid_index, write)

for _ in range(rounds):
    a = random_array(rng.choice(DTYPES), random_shape())
    index, want = valid_index(a)
    args = ["slice", save("in", a), index, output_name(a.dtype)]
    ddt(*args)
    assert_same(load(args[-1]), want, args)

arrays = {"b/w": np.arange(600, dtype="<f4").reshape(20, 30), "é": np.arange(5, dtype="u1"), "none": np.zeros((0, 2), "<i8")}
np.savez("stored", **arrays)
np.savez_compressed("deflated", **arrays)
safetensors.numpy.save_file(arrays, "model.safetensors", {"note": "x"})
# With a low limit, zipfile writes every size and offset as it does past 4 GiB.
zipfile.ZIP64_LIMIT, limit = 10, zipfile.ZIP64_LIMIT
np.savez("zip64", **arrays)
zipfile.ZIP64_LIMIT = limit
assert b"PK\6\6" in contents("zip64.npz")

ARCHIVES = ["stored.npz", "deflated.npz", "zip64.npz", "model.safetensors"]
for path in ARCHIVES:
    listed = {entry["name"]: entry for entry in json.loads(ddt("show", path, "--json"))["arrays"]}
    assert listed.keys() == arrays.keys(), listed
    for name, a in arrays.items():
        ddt("slice", path, "...", "out.npz", "--array", name, "--force")
        assert_same(np.load("out.npz")[name], a, (path, name))
        entry = listed[name]
        assert (entry["dtype"], tuple(entry["shape"])) == (a.dtype.str, a.shape), entry
        assert entry.get("compressed") or contents(path)[entry["offset"]:][:entry["size"]] == a.tobytes(), entry
    refuses("choose one with --array", "slice", path, "...", "out.npy")
    refuses('no array "w", only', "slice", path, "...", "out.npy", "--array", "w")

np.save("plain", arrays["b/w"])
ddt("slice", "plain.npy", "0", "out.safetensors", "--array", 'a"b', "--force")
assert_same(safetensors.numpy.load_file("out.safetensors")['a"b'], arrays["b/w"][0])
refuses("--array is for", "slice", "plain.npy", "0", "out.npy", "--array", "w")
refuses("safetensors has no dtype", "slice", write("raw", b"abcd"), ":", "out.safetensors", "--dtype", "S2")

# A member that holds objects hides no other.
np.savez("mixed", good=np.arange(3), bad=np.array([None]))
assert "object" in ddt("show", "mixed.npz")
ddt("slice", "mixed.npz", ":", "out.npy", "--array", "good")
refuses("object", "slice", "mixed.npz", ":", "out.npy", "--array", "bad")

# A cut file is refused. A changed byte is refused or does no harm, where there is a checksum.
for path in ARCHIVES:
    whole = contents(path)
    for size in rng.sample(range(64, len(whole)), rounds // 10) + [len(whole) - 1]:
        refuses("damaged or cut short", "slice", write("cut", whole[:size]), "0", "none.npy", "--array", "b/w")
    for at in rng.sample(range(len(whole)), rounds // 2):
        changed = whole[:at] + bytes([whole[at] ^ 1 << rng.randrange(8)]) + whole[at + 1:]
        _, error = attempt("slice", write("changed", changed), "1", "out.npy", "--array", "b/w")
        if not error and path.endswith(".npz"):
            assert_same(np.load("out.npy"), arrays["b/w"][1], (path, at))

# However small a part of a member is used, all of it is checked.
for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("large.npz", "w", method, compresslevel=0) as z, z.open("a.npy", "w") as member:
        np.save(member, np.zeros((4200, 4096), "u1"))
    with open("large.npz", "r+b") as f:
        f.seek(1000)
        f.write(b"\1")
    refuses("checksum", "slice", "large.npz", "0", "none.npy")
    refuses("checksum", "show", "large.npz", "0, :5")
    ddt("slice", "large.npz", "0", "out.npy", "--no-verify")
    assert np.load("out.npy").sum() == 1

# Headers that claim more than there is.
for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**8,)})
    with zipfile.ZipFile("claims.npz", "w", method) as z:
        z.writestr("a.npy", header.getvalue() + bytes(800))
        z.writestr("b.npy", bytes(9000))
    refuses("too short", "slice", "claims.npz", "0", "none.npy", "--array", "a")


def tensors(header: str, data: bytes = bytes(8)) -> str:
    return write("made.safetensors", struct.pack("<Q", len(header)) + header.encode() + data)


F32 = '{"dtype": "F32", "shape": [2], "data_offsets": [0, 8]}'
for header, says in {
    '{"a": {"dtype": "F32", "shape": [200], "data_offsets": [0, 800]}}': "its header describes",
    '{"a": {"dtype": "F32", "shape": [3], "data_offsets": [0, 8]}}': "dtype and shape take 12",
    '{"a": {"dtype": "F32", "shape": [-2], "data_offsets": [0, 8]}}': "negative",
    '{"a": {"dtype": "F32", "shape": [2.5], "data_offsets": [0, 8]}}': "shape",
    '{"a": {"dtype": "F32", "shape": [2], "data_offsets": [8, 0]}}': "data_offsets",
    '{"a": {"dtype": "F32", "shape": [2]}}': "lacks",
    '{"a": {"dtype": "F3", "shape": [16], "data_offsets": [0, 8]}}': "not supported",
    '{"a": {"dtype": "F4", "shape": [16], "data_offsets": [0, 8]}}': "share bytes",
    '{"a": {"dtype": "F4", "shape": [17], "data_offsets": [0, 8]}}': "ends inside a byte",
    '{"a": {"DTYPE": "F32", "shape": [2], "data_offsets": [0, 8]}}': "lacks",
    '{"a": {"dtype": "F32", "dtype": "I32", "shape": [2], "data_offsets": [0, 8]}}': "twice",
    f'{{"a": {F32}, "b": {F32}}}': "begins at byte",
    f'{{"a": {F32}, "a": {F32}}}': "twice",
    f'{{"a": {F32}}} 1': "one JSON object",
    f'{{"a": {F32}': "ends early",
}.items():
    refuses(says, "slice", tensors(header), "0", "none.npy")
refuses("header claims", "show", write("long", struct.pack("<Q", 2**31) + b'{"a"'))
assert not os.path.exists("none.npy")

# Keys are case-sensitive, and white space may come first.
ones = np.ones(2, "<f4")
for header in ['{"a": {"dtype": "F32", "DTYPE": "I32", "shape": [2], "data_offsets": [0, 8]}}',
               f' \r\n\t{{ "a": {F32}}}', f'{" " * 900}{{"a": {F32}}}']:
    ddt("slice", tensors(header, ones.tobytes()), ":", "out.npy")
    assert_same(np.load("out.npy"), ones, header)

# NumPy reads members that have no suffix, and prefers them.
for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile("bare.npz", "w", method) as z:
        for i, name in enumerate(["a", "a.npy", "b.npy", "c"]):
            with z.open(name, "w") as member:
                np.save(member, np.full(3, i))
        z.writestr("notes", "no array")
    assert [a["name"] for a in json.loads(ddt("show", "bare.npz", "--json"))["arrays"]] == ["a", "a.npy", "b", "c"]
    for name in ["a", "a.npy", "b", "b.npy", "c"]:
        ddt("slice", "bare.npz", ":", "out.npy", "--array", name)
        assert_same(np.load("out.npy"), np.load("bare.npz")[name], name)
    refuses("displacement 0 is its header", "pack", "byte", "bare.npz", "none.raw")

# Java's ZipInputStream needs the size and the checksum of a stored member before its data.
ddt("convert", "deflated.npz", "-o", "local.npz")
with zipfile.ZipFile("local.npz") as z:
    assert z.testzip() is None and len(z.infolist()) == len(arrays)
    for info in z.infolist():
        flags, *sizes = struct.unpack_from("<H6x3I", contents("local.npz"), info.header_offset + 6)
        assert not flags & 8 and sizes == [info.CRC, info.file_size, info.file_size], info

# NumPy has no bfloat16, but safetensors has.
bits = np.array([0x3F80, 0xC020, 0x3DCD, 0x7F80], "<u2").tobytes()
path = tensors('{"a": {"dtype": "BF16", "shape": [4], "data_offsets": [0, 8]}}', bits)
assert json.loads(ddt("show", path, "--json"))["values"] == [1, -2.5, 0.1, "inf"]
refuses("NumPy has no dtype bfloat16", "slice", path, ":", "none.npy")
ddt("slice", path, "2:", "out.safetensors", "--force")
assert safetensors.deserialize(contents("out.safetensors")) == [("a", {"dtype": "BF16", "shape": [2], "data": bits[4:]})]
