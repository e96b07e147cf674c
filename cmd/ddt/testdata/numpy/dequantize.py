"""--dequantize gives float32 arithmetic, rounded once, and nothing else changes a quantised weight."""
import json
import os

import numpy as np

from harness import ddt, refuses, rng, rounds, write
from models import BF16, E4M3, E4M3FNUZ, E5M2, E8M0, Model, assert_holds, fetch, normal, numbers, store, store_sharded

OUT = "out.safetensors"
RESULTS = {"bfloat16": BF16, "float16": "f2", "float32": "f4", "float64": "f8", "float8_e5m2": E5M2}
np.seterr(all="ignore")


def any_codes(dtype: object, *shape: int) -> np.ndarray:
    return numbers.integers(0, 256, shape, "u1").view(dtype)


def scales_of(dtype: object, *shape: int) -> np.ndarray:
    return np.asarray(numbers.uniform(1e-4, 0.5, shape)).astype(dtype)


def spread(scales: np.ndarray, shape: tuple[int, ...], block: tuple[int, int]) -> np.ndarray:
    return scales.astype("f4").repeat(block[0], -2).repeat(block[1], -1)[..., :shape[-2], :shape[-1]]


def check(source: str, values: Model, name: str, *flags: str) -> None:
    ddt("convert", source, "--dequantize", "--as", name, "-o", OUT, "--force", *flags)
    assert_holds(OUT, {n: a.astype(RESULTS[name]) for n, a in values.items()})


