"""show prints what NumPy prints, and its statistics are NumPy's."""
import json
import math

import numpy as np

from harness import DTYPES, NUMBERS, RECORDS, ddt, random_array, random_shape, refuses, rng, rounds, save, valid_index


def assert_prints(a: np.ndarray, *args: str) -> None:
    got = ddt("show", *args).split("\n\n", 1)[1]
    assert got == f"{a}\n", f"{args} {a.dtype} {a.shape}:\n{got}\nNumPy:\n{a}"


for _ in range(rounds):
    a = random_array(rng.choice(DTYPES + NUMBERS), random_shape(large=0.15))
    index, part = valid_index(a)
    if part.shape or a.dtype.kind in "biuM":
        assert_prints(part, save("in", a), index)

SPECIAL = [0, -0.0, 1, 0.5, 0.1, 1 / 3, 1e-4, 9e-5, 999, 1e3, 1e5, 1e6, 1e8, 123456789, 1e100, 1e-300, 0.999999999, np.nan, np.inf, -np.inf]
for _ in range(2 * rounds):
    values = np.array([rng.choice(SPECIAL) * rng.choice([1, 1, -1, 3]) for _ in range(2 * rng.choice([1, 1, 2, 15]))])
    code = rng.choice(["<f2", "<f4", ">f8", "<c8", "<c16"])
    with np.errstate(over="ignore"):
        a = (values.view(complex) if "c" in code else values).astype(code)
    np.save("in", a)
    assert_prints(a, "in.npy")
    if "f" in code:
        assert ddt("show", "in.npy", "0").endswith(f"\n\n{a[0]!s}\n"), a[0]
for a in [
    np.array(["2020-01-31", "NaT"], "M8[D]"), np.array([5, "NaT", -300], "m8[s]"), np.array([b"\xff\n", b"a\0b"]), np.array(["\x1b[0m"]),
    np.frombuffer(b"\0\xab12", "V2"), np.zeros(2, [("one", "i2")]), np.ones(2, [("wide", "u1", (40, 40))]), np.zeros((2000, 0)),
]:
    np.save("in", a)
    assert_prints(a, "in.npy")

a = np.asfortranarray(np.arange(2000, dtype=">i2").reshape(2, 1000))
np.save("in", a)
facts = json.loads(ddt("show", "in.npy", "--json"))
assert facts == {
    "dtype": ">i2", "shape": [2, 1000], "order": "fortran", "offset": 128, "size": 4000, "abridged": True,
    "values": [[0, 1, 2, "...", 997, 998, 999], [1000, 1001, 1002, "...", 1997, 1998, 1999]],
}, facts
facts = json.loads(ddt("show", "in.npy", "1, :9", "--json"))
assert facts["values"] == a[1, :9].tolist() and facts["slice"]["shape"] == [9], facts
np.save("in", np.array([(np.nan, 1 - 2j, '"</', True)], [("x", "f4"), ("z", "c8"), ('"', "U3"), ("b", "?")]))
assert json.loads(ddt("show", "in.npy", "0", "--json"))["values"] == {"x": "nan", "z": [1, -2], '"': '"</', "b": True}
np.save("in", np.zeros((2,) * 20, "u1"))
assert "too many values" in ddt("show", "in.npy")


def assert_stats(stats: dict[str, float | None], a: np.ndarray) -> None:
    numbers = a[a == a]
    assert stats["nans"] == a.size - numbers.size, stats
    if numbers.size == 0:
        assert stats["min"] is stats["max"] is stats["mean"] is None, stats
        return
    assert [a.dtype.type(stats[key]) for key in ("min", "max")] == [numbers.min(), numbers.max()], stats
    assert math.isclose(stats["mean"], numbers.mean(dtype="f8"), rel_tol=1e-12, abs_tol=1e-12), stats


def stats_of(*args: str) -> dict:
    return json.loads(ddt("show", *args, "--stats", "--json"))["stats"]


for _ in range(rounds // 2):
    a = random_array(rng.choice(NUMBERS), random_shape(large=0.2))
    if a.dtype.kind == "f":
        a[a > 40] = np.nan
    index, part = valid_index(a)
    assert_stats(stats_of(save("in", a), index), part)
a = np.array([2**64 - 1, 2**63 + 1], "u8")
assert_stats(stats_of(save("in", a)), a)
a = random_array(RECORDS[1], (50_000,))
stats = stats_of(save("in", a))
assert stats.keys() == {"id", "inner.a", "m"}, stats
assert_stats(stats["inner.a"], a["inner"]["a"])
assert_stats(stats["m"], a["m"])
a = random_array(np.dtype(">c8"), (9,))
assert_stats(stats_of(save("in", a))["imag"], a.imag)
assert stats_of(save("in", np.array([1, np.inf]))) == {"min": 1, "max": "inf", "mean": "inf", "nans": 0, "infinities": 1}
refuses("holds no numbers", "show", save("in", np.array(["a"])), "--stats")

np.save("in", np.zeros((2, 3, 4)))
refuses("takes 2 axes", "show", "in.npy", "--png", "out.png")
refuses("is the input", "show", "in.npy", "0", "--png", "in.npy")
