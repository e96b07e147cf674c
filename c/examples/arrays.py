"""Copies and converts NumPy arrays of any strides, through ctypes.

    python3 arrays.py DIR/lib/libddt.so
"""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_uint64, c_void_p

import numpy as np

ddt = ctypes.CDLL(sys.argv[1] if len(sys.argv) > 1 else "libddt.so")
ddt.ddt_error_message.restype = c_char_p


class View(ctypes.Structure):
    _fields_ = [("memory", c_void_p), ("length", c_size_t), ("type", c_uint64),
                ("count", c_int64), ("origin", c_int64), ("encoding", c_int)]


class Bounds(ctypes.Structure):
    _fields_ = [(name, c_int64) for name in ("size", "lb", "extent", "true_lb", "true_extent")]


def check(code: int) -> None:
    if code != 0:
        raise ValueError(ddt.ddt_error_message().decode())


@contextmanager
def view(array: np.ndarray) -> Iterator[View]:
    """Describes an array whose elements are in this machine's byte order."""
    if not array.dtype.isnative:
        raise ValueError(f"{array.dtype} is not in this machine's byte order")
    element, layout, bounds = c_uint64(), c_uint64(), Bounds()
    axes = c_int64 * array.ndim
    check(ddt.ddt_parse(array.dtype.name.encode(), byref(element)))
    check(ddt.ddt_strided(c_int64(array.ndim), axes(*array.shape), axes(*array.strides), element, byref(layout)))
    check(ddt.ddt_free(element))
    try:
        # With a negative stride, the memory begins before the first element.
        check(ddt.ddt_get_bounds(layout, byref(bounds)))
        yield View(array.ctypes.data + bounds.true_lb, bounds.true_extent, layout, 1, -bounds.true_lb)
    finally:
        check(ddt.ddt_free(layout))


def convert(dst: np.ndarray, src: np.ndarray) -> None:
    with view(dst) as to, view(src) as source:
        check(ddt.ddt_convert(byref(to), byref(source)))


image = np.arange(240 * 320 * 3).astype(np.uint8).reshape(240, 320, 3)
upside_down = image[::-1].transpose(2, 0, 1)
planes = np.empty(upside_down.shape, np.float32)
convert(planes, upside_down)
np.testing.assert_array_equal(planes, upside_down)
print(planes.shape)  # prints (3, 240, 320)
