"""Times the sparse product by squaring random matrices on a device."""

from __future__ import annotations

import ctypes
import random
import time
from array import array
from ctypes import byref, c_double, c_int, c_longlong, c_size_t, c_void_p, sizeof
from itertools import compress
from typing import NamedTuple

from .library import TYPES, Library

# With these, a product passes the filter only if neither of its blocks is small.
FILTER_EPS, SMALL = 1e-3, 1e-12


class Costs(NamedTuple):
    entry: int
    stack_flop: int
    test: int
    dense_flop: int
    dense_pair: int
    direct_flop: int


class Pattern(NamedTuple):
    size: int  # of each block
    fill: float
    small: float = 0  # the share of the blocks that are small; without any, there is no filter

    def __str__(self) -> str:
        return f"blocks of {self.size}, {self.fill:.0%} full" + f", {self.small:.0%} small" * bool(self.small)


class Run(NamedTuple):
    seconds: float
    numeric_seconds: float  # of the phases that depend on the method, if they were timed
    products: dict[str, int]  # by method


class CCsr(ctypes.Structure):
    _fields_ = [
        *((name, c_int) for name in ("type", "base", "nrows", "ncols", "nblocks")),
        ("nelements", c_size_t),
        *((name, c_void_p) for name in ("row_sizes", "col_sizes", "row_ptr", "col_idx", "offsets", "data")),
    ]


class COptions(ctypes.Structure):
    """The first fields only. The library takes the others to be 0."""

    _fields_ = [("filter_eps", c_double), ("retain_sparsity", c_int), ("time_phases", c_int)]


class CReport(ctypes.Structure):
    _fields_ = [
        ("flops", c_double),
        ("products", c_longlong),
        ("workspace_bytes", c_size_t),
        *((name, c_double) for name in ("norms", "pattern", "scale", "count", "list", "multiply", "filter")),
        *((name, c_longlong) for name in ("dense", "direct")),
    ]


def coin_tosses(chance: random.Random, count: int, probability: float) -> bytes:
    """Each byte is 1 or 0. A loop in Python would take longer than all the products."""
    return chance.randbytes(count).translate(bytes(byte < 256 * probability for byte in range(256)))


class Squares:
    """Holds one matrix at a time."""

    def __init__(self, library: Library, device: int, type_name: str) -> None:
        self.library, self.type_name = library, type_name
        self.parts = 2 if type_name.startswith("c") else 1
        self.matrix, self.result, self.filter_eps = c_void_p(), c_void_p(), 0.0
        library.call("set_active_device", device)
        library.call("init")
        for handle in self.matrix, self.result:
            library.call("sparse_create", byref(handle))

    def close(self) -> None:
        for handle in self.matrix, self.result:
            self.library.functions.c_dbcsr_acc_sparse_destroy(handle)
        self.library.functions.c_dbcsr_acc_finalize()

    def costs_in_force(self) -> Costs:
        values = (c_int * len(Costs._fields))()
        self.library.call("get_costs", values)
        return Costs(*values)

    def make(self, pattern: Pattern, rows: int) -> int:
        """Makes a matrix of so many block rows, and gives the number of its blocks."""
        chance, area = random.Random(str(pattern)), pattern.size**2
        row_ptr, col_idx = array("i", [0]), array("i")
        for _ in range(rows):
            col_idx.extend(compress(range(rows), coin_tosses(chance, rows, pattern.fill)))
            row_ptr.append(len(col_idx))
        nblocks, code = len(col_idx), "d" if self.type_name.endswith("double") else "f"
        values = [chance.uniform(0.5, 1) for _ in range(area * self.parts)]
        blocks = [array(code, [scale * value for value in values]).tobytes() for scale in (1, SMALL)]
        data = b"".join([blocks[is_small] for is_small in coin_tosses(chance, nblocks, pattern.small)])
        sizes, offsets = array("i", [pattern.size] * rows), array("i", range(0, nblocks * area, area))
        addresses = [each.buffer_info()[0] for each in (sizes, sizes, row_ptr, col_idx, offsets)]
        csr = CCsr(TYPES[self.type_name], 0, rows, rows, nblocks, nblocks * area, *addresses)
        csr.data = ctypes.cast(ctypes.c_char_p(data), c_void_p)
        self.library.call("sparse_trim")
        self.library.call("sparse_upload", self.matrix, byref(csr))
        self.filter_eps = FILTER_EPS if pattern.small else 0
        return nblocks

    def square(self, costs: Costs, time_phases: bool = False) -> Run:
        self.library.call("set_costs", (c_int * len(costs))(*costs))
        self.library.call("sparse_reset", self.result, ord("N"))
        options, report = COptions(self.filter_eps, 0, time_phases), CReport()
        sizes = c_size_t(sizeof(options)), c_size_t(sizeof(report))
        operands = (c_double * 2)(1, 0), self.matrix, self.matrix, (c_double * 2)(0, 0), self.result
        start = time.perf_counter()
        self.library.call("multiply_sparse_sized", *sizes, *operands, byref(options), byref(report))
        seconds = time.perf_counter() - start
        stacked = report.products - report.dense - report.direct
        products = {"stacks": stacked, "dense": report.dense, "direct": report.direct}
        return Run(seconds, report.count + report.list + report.multiply, products)
