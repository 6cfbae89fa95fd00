"""The library's public interface, as far as tuning needs it."""

from __future__ import annotations

import atexit
import ctypes
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from ctypes import POINTER, byref, c_char, c_char_p, c_double, c_int, c_size_t, c_void_p
from pathlib import Path
from typing import NamedTuple

from . import TuneError

TYPES = {"float": 1, "double": 3, "cfloat": 5, "cdouble": 7}
TYPE_NAMES = {code: name for name, code in TYPES.items()}
PATTERN_PRODUCT, ORDER_DBCSR = 1, 1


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


class Named(NamedTuple):
    """A shape as the user named it."""

    shape: Shape
    max_kernel_dim: int
    is_mixed: bool
    size: int  # of a stack; 0 if unknown
    flops: float  # 0 if unknown
    path: Path | None  # of a stack file


class Ranks(NamedTuple):
    """Each is -1 if no launcher tells it."""

    rank: int
    local_rank: int
    nranks: int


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
        return Shape(TYPE_NAMES[self.type], self.m, self.n, self.k)


class CStack(ctypes.Structure):
    _fields_ = [
        ("shape", CShape),
        ("def_mnk", c_int),
        ("size", c_int),
        ("entries", c_void_p),
        *((f"{operand}_elements", c_size_t) for operand in "abc"),
    ]


class CSynthetic(ctypes.Structure):
    _fields_ = [
        ("shape", CShape),
        *((name, c_int) for name in ("size", "pattern", "order", "seed", "run")),
        *((name, c_int) for name in ("a_blocks", "b_blocks", "c_blocks", "column_bytes")),
    ]


class CNamed(ctypes.Structure):
    _fields_ = [
        ("shape", CShape),
        ("mixed", c_int),
        ("size", c_int),
        ("flops", c_double),
        ("stack_file", c_char_p),
        ("arguments", c_char_p),
        ("line", ctypes.c_long),
    ]

    def plain(self) -> Named:
        path = Path(os.fsdecode(self.stack_file)).absolute() if self.stack_file else None
        return Named(
            self.shape.plain(), self.shape.max_kernel_dim, bool(self.mixed), self.size, self.flops, path
        )


class CShapes(ctypes.Structure):
    _fields_ = [("count", c_int), ("items", POINTER(CNamed))]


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
        """`note` gets the library's messages, other than the cause of a failure."""
        try:
            self.functions = ctypes.CDLL(str(path))
        except OSError as error:
            raise TuneError(f"cannot load the library: {error}") from error
        self.path = path
        self.functions.c_dbcsr_acc_last_error.restype = c_char_p
        self.handler = ctypes.CFUNCTYPE(None, c_char_p)(
            lambda message: note(message.decode(errors="replace"))
        )
        self.functions.c_dbcsr_acc_set_message_handler(self.handler)
        atexit.register(self.functions.c_dbcsr_acc_set_message_handler, None)  # the library outlives Python

    def call(self, name: str, *arguments: object) -> int:
        # ctypes drops what a visitor raises, such as Ctrl-C, and rows would go missing unnoticed.
        dropped: list[BaseException | None] = []
        hook, sys.unraisablehook = sys.unraisablehook, lambda lost: dropped.append(lost.exc_value)
        try:
            result: int = getattr(self.functions, f"c_dbcsr_acc_{name}")(*arguments)
        finally:
            sys.unraisablehook = hook
        for exception in filter(None, dropped):
            raise exception
        if result < 0:
            raise TuneError(self.functions.c_dbcsr_acc_last_error().decode(errors="replace"))
        return result

    def ranks(self) -> Ranks:
        numbers = (c_int * len(Ranks._fields))()
        self.call("get_ranks", numbers)
        return Ranks(*numbers)

    def read_shapes(self, words: Sequence[str], type_name: str) -> list[Named]:
        shapes = CShapes()
        texts = (c_char_p * len(words))(*map(os.fsencode, words))
        self.call("shapes_read", texts, len(words), TYPES[type_name], byref(shapes))
        try:
            return [item.plain() for item in shapes.items[: shapes.count]]
        finally:
            self.functions.c_dbcsr_acc_shapes_free(byref(shapes))

    def device(self, slot: int) -> tuple[int, Device]:
        """The device that falls to this slot of the node, and its number."""
        backend, count, about, info = self.call("active_backend"), c_int(), CBackend(), CDevice()
        self.call("backend_info", backend, byref(about))
        if about.name == b"cpu":
            raise TuneError("the cpu backend has nothing to tune: acc_info says why no GPU is in use")
        self.call("get_ndevices", byref(count))
        index = slot % count.value
        self.call("device_info", backend, index, byref(info))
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
    def stack(self, maker: str, source: object) -> Iterator[CStack]:
        stack = CStack()
        self.call(maker, source, byref(stack))
        try:
            yield stack
        finally:
            self.functions.c_dbcsr_acc_stack_free(byref(stack))

    def stack_file(self, path: Path) -> AbstractContextManager[CStack]:
        return self.stack("stack_read", os.fsencode(path))

    def generated_stack(self, shape: CShape, size: int, run: int = 0) -> AbstractContextManager[CStack]:
        return self.stack(
            "stack_generate", byref(CSynthetic(shape, size, PATTERN_PRODUCT, ORDER_DBCSR, run=run))
        )

    def open_timer(self, device: int, stack: CStack) -> c_void_p:
        timer = c_void_p()
        self.call("timer_open", device, byref(stack), byref(timer))
        return timer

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
