"""Prints spellings of dtypes as JSON, each with the descr that NumPy makes of it."""

import ast
import json
import sys
import warnings

import numpy as np

warnings.simplefilter("ignore")  # Some names are deprecated.

names = [name for name in np.sctypeDict if isinstance(name, str)]
letters = [order + letter for letter in np.typecodes["All"] + "c" for order in ("", "<", ">", "=", "|")]
codes = [
    "<i4,<6f4,<i4", "i4, (2,3)f8, f4", "3u1,(2,)>i2", ">2>f4,u1", "S3, 3u8, (3,4)S10", "3S,2U", "5S", "f4,f4,", "()f4,u1",
    "M8[2000000000s]", ">m8[1ms]", "M8[generic]", "datetime64[μs]", "timedelta64[7D]",
]
literals = [
    "[((1, 'a'), '<i4'), ((2.5, 'b'), 'u1'), (((1, 'x'), 'c'), 'u1'), ((b'raw', 'd'), 'u1')]",
    "[('name', 'S', 10), ('grid', 'f4', 3), ('n', 'short')]",
    "('U', 7)",
    "{'names': ['a', 'b'], 'formats': ['u1', ('<f8', (2,))]}",
    "{'names': ['a', 'b'], 'formats': ['u1', '>f8'], 'offsets': [1, 8], 'titles': ['A', None], 'itemsize': 24, 'aligned': True}",
]


def descr(spelling: object) -> str:
    dtype = np.dtype(spelling)
    return "object" if dtype.hasobject else str(np.lib.format.dtype_to_descr(dtype))


cases = {text: descr(text) for text in names + letters + codes}
cases.update({text: descr(ast.literal_eval(text)) for text in literals})
cases.update({"np.int16": descr("int16"), repr(np.dtype(">f4")): ">f4"})
json.dump(cases, sys.stdout)
