"""CSV reads back to the same values."""
import csv

import numpy as np

from harness import NUMBERS, assert_same, contents, ddt, random_array, refuses, rng, rounds


def rows_of(a: np.ndarray) -> list[list[str]]:
    np.save("in", a)
    ddt("slice", "in.npy", "...", "out.csv")
    with open("out.csv", newline="", encoding="utf-8") as f:
        return list(csv.reader(f))


for dtype in NUMBERS + [np.dtype("<c8"), np.dtype(">c16")]:
    # Any bits, which make subnormals and infinities too, in more than one batch.
    a = np.frombuffer(rng.randbytes(rounds * 21 * dtype.itemsize), dtype).reshape(rounds, 3, 7).copy()
    a[a != a] = 0
    rows_of(a)
    assert_same(np.loadtxt("out.csv", dtype, delimiter=","), a.reshape(-1, 7), [dtype])

halves = np.arange(1 << 16, dtype="<u2").view("<f2")[::1500 // rounds + 1]
assert [cell for cell, in rows_of(halves)] == [str(x) for x in halves]
many = np.arange(200_000, dtype="<i4").reshape(-1, 50)
assert_same(np.array(rows_of(many), "<i4"), many)
assert rows_of(np.array(2.5)) == [["2.5"]]
assert rows_of(np.zeros((0, 3))) == []
assert rows_of(np.array([[True, False]])) == [["1", "0"]]

for unit in "Y M W D h m s ms us ns ps fs as 25m".split():
    ticks = [0, -1, 1, -2**63] + [rng.randint(-10**power, 10**power) for power in (3, 6, 9, 12)]
    dates = np.array(ticks).view(f"M8[{unit}]")
    assert [cell for cell, in rows_of(dates)] == [str(d) for d in dates], unit

a = random_array(np.dtype([("id", ">u2"), ("at", [("x", "<f4"), ("v", "<f8", (2,))]), ('=a,"b"', "<U4")]), (3, 2))
names, *rows = rows_of(a)
assert names == ["id", "at.x", "at.v[0]", "at.v[1]", '\'=a,"b"'], names
for row, item in zip(rows, a.flat, strict=True):
    assert [int(row[0]), np.float32(row[1]), float(row[2]), float(row[3]), row[4]] == [item[0], item[1][0], *item[1][1], item[2]]

plain, risky = ["", "a,b", 'say "x"', "two\nlines", "'tis", "温度", "1"], ["=1+1", "+x", "-x", "@x", "\tx", "\rx", " =x", "'=x"]
assert [cell for cell, in rows_of(np.array(plain + risky))] == plain + ["'" + text for text in risky]
assert contents("out.csv").startswith(b'""\n"a,b"\n')
np.save("in", np.zeros(2, np.longdouble))
refuses("cannot be written as text", "slice", "in.npy", ":", "out.csv")
