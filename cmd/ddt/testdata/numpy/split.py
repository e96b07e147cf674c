"""split gives what NumPy's split does to each group, and concat --along the first bytes."""
import os

import numpy as np

from harness import contents, ddt, refuses, rng, rounds
from models import BF16, E4M3, Model, assert_holds, metadata_of, normal, small_model, store, store_sharded


def along(*rules: str) -> list[str]:
    return [arg for rule in rules for arg in ("--along", rule)]


def check(model: Model, parts: int, cuts: dict[str, tuple[int, int]]) -> None:
    flags = along(*(f"{name}={axis}/{groups}" for name, (axis, groups) in cuts.items())) + ["--force"]
    whole = store("whole.safetensors", model, {"format": "pt"})
    source = rng.choice([whole, store_sharded("sharded", model, {"format": "pt"})])
    ddt("split", source, "--parts", parts, *flags, "-o", "ranks/{}/model.safetensors")
    for i in range(parts):
        want = dict(model)
        for name, (axis, groups) in cuts.items():
            want[name] = np.concatenate([np.split(g, parts, axis)[i] for g in np.split(model[name], groups, axis)], axis)
        assert_holds(f"ranks/{i}/model.safetensors", want)
        assert metadata_of(f"ranks/{i}/model.safetensors") == {"format": "pt"}
    ddt("concat", *(f"ranks/{i}" for i in range(parts)), *flags, "-o", "joined.safetensors")
    assert contents("joined.safetensors") == contents(whole)


for _ in range(rounds // 4):
    model, parts, cuts = small_model(), rng.randint(1, 4), {}
    for name in "abc":
        shape, groups = [rng.choice([0, 1, 2, 3, 5, 5, 7]) for _ in range(rng.randint(1, 3))], rng.randint(1, 3)
        axis = rng.randrange(-len(shape), len(shape))
        shape[axis] *= parts * groups
        model[name], cuts[name] = normal(rng.choice([BF16, "f4", "i1"]), *shape), (axis, groups)
    check(model, parts, cuts)
check({"wide": normal("f4", 700, 1536), "tall": normal("f2", 3000, 400)}, 2, {"wide": (1, 3), "tall": (0, 1)})

# A quantised weight goes with its scales.
fp8 = {"w.weight": normal(E4M3, 512, 384), "w.weight_scale_inv": normal("f4", 4, 3)}
rows = {"w.weight": normal("i1", 6, 4), "w.weight_scale": normal("f4", 6, 1)}
mx = {"w.blocks": normal("i1", 2, 4, 16).view("u1"), "w.scales": normal("i1", 2, 4).view("u1")}
check(fp8, 2, dict.fromkeys(fp8, (0, 2)))
check(fp8, 3, dict.fromkeys(fp8, (1, 1)))
check(rows, 2, dict.fromkeys(rows, (0, 1)))
check(rows, 2, {"w.weight": (1, 1)})
check(mx, 2, dict.fromkeys(mx, (1, 1)))

model = small_model()
for says, (source, *rules) in {
    "name the scales too, with axis 0": (fp8, "*.weight=0"),
    "name the scales too, with axis 0 in 2 groups": (fp8, "*.weight=0/2", "*inv=0"),
    "name both or neither": (fp8, "*inv=0"),
    "a piece of 100 is not whole blocks": ({"w.weight": normal(E4M3, 200, 8), "w.scale": normal("f4", 2, 1)}, "*=0"),
    "would part it": (rows, "*.weight=0"),
    "choose an earlier axis": (mx, "*=-1"),
    "length 5, which does not divide into 2 parts": (model, "mask=0"),
    "does not divide into 4 groups of 2 parts": (model, "embed*=0/4"),
    "no axis 0": (model, "step=0"),
    "matches no array": (model, "x=0"),
    "two --along that disagree": (model, "*.weight=0", "*.o.*=1"),
    "GLOB=AXIS": (model, "mask"),
    "1 or more": (model, "mask=0/0"),
}.items():
    refuses(says, "split", store("in.safetensors", source), "--parts", 2, *along(*rules), "-o", "none/{}.safetensors")
refuses("must have {}", "split", "in.safetensors", "--parts", 2, *along("embed*=0"), "-o", "none.safetensors")
assert not os.path.exists("none")

# Parts may differ in length, in format and in byte order.
a, b, same = normal("f4", 2, 4), normal("f4", 2, 6), np.array([np.nan, 0.0], "f4")
first = store("r0.safetensors", {"w": a, "same": same}, {"rank": "0"})
np.savez("r1", w=b.astype(">f4"), same=same.astype(">f4"))
ddt("concat", first, "r1.npz", *along("w=1/2"), "-o", "both.safetensors")
assert_holds("both.safetensors", {"w": np.hstack([a[:, :2], b[:, :3], a[:, 2:], b[:, 3:]]), "same": same})

for says, (second, metadata) in {
    'r1.safetensors["same"] differ at [1]': ({"w": b, "same": same * np.array([1, -1], "f4")}, None),
    "no --along names it": ({"w": b, "same": same[:1]}, None),
    "only axis 1 may differ": ({"w": b[:1], "same": same}, None),
    "holds float16": ({"w": b.astype("f2"), "same": same}, None),
    'r0.safetensors has the array "same"': ({"w": b}, None),
    'r1.safetensors has the array "more"': ({"w": b, "same": same, "more": a}, None),
    'the metadata "rank"': ({"w": b, "same": same}, {"rank": "1"}),
}.items():
    refuses(says, "concat", first, store("r1.safetensors", second, metadata), *along("w=1"), "-o", "none.safetensors")
refuses("--axis does not go with --along", "concat", first, *along("w=1"), "--axis", 1, "-o", "none.safetensors")
refuses("--metadata is for --along", "concat", first, "--metadata", "a=b", "-o", "none.safetensors")
assert not os.path.exists("none.safetensors")
ddt("concat", first, "r1.safetensors", *along("w=1"), "--metadata", "rank=all", "-o", "both.safetensors")
assert metadata_of("both.safetensors") == {"rank": "all"}
