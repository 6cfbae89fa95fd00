"""The library's public interface, as far as tuning needs it."""

from __future__ import annotations

import ctypes
import os
import sys
import tempfile
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple

from . import TuneError
from .shards import device_of_slot

TYPES = {"float": 1, "double": 3, "cfloat": 5, "cdouble": 7}
MAX_DIM = 32768


class Shape(NamedTuple):
    type: str
    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return f"{self.type} {self.m}x{self.n}x{self.k}"

    @property
    def flops(self) -> int:
        return (8 if self.type.startswith("c") else 2) * self.m * self.n * self.k


class Device(NamedTuple):
    name: str
    arch: str
    backend: str
    is_gpu: bool
    compute_units: int
    libraries: str


class CShape(ctypes.Structure):
    _fields_ = [(name, c_int) for name in ("type", "m", "n", "k", "max_kernel_dim")]

    @classmethod
    def of(cls, shape: Shape, max_kernel_dim: int) -> CShape:
        return cls(TYPES[shape.type], shape.m, shape.n, shape.k, max_kernel_dim)

    def plain(self) -> Shape:
        return Shape({code: name for name, code in TYPES.items()}[self.type], self.m, self.n, self.k)


class CStack(ctypes.Structure):
    _fields_ = [
        ("shape", CShape),
        ("def_mnk", c_int),
        ("size", c_int),
        ("entries", c_void_p),
        *((f"{operand}_elements", c_size_t) for operand in "abc"),
    ]


class CBackend(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("ndevices", c_int), ("libraries", c_char_p), ("reason", c_char_p)]


class CDevice(ctypes.Structure):
    _fields_ = [
        ("name", c_char * 128),
        ("arch", c_char * 64),
        *((name, c_int) for name in ("is_gpu", "has_fp64", "compute_units")),
        ("memory_bytes", c_size_t),
    ]


def decode(text: bytes) -> str:
    return text.decode(errors="surrogateescape")


class Library:
    def __init__(self, path: Path, note: Callable[[str], None]) -> None:
        """`note` gets the messages of calls that succeed."""
        try:
            self.functions = ctypes.CDLL(str(path))
        except OSError as error:
            raise TuneError(f"cannot load the library: {error}") from error
        self.path, self.note = path, note

    def call(self, name: str, *arguments: object) -> int:
        """The library explains a failure on stderr, and that text becomes the exception's."""
        # ctypes drops what a visitor raises, such as Ctrl-C, and rows would go missing unnoticed.
        dropped: list[BaseException | None] = []
        with tempfile.TemporaryFile() as captured:
            hook, sys.unraisablehook = sys.unraisablehook, lambda lost: dropped.append(lost.exc_value)
            sys.stderr.flush()
            original = os.dup(2)
            os.dup2(captured.fileno(), 2)
            try:
                result: int = self.functions[f"c_dbcsr_acc_{name}"](*arguments)
            finally:
                os.dup2(original, 2)
                os.close(original)
                sys.unraisablehook = hook
            captured.seek(0)
            text = captured.read().decode(errors="replace").replace(f"c_dbcsr_acc_{name}: ", "")
        for exception in filter(None, dropped):
            raise exception
        lines = [line.removeprefix("dbcsr_acc: ") for line in text.splitlines()]
        if result < 0:
            raise TuneError("\n".join(lines))
        for line in lines:
            self.note(line)
        return result

    def describe(self, backend: int, index: int) -> CDevice:
        info = CDevice()
        self.call("device_info", backend, index, byref(info))
        return info

    def device(self, slot: int) -> tuple[int, Device]:
        """The device that falls to this slot of the node, and its number."""
        backend, count, about = self.call("active_backend"), c_int(), CBackend()
        self.call("backend_info", backend, byref(about))
        if about.name == b"cpu":
            raise TuneError("the cpu backend has nothing to tune: acc_info says why no GPU is in use")
        self.call("get_ndevices", byref(count))
        # CUDA and HIP list only GPUs, and fail to describe an unsupported one, which may be another slot's.
        is_gpu = [about.name != b"opencl" or self.describe(backend, i).is_gpu for i in range(count.value)]
        index = device_of_slot(slot, is_gpu)
        info = self.describe(backend, index)
        names = decode(info.name).strip(), decode(info.arch), decode(about.name)
        return index, Device(*names, bool(info.is_gpu), info.compute_units, decode(about.libraries))

    def list_params(self, device: int, shape: CShape, stack_size: int) -> list[str]:
        found: list[str] = []
        visit = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)(lambda _, params: found.append(params.decode()))
        self.call("tune_list", device, byref(shape), stack_size, visit, None)
        return found

    def compile(self, device: int, shape: CShape, params: str) -> None:
        self.call("tune_compile", device, byref(shape), params.encode())

    @contextmanager
    def stack_file(self, path: Path) -> Iterator[CStack]:
        stack = CStack()
        self.call("stack_read", os.fsencode(path), byref(stack))
        try:
            yield stack
        finally:
            self.functions.c_dbcsr_acc_stack_free(byref(stack))

    def open_timer(self, device: int, stack: CStack) -> c_void_p:
        timer = c_void_p()
        self.call("timer_open", device, byref(stack), byref(timer))
        return timer

    def open_timer_on(self, device: int, shape: CShape, entries: array[int]) -> c_void_p:
        sizes = shape.m * shape.k, shape.k * shape.n, shape.m * shape.n
        elements = [max(entries[3 + i :: 7]) - 1 + size for i, size in enumerate(sizes)]
        stack = CStack(shape, 1, len(entries) // 7, entries.buffer_info()[0], *elements)
        return self.open_timer(device, stack)

    def close_timer(self, timer: c_void_p) -> None:
        self.functions.c_dbcsr_acc_timer_close(timer)

    def compare(self, timer: c_void_p, params: Sequence[str], rounds: int) -> list[list[float]]:
        texts = (c_char_p * len(params))(*(text.encode() for text in params))
        seconds = (c_double * (len(params) * rounds))()
        self.call("timer_compare", timer, texts, len(params), rounds, seconds)
        return [seconds[i * rounds : (i + 1) * rounds] for i in range(len(params))]

    def read_table(self, path: Path) -> tuple[list[str], list[dict[str, str]]]:
        """The comments and the rows."""
        comments: list[str] = []
        rows: list[dict[str, str]] = []

        def visit(_: object, count: int, columns: Sequence[bytes], cells: Sequence[bytes]) -> None:
            if not columns:
                comments.append(decode(cells[0]))
                return
            names = [decode(columns[i].lower()) or f"column {i + 1}" for i in range(count)]
            rows.append({name: decode(cells[i]) for i, name in enumerate(names) if cells[i]})

        visitor = ctypes.CFUNCTYPE(None, c_void_p, c_int, POINTER(c_char_p), POINTER(c_char_p))(visit)
        self.call("table_read", os.fsencode(path), visitor, None)
        return comments, rows