for _ in range(rounds // 2):
    block = rng.choice([(128, 128), (128, 128), (1, 32), (7, 5), (64, 128)])
    shape = rng.choice([(300, 260), (128, 256), (1, 129), (130, 3), (3, 140, 130), (1100, 700), (2, 300_001)])
    codes = any_codes(rng.choice([E4M3, E4M3, E5M2, E4M3FNUZ, "i1"]), *shape)
    dtype = rng.choice(["f4", "f4", BF16, "f2", "f8", E8M0])
    match rng.choice(["block", "block", "row", "one"]):
        case "block":
            scales = scales_of(dtype, *shape[:-2], -(-shape[-2] // block[0]), -(-shape[-1] // block[1]))
            factors = spread(scales, shape, block)
        case "row":
            scales = scales_of(dtype, *shape[:-1], *rng.choice([(), (1,)]))
            factors = scales.astype("f4").reshape(*shape[:-1], 1)
        case _:
            scales = scales_of(dtype, *rng.choice([(), (1,), (1, 1)]))
            factors = scales.astype("f4").reshape(())
    bias = normal("f2", 3)
    name = "x." + rng.choice(["weight_scale_inv", "weight_scale", "scale"])
    store_sharded("model", {"x.weight": codes, name: scales, "x.bias": bias})
    if block != (128, 128):
        config = rng.choice([{"weight_block_size": block}, {"config_groups": {"g": {"weights": {"block_structure": block}}}}])
        config = {"quantization_config": config, "limit": float("inf")}
        text = json.dumps(rng.choice([config, {"text_config": config}]))
        write("model/config.json", text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    check("model", {"x.weight": codes.astype("f4") * factors, "x.bias": bias}, rng.choice([*RESULTS, "bfloat16"]))

E2M1 = np.array([(-1) ** (c >> 3) * (c & 1 if c & 6 == 0 else (2 + (c & 1)) * 2 ** ((c >> 1 & 3) - 1)) / 2 for c in range(16)], "f4")
E2M1[8] = -0.0
for name in RESULTS:
    for shape in [(3, 5, 7), (1,), (2, 9000)]:
        blocks, mark = any_codes("u1", *shape, 16), rng.choice("._")
        scales = numbers.integers(0, 140 if name in ("float16", "float8_e5m2") else 253, shape, "u1")
        nibbles = np.stack([blocks & 15, blocks >> 4], -1).reshape(*shape, 32)
        values = np.ldexp(E2M1[nibbles], scales.astype("i4")[..., None] - 127).reshape(*shape[:-1], -1)
        check(store("mx.safetensors", {f"w{mark}blocks": blocks, f"w{mark}scales": scales}), {"w": values}, name)

# Without --as, only the quantised weights change. Patterns need not name the scales.
codes, scales = normal(E4M3, 200, 130), scales_of("f4", 2, 2)
model = {"a.weight": codes, "a.weight_scale_inv": scales, "norm": normal("f4", 4)}
values = codes.astype("f4") * spread(scales, codes.shape, (128, 128))
path = store("fp8.safetensors", model)
ddt("convert", path, "--dequantize", "-o", OUT, "--force")
assert_holds(OUT, {"a.weight": values.astype(BF16), "norm": model["norm"]})
ddt("convert", path, "--dequantize", "--array", "*.weight", "-o", "out.npz")
assert_holds("out.npz", {"a.weight": values})
ddt("convert", path, "--as", "float16", "--array", "norm", "-o", OUT, "--force")

# Scales that are not finite give what arithmetic does. A finite value never becomes infinite.
scales = np.array([np.nan, np.inf, 0, 2], "f4")
check(store("odd.safetensors", {"weight": codes[:4], "scale": scales}),
      {"weight": codes[:4].astype("f4") * scales[:, None]}, "bfloat16")
large = np.zeros((600, 500), E4M3)
large[550, 7] = -448
for scale, name, limit in [(200, "float16", 65504), (1e38, "float32", np.finfo("f4").max)]:
    store("large.safetensors", {"a.weight": large, "a.scale": np.array(scale, "f4")})
    args = ["convert", "large.safetensors", "--dequantize", "--as", name, "-o", OUT, "--force"]
    refuses(f"at [550, 7] is out of range for {name}", *args)
    ddt(*args, "--saturate")
    assert fetch(OUT)["a.weight"].min() == -limit
store("large.safetensors", {"w.blocks": np.full((2, 16), 0x70, "u1"), "w.scales": np.array([127, 150], "u1")})
refuses("at [33] is out of range", "convert", "large.safetensors", "--dequantize", "--as", "float16", "-o", OUT, "--force")

NONE = "none.safetensors"
refuses("give --dequantize", "convert", path, "--as", "bfloat16", "-o", NONE)
refuses("give --dequantize", "convert", path, "--as", "bfloat16", "--exclude", "*scale_inv", "-o", NONE)
refuses("another shard", "convert", store("m-00001-of-00002.safetensors", {"a.weight": codes}), "--as", "f4", "-o", NONE)
one = np.ones((), "f4")
for says, model in {
    "finds no quantised weight": {"a.weight": normal("f4", 2), "a.scale": one},
    "block of 128 × 128": {"a.weight": codes, "a.weight_scale": scales_of("f4", 4, 3)},
    'it has "a.weight_zero_point"': {"a.weight": normal("i1", 2, 2), "a.weight_scale": one, "a.weight_zero_point": one},
    "it holds uint8": {"a.weight": any_codes("u1", 2, 2), "a.weight_scale": one},
    "its scales are uint8": {"a.weight": codes, "a.scale": any_codes("u1", 200)},
    "packed integers": {"a.qweight": normal("i4", 2, 2), "a.scales": normal("f2", 1, 2)},
    "not (…, G, 16)": {"a.blocks": any_codes("u1", 2, 8), "a.scales": any_codes("u1", 2)},
    'two arrays would have the name "a"': {"a.blocks": any_codes("u1", 2, 16), "a.scales": any_codes("u1", 2), "a": one},
}.items():
    refuses(says, "convert", store("odd.safetensors", model), "--dequantize", "-o", NONE)
write("config.json", b'{"quantization_config": {"weight_block_size": [128')
refuses("config.json", "convert", path, "--dequantize", "-o", NONE)
assert not os.path.exists(NONE)
