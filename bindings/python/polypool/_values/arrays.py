"""numpy arrays: every layout as one flat buffer, and a memory map as its file's name."""

import mmap
import os
import pickle
from typing import Any

import numpy

from .. import _native as c
from .pieces import WORTH_A_PIECE
from .sender import LARGE, Sender


def has_flat_form(array: Any) -> bool:
    return array.dtype.kind in "biufcmMSUV" and not array.dtype.hasobject and array.nbytes > 0


def flat_bytes(array: Any, order: Any = "C") -> memoryview:
    """A copy only if the array is not contiguous in that order."""
    return memoryview(numpy.asarray(array).ravel(order).view("u1"))  # type: ignore[arg-type]


def from_buffer(buffer: Any, dtype: Any, shape: tuple[int, ...], order: Any) -> Any:
    return numpy.frombuffer(buffer, dtype).reshape(shape, order=order)


def reduce_array(array: Any) -> Any:
    """numpy's own way copies dates and strided arrays twice, and keeps an array read-only."""
    if (array.nbytes < WORTH_A_PIECE and array.flags.writeable) or not has_flat_form(array):
        return NotImplemented
    order = "F" if array.flags.f_contiguous else "C"
    buffer = pickle.PickleBuffer(c.writable_alias(flat_bytes(array, order)))
    return from_buffer, (buffer, array.dtype, array.shape, order)


def _from_file(
    path: str, mode: Any, start: int, size: int, dtype: Any, shape: Any, first: int, strides: Any
) -> Any:
    whole = numpy.memmap(path, "u1", mode, start, (size,))
    array: Any = numpy.ndarray.__new__(numpy.memmap, shape, dtype, whole, first, strides)
    array.__dict__.update(vars(whole))
    return array


def reduce_memmap(array: Any, sender: Sender) -> Any:
    """For an array of any class whose memory is a np.memmap's."""
    whole = array
    while isinstance(whole.base, numpy.ndarray):
        whole = whole.base
    is_file = isinstance(whole, numpy.memmap) and isinstance(whole.base, mmap.mmap)
    if not is_file or not whole.filename or whole.mode == "c" or not has_flat_form(array):
        return NotImplemented
    mode = "c" if whole.mode == "r" else sender.memmap_mode
    if mode == "c" and array.nbytes < LARGE:
        return NotImplemented
    path = os.fspath(whole.filename)
    start = whole.__array_interface__["data"][0]
    # The name may lead elsewhere by now. In doubt a copy is safe, unless the task is to write.
    is_same_file = c.tp_is_mapped_from(start, path)
    if is_same_file == 0 or (is_same_file < 0 and mode == "c"):
        return NotImplemented
    first = array.__array_interface__["data"][0] - start
    place = (path, mode, whole.offset, whole.nbytes, array.dtype, array.shape, first, array.strides)
    if type(array) is numpy.memmap:
        return _from_file, place
    return _plain_from_file, place


def _plain_from_file(*place: Any) -> Any:
    return numpy.asarray(_from_file(*place))


def reduce(array: Any, sender: Sender) -> Any:
    if sender.memmap_mode and (reduced := reduce_memmap(array, sender)) is not NotImplemented:
        return reduced
    return reduce_array(array) if type(array) is numpy.ndarray else NotImplemented
