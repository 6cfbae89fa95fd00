"""A child process that compiles or measures. Whatever a candidate does to it, acc_tune goes on."""

from __future__ import annotations

import ctypes
import signal
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

from . import TuneError
from .library import CShape, Device, Library, Shape
from .search import Point
from .workloads import Workload


class Space(NamedTuple):
    names: list[str]
    heuristic: Point
    in_use: Point
    candidates: list[Point]
    workload: Workload  # less its short stacks
    entries: int

    def text(self, point: Point) -> str:
        return " ".join(f"{name}={value}" for name, value in zip(self.names, point))


class Reply(NamedTuple):
    value: Any
    error: str | None
    messages: list[str]


def usual_size(device: Device) -> int:
    """DBCSR's stack size; a CPU would take seconds for that."""
    return 30000 if device.is_gpu else min(30000, 256 * device.compute_units)


def c_shape(workload: Workload) -> CShape:
    return CShape.of(workload.shape, workload.max_kernel_dim)


class Service:
    """The requests that a worker answers."""

    def __init__(self, library: Library, slot: int) -> None:
        self.library = library
        self.index, self.device = library.device(slot)
        self.timers: dict[Shape, list[ctypes.c_void_p]] = {}

    def warm_up(self) -> None:
        """Starting the service is all there is to do."""

    def space(self, workload: Workload) -> Space | str:
        """Or why no table could serve the shape."""
        sized = [
            each if each.path else each._replace(size=usual_size(self.device)) for each in workload.samples
        ]
        sizes = sorted({sample.size for sample in sized})
        while True:
            try:
                texts = self.library.list_params(self.index, c_shape(workload), sizes[0])
                break
            except TuneError as refusal:
                del sizes[0]  # a longer stack of the shape may do
                if not sizes:
                    return str(refusal)
        names = texts[0].replace("=", " ").split()[::2]
        points = [tuple(map(int, text.replace("=", " ").split()[1::2])) for text in texts]
        samples = tuple(sample for sample in sized if sample.size in sizes)
        entries = round(geometric_mean([sample.size for sample in samples] or sizes))
        return Space(names, points[0], points[1], points[2:], workload._replace(samples=samples), entries)

    def compile(self, workload: Workload, params: str) -> None:
        self.library.compile(self.index, c_shape(workload), params)

    def open_timers(self, workload: Workload) -> list[ctypes.c_void_p]:
        timers = []
        for sample in workload.samples:
            generated = self.library.generated_stack(c_shape(workload), sample.size)
            with self.library.stack_file(sample.path) if sample.path else generated as stack:
                timers.append(self.library.open_timer(self.index, stack))
        return timers

    def compare(self, workload: Workload, params: list[str], rounds: int) -> list[list[float]]:
        """Each kernel's seconds in each round, as the geometric mean over the shape's stacks."""
        if workload.shape not in self.timers:
            self.timers[workload.shape] = self.open_timers(workload)
        stacks = [self.library.compare(timer, params, rounds) for timer in self.timers[workload.shape]]
        return [[geometric_mean(seconds) for seconds in zip(*kernel)] for kernel in zip(*stacks)]

    def release(self, shape: Shape) -> None:
        for timer in self.timers.pop(shape, []):
            self.library.close_timer(timer)


def serve(library_path: Path, socket: int, slot: int) -> None:
    # A worker ends with its parent, even from within a hung kernel, and not before.
    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, ctypes.c_ulong(signal.SIGKILL))
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    messages: list[str] = []
    library = Library(library_path, messages.append)
    connection, service = Connection(socket), None
    while True:
        name, arguments = connection.recv()
        value, error = None, None
        try:
            service = service or Service(library, slot)
            value = getattr(service, name)(*arguments)
        except TuneError as failure:
            error = str(failure)
        connection.send(Reply(value, error, messages))
        messages.clear()
