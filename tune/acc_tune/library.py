"""The C functions that tuning needs: the library's, and those of bench/shapes."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from ctypes import POINTER, byref, c_char, c_char_p, c_double, c_int, c_size_t, c_void_p
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from dbcsr_acc.binding import Binding, Device, decode, load

from . import TuneError

TYPES = {"float": 1, "double": 3, "cfloat": 5, "cdouble": 7}
TYPE_NAMES = {code: name for name, code in TYPES.items()}
DEFAULT_KERNEL, DEFAULT_STACK = "shaped", "long"
INTS_PER_ENTRY = 7


class Shape(NamedTuple):
    type: str
    m: int
    n: int
    k: int

    def __str__(self) -> str:
        return f"{self.type} {self.m}x{self.n}x{self.k}" if self.m else self.type


class Stack(NamedTuple):
    """From a file, or else generated."""

    shape: Shape
    max_kernel_dim: int
    size: int
    run: int = 0  # entries per block of C; 0 for the usual
    path: Path | None = None
    is_mixed: bool = False


@dataclass(frozen=True)
class Target:
    """What one row of a table serves."""

    shape: Shape  # 0x0x0 for a kernel that takes any
    kernel: str
    stack: str  # the kind
    handle: bytes = field(default=b"", compare=False, repr=False)  # the library's own description

    def __str__(self) -> str:
        notes = [self.kernel] * (self.kernel != DEFAULT_KERNEL) + [self.stack] * (self.stack != DEFAULT_STACK)
        return " ".join([str(self.shape), *notes]).strip()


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


class CProductStack(ctypes.Structure):
    _fields_ = [("shape", CShape), *((name, c_int) for name in ("mixed", "size", "seed", "run"))]


class CTarget(ctypes.Structure):
    _fields_ = [
        ("kernel", c_char * 16),
        ("stack", c_char * 16),
        *((name, c_int) for name in ("m", "n", "k")),
        ("shape", CShape),
        ("def_mnk", c_int),
    ]

    def plain(self) -> Target:
        shape = Shape(TYPE_NAMES[self.shape.type], self.m, self.n, self.k)
        return Target(shape, decode(self.kernel), decode(self.stack), bytes(self))


class CNamed(ctypes.Structure):
    _fields_ = [
        ("shape", CShape),
        ("mixed", c_int),
        ("size", c_int),
        ("flops", c_double),
        ("stack_file", c_char_p),
    ]

    def plain(self) -> Named:
        path = Path(os.fsdecode(self.stack_file)).absolute() if self.stack_file else None
        return Named(
            self.shape.plain(), self.shape.max_kernel_dim, bool(self.mixed), self.size, self.flops, path
        )


class CShapes(ctypes.Structure):
    _fields_ = [("items", POINTER(CNamed)), ("count", c_int), ("capacity", c_int), ("index", c_void_p)]


class Paths(NamedTuple):
    library: Path
    shapes: Path  # the module that reads shapes and generates stacks


class Library(Binding):
    def __init__(self, paths: Paths, note: Callable[[str], None]) -> None:
        super().__init__(paths.library, note)
        self.shapes = load(paths.shapes)
        self.shapes.shapes_error.restype = c_char_p
        self.shapes.shapes_set_warning_handler(self.handler)

    def call(self, name: str, *arguments: object) -> int:
        # ctypes drops what a visitor raises, such as Ctrl-C, and rows would go missing unnoticed.
        dropped: list[BaseException | None] = []
        hook, sys.unraisablehook = sys.unraisablehook, lambda lost: dropped.append(lost.exc_value)
        try:
            return super().call(name, *arguments)
        finally:
            sys.unraisablehook = hook
            for exception in filter(None, dropped):
                raise exception

    def call_shapes(self, name: str, *arguments: object) -> None:
        function = getattr(self.shapes, name)
        function.restype = ctypes.c_bool
        succeeded = function(*arguments)
        self.pass_on_messages()
        if not succeeded:
            raise TuneError(self.shapes.shapes_error().decode(errors="replace"))

    def ranks(self) -> Ranks:
        numbers = (c_int * len(Ranks._fields))()
        self.call("get_ranks", numbers)
        return Ranks(*numbers)

    def read_shapes(self, words: Sequence[str], type_name: str) -> list[Named]:
        shapes = CShapes()
        texts = (c_char_p * len(words))(*map(os.fsencode, words))
        try:
            self.call_shapes("shapes_read", texts, len(words), TYPES[type_name], byref(shapes))
            return [item.plain() for item in shapes.items[: shapes.count]]
        finally:
            self.shapes.shape_list_free(byref(shapes))

    def device(self, slot: int) -> tuple[int, Device]:
        """The device that falls to this slot of the node, and its number."""
        index = slot % self.count_devices()
        device = self.describe_device(index)
        if device.backend == "cpu":
            raise TuneError("the cpu backend has nothing to tune: acc_info says why no GPU is in use")
        return index, device

    @contextmanager
    def entries_of(self, stack: Stack) -> Iterator[CStack]:
        made = CStack()
        if stack.path:
            self.call("stack_read", os.fsencode(stack.path), byref(made))
        else:
            shape = CShape.of(stack.shape, stack.max_kernel_dim)
            wanted = CProductStack(shape, stack.is_mixed, stack.size, run=stack.run)
            self.call_shapes("generate_product_stack", byref(wanted), byref(made))
        free = self.functions.c_dbcsr_acc_stack_free if stack.path else self.shapes.generated_stack_free
        try:
            yield made
        finally:
            free(byref(made))

    def classify(self, device: int, stack: Stack) -> Target:
        target = CTarget()
        with self.entries_of(stack) as made:
            self.call("target_of", device, byref(made), byref(target))
        return target.plain()

    def list_params(self, device: int, target: Target) -> list[str]:
        found: list[str] = []
        visit = ctypes.CFUNCTYPE(None, c_void_p, c_char_p)(lambda _, params: found.append(params.decode()))
        self.call("target_list", device, byref(CTarget.from_buffer_copy(target.handle)), visit, None)
        return found

    def compile(self, device: int, target: Target, params: str) -> None:
        self.call("target_compile", device, byref(CTarget.from_buffer_copy(target.handle)), params.encode())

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


class Timer:
    """A stack with its operands on the device."""

    def __init__(self, library: Library, device: int, stack: Stack) -> None:
        self.library, self.handle = library, c_void_p()
        with library.entries_of(stack) as made:
            ints = ctypes.cast(made.entries, POINTER(c_int))
            dimensions = (ints[i : INTS_PER_ENTRY * made.size : INTS_PER_ENTRY] for i in range(3))
            multiply_adds = sum(m * n * k for m, n, k in zip(*dimensions))
            if not multiply_adds:
                raise TuneError("all products of the stack are empty")
            library.call("timer_open", device, byref(made), byref(self.handle))
        self.flops: int = (8 if stack.shape.type.startswith("c") else 2) * multiply_adds

    def compare(self, params: Sequence[str], rounds: int) -> list[list[float]]:
        """Each kernel's seconds in each round."""
        texts = (c_char_p * len(params))(*(text.encode() for text in params))
        seconds = (c_double * (len(params) * rounds))()
        self.library.call("timer_compare", self.handle, texts, len(params), rounds, seconds)
        return [seconds[i * rounds : (i + 1) * rounds] for i in range(len(params))]

    def close(self) -> None:
        self.library.functions.c_dbcsr_acc_timer_close(self.handle)
