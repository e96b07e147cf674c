"""diff counts what NumPy's isclose does, and show --stats finds what is not finite."""
import json

import numpy as np

from harness import attempt, ddt, random_shape, rng, rounds
from models import BF16, CODES, E4M3, normal, numbers, small_model, store, store_sharded

np.seterr(all="ignore")


def diff(*args: object) -> dict:
    output, error = attempt("diff", *args, "--json")
    report = json.loads(output)
    assert error == ("" if report["equal"] else "they differ"), error
    return report


for _ in range(rounds):
    shape = rng.choice([random_shape(), random_shape(), (3, 70_000), (300, 2, 400)])
    a = normal(rng.choice([BF16, E4M3, "f2", "f4", "f8", "i4", "i8"]), *shape)
    b = a.astype("f8")
    b[numbers.random(shape) < rng.choice([0, 1e-4, 0.3])] += 1
    b = b.astype(rng.choice([a.dtype, BF16, "f4", "i8"]))
    atol, rtol = rng.choice([0, 0.5]), rng.choice([0, 0.02])
    report = diff(store("a.safetensors", {"t": a}), store("b.safetensors", {"t": b}), "--atol", atol, "--rtol", rtol)
    x, y = a.astype("f8"), b.astype("f8")
    errors = np.where(np.isclose(x, y, rtol, atol), 0, abs(x - y))
    assert report["equal"] == (not errors.any()), report
    if errors.any():
        (entry,) = report["arrays"]
        at = list(np.unravel_index(errors.argmax(), shape))
        assert (entry["count"], entry["max_error"], entry["at"]) == (np.count_nonzero(errors), errors.max(), at), entry

nan, inf = float("nan"), float("inf")
padded = np.dtype([("a", "u1"), ("b", "<i4")], align=True)
for a, b, count, error in [
    ([nan, inf, 0.0], np.array([nan, inf, -0.0], ">f8"), 0, None),
    ([1.0, nan, 5], [9.0, 1, 5], 2, "nan"),
    ([inf, 1], [-inf, inf], 2, "inf"),
    ([2**62 + 1, -1], [2**62, -1], 1, 1),
    (np.array([2**64 - 1, 2**53 + 1], "u8"), np.array([2.0**64, 2.0**53]), 2, 1),
    ([3 + 4j, 1], [0.0, 1], 1, 5),
    ([True, False], [1, 2], 1, 2),
    (["ab", "c"], ["ab", "d"], 1, None),
    (np.frombuffer(b"aXXXbcde", padded), np.frombuffer(b"aYYYbcde", padded), 0, None),
]:
    np.save("a", a)
    np.savez_compressed("b", b)
    entries = diff("a.npy", "b.npz", "--rtol", 1e-30)["arrays"]
    assert [(e["count"], e.get("max_error")) for e in entries] == [(count, error)] * (count > 0), (a, b, entries)

model = small_model()
one = store("one.safetensors", model, {"format": "pt", "note": "x"})
report = diff(one, store_sharded("sharded", model, {"format": "np"}))
assert report["equal"] and report["metadata"] == [{"key": "format", "a": "pt", "b": "np"}, {"key": "note", "a": "x", "b": None}]

# Another dtype is a difference, unless a tolerance says that values are what counts.
wide = store("wide.safetensors", model | {"embed.weight": model["embed.weight"].astype("f4")})
report = diff(one, wide)
assert not report["equal"] and [(e["name"], e["count"]) for e in report["arrays"]] == [("embed.weight", 0)]
assert diff(one, wide, "--atol", 0)["equal"]

changed = model | {"new": model["mask"], "mask": model["mask"][:2]}
del changed["step"]
report = diff(one, store("changed.safetensors", changed), "--atol", 1e9)
assert (report["equal"], report["only_a"], report["only_b"]) == (False, ["step"], ["new"])
assert report["arrays"] == [{"name": "mask", "a": {"dtype": "bool", "shape": [5]}, "b": {"dtype": "bool", "shape": [2]}}]

model["layers.0.o.weight"][3, 4:7] = [nan, inf, -inf]
shown = json.loads(ddt("show", store_sharded("sharded", model, {"format": "pt"}), "--stats", "--json"))
assert shown["metadata"] == {"format": "pt"} and shown["not_finite"] == ["layers.0.o.weight"]
assert shown["total"] == {"arrays": len(model), "values": sum(a.size for a in model.values()),
                          "size": sum(a.nbytes for a in model.values())}
for entry in shown["arrays"]:
    a, stats = model[entry["name"]].astype("f8"), entry["stats"]
    assert (stats["nans"], stats.get("infinities", 0)) == (np.isnan(a).sum(), np.isinf(a).sum()), entry
    assert not a.size or np.isclose(float(stats["max"]), np.nanmax(a), 1e-2), entry

# Each 8-bit float is printed exactly.
for dtype in (d for code, d in CODES.items() if code.startswith("F8")):
    a = np.arange(256, dtype="u1").view(dtype)
    values = json.loads(ddt("show", store("a.safetensors", {"t": a}), "--json"))["values"]
    assert np.array_equal(np.array([float(v) for v in values], "f4"), a.astype("f4"), equal_nan=True), (dtype, values)
