"""The command line."""

from __future__ import annotations

import argparse
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from dbcsr_acc.binding import Device

from . import TuneError, costs, report
from .journal import Journal
from .library import TYPES, Library, Named, Paths, Shape
from .pool import Pool, Worker
from .shards import Shard, own_shard
from .squares import Squares
from .table import COSTS, Table, default_path, key_cells, target_of
from .tuner import Effort, Limits, Tuner
from .worker import serve
from .workloads import by_shape, gather

PROGRAM = Path(__file__).parents[1].resolve()
# By default a run takes USUAL_SECONDS, unless that leaves a shape more or less than these.
USUAL_SECONDS, LEAST_SECONDS_PER_SHAPE, MOST_SECONDS_PER_SHAPE = 40, 3, 12
PATIENCE = 100  # trials without a gain


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ValueError(text)
    return float(text)


def count(text: str) -> int:
    return int(positive(str(int(text))))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="acc_tune",
        description="Finds the fastest kernel parameters for this device. The next run uses them.",
        epilog="After an interruption, the same command resumes. DBCSR_ACC_BACKEND picks the backend.",
    )
    add = parser.add_argument
    add(
        "what",
        nargs="*",
        metavar="WHAT",
        help="block sizes (5 13 23: all their triples), groups of them (5 13, 23 or 4,5,13 9,22), "
        "shapes (5x13x5), a file of shapes, the output of a CP2K run, a stack file, "
        "or a folder that DBCSR_ACC_RECORD filled",
    )
    add(
        "--type",
        type=str.lower,
        choices=TYPES,
        default="double",
        help="of sizes and shapes that name none (default: double)",
    )
    add("--list", action="store_true", help="tune nothing, but print the shapes that would be tuned")
    add(
        "--budget",
        type=positive,
        metavar="SECONDS",
        help=f"default: {USUAL_SECONDS}, but {LEAST_SECONDS_PER_SHAPE} to {MOST_SECONDS_PER_SHAPE} per shape",
    )
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--trials", type=count, metavar="N", help="try this many candidates per shape")
    extent.add_argument("--exhaustive", action="store_true", help="try every candidate")
    add(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="the table to add to (default: one in the user's folder)",
    )
    add(
        "--log",
        type=Path,
        metavar="FILE",
        help="every trial, as JSON lines (default: the table's name + .log)",
    )
    add("--plot", type=Path, metavar="FILE", help="draw the closing table (.png, .svg, .pdf)")
    add(
        "--shard",
        metavar="I/N",
        help="tune part I (from 0) of N, on device I; rank/N takes I from the launcher "
        "(default: the rank and size from MPI or Slurm)",
    )
    add("--jobs", type=count, metavar="N", help="compilers at once (default: all cores but one)")
    add(
        "--timeout",
        type=positive,
        default=30,
        metavar="SECONDS",
        help="when a trial counts as hung (default: 30)",
    )
    add("--merge", action="store_true", help="tune nothing, but add the rows of the tables WHAT to --output")
    add(
        "--sparse",
        action="store_true",
        help="tune no shapes, but refit the costs by which the sparse product chooses its methods",
    )
    options = parser.parse_intermixed_args()
    if options.sparse == bool(options.what):
        parser.error("give either WHAT or --sparse")
    for name, value in vars(options).items() if options.sparse else ():
        if name not in ("what", "sparse", "type", "output", "shard") and value != parser.get_default(name):
            parser.error(f"--{name} does not go with --sparse")
    if options.merge and options.list:
        parser.error("--merge and --list exclude each other")
    if options.merge and not options.output:
        parser.error("--merge needs --output")
    return options


def limits_of(options: argparse.Namespace, nshapes: int, nrows: int) -> Limits:
    if options.budget or options.trials or options.exhaustive:
        effort = Effort((options.budget or math.inf) / nrows, options.trials or math.inf, math.inf)
    else:
        seconds = min(max(USUAL_SECONDS, LEAST_SECONDS_PER_SHAPE * nshapes), MOST_SECONDS_PER_SHAPE * nshapes)
        effort = Effort(seconds / nrows, math.inf, PATIENCE)
    return Limits(effort, options.timeout, is_strict=bool(options.budget))


@contextmanager
def scratch_folder() -> Iterator[tuple[Path, int]]:
    """A shell removes it once no process holds the descriptor, even if they were killed."""
    folder = tempfile.mkdtemp(prefix="acc_tune-")
    command = ["sh", "-c", 'trap "" TERM; read -r _; rm -rf -- "$0"', folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as shell:
        assert shell.stdin
        yield Path(folder), shell.stdin.fileno()


def trial_settings(alias: Path) -> dict[str, str]:
    """Trials read the output table as the rows in use: through a link, since its name may hold a colon."""
    unobserved = {f"DBCSR_ACC_{name}": "" for name in ("RECORD", "TRACE", "VERBOSE")}
    return {**unobserved, "DBCSR_ACC_PARAMS": f"{alias}:{os.environ.get('DBCSR_ACC_PARAMS', '')}"}


def link(alias: Path, table: Table, progress: report.Progress) -> Callable[[str], None]:
    """Gives what notes the library's messages, with the table's own name in them."""
    alias.symlink_to(table.path)
    return lambda message: progress.note(message.replace(str(alias), str(table.path)))


@contextmanager
def pools(
    jobs: int, slot: int, device: Device, table: Table, progress: report.Progress
) -> Iterator[list[Pool]]:
    """The compilers and the measurer."""
    with scratch_folder() as (scratch, in_use):
        alias = scratch / "output.csv"
        note = link(alias, table, progress)
        environment = {**os.environ, **trial_settings(alias)}
        # Trial kernels stay out of the user's caches. NVIDIA's OpenCL needs a cache to load them quickly.
        environment.update(DBCSR_ACC_CACHE=f"{scratch}/kernels", CUDA_CACHE_PATH=f"{scratch}/driver")
        environment["TMPDIR"] = str(scratch)  # a compiler that is killed leaves its files behind
        environment["CUDA_CACHE_DISABLE"] = "0" if device.backend == "opencl" else "1"

        def spawn() -> Worker:
            return Worker([sys.executable, str(PROGRAM), "--serve", str(slot)], environment, in_use)

        compilers, measurer = Pool(jobs, spawn, note, fragile=False), Pool(1, spawn, note, fragile=True)
        with closing(compilers), closing(measurer):
            yield [compilers, measurer]


def own_shapes(library: Library, options: argparse.Namespace, shard: Shard) -> dict[Shape, list[Named]]:
    shapes = by_shape(library.read_shapes(options.what, options.type))
    return dict(list(shapes.items())[shard.number :: shard.total])


def tune(library: Library, options: argparse.Namespace, progress: report.Progress) -> int:
    start, shard = time.monotonic(), own_shard(options.shard, library.ranks())
    figure = report.new_figure(options.plot) if options.plot else None
    shapes = own_shapes(library, options, shard)
    if not shapes:
        progress.note(f"no shape is left for shard {shard.number}/{shard.total}")
        return 0
    index, device = library.device(shard.slot)
    workloads = gather(shapes.values(), partial(library.classify, index), device, progress.note)
    if not workloads:
        raise TuneError("no shape was tuned")
    table = Table(library, options.output or default_path(device))
    log = options.log or Path(f"{table.path}.log")
    if log.resolve() == table.path:
        raise TuneError("--log and --output name the same file")
    table.add([], replace=False)
    journal = Journal(log, library, device)
    jobs = options.jobs or max(1, len(os.sched_getaffinity(0)) - 1)
    progress.note(f"tuning on {device.backend} device {index}, {device.name}, with --jobs {jobs}")
    with pools(jobs, shard.slot, device, table, progress) as (compilers, measurer):
        tuner = Tuner(compilers, measurer, table, journal, progress)
        tuner.run(workloads, limits_of(options, len(shapes), len(workloads)), start)

    progress.clear()
    if tuner.waiting:
        progress.note(f"the budget ended with {len(tuner.waiting)} shapes to go: the same command goes on")
    if not tuner.results:
        raise TuneError("no shape was tuned")
    places = {workload.target: place for place, workload in enumerate(workloads)}
    results = sorted(tuner.results, key=lambda result: places[result.target])
    print(report.closing_table(results))
    print(f"{tuner.trials} trials took {time.monotonic() - start:.0f} s. The table is {table.path}")
    if figure:
        name = f"{options.plot.stem}-{shard.number}" if shard.total > 1 else options.plot.stem
        report.plot(figure, options.plot.with_stem(name), device, results)
    return 1 if tuner.failed else 0


def refit_costs(library: Library, options: argparse.Namespace, progress: report.Progress) -> int:
    start = time.monotonic()
    with scratch_folder() as (scratch, _):
        # The library reads its settings at the first call. No method may stand in while another compiles.
        alias = scratch / "output.csv"
        os.environ.update(trial_settings(alias), DBCSR_ACC_CHECK="", DBCSR_ACC_JIT="wait")
        index, device = library.device(own_shard(options.shard, library.ranks()).slot)
        table = Table(library, options.output or default_path(device))
        table.add([], replace=False)
        library.note = link(alias, table, progress)
        progress.note(f"fitting the sparse product's costs on {device.backend} device {index}, {device.name}")
        with closing(Squares(library, index, options.type)) as squares:
            outcome = costs.refit(squares, squares.costs_in_force(), progress)
    progress.clear()
    print(outcome.text())
    if outcome.is_no_slower():
        cells = {name: str(cost) for name, cost in outcome.new._asdict().items()}
        table.add([{**key_cells(device, COSTS), **cells}], replace=True)
        verdict = f"The new costs are stored in {table.path}"
    else:
        verdict = (
            f"The new costs lose on average, or over {costs.TOLERATED_LOSS:.0%} once, so the old ones stay."
        )
    print(f"This took {time.monotonic() - start:.0f} s. {verdict}")
    return 0


def list_shapes(library: Library, options: argparse.Namespace, progress: report.Progress) -> int:
    shapes = own_shapes(library, options, own_shard(options.shard, library.ranks()))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # as in `acc_tune --list | head`
    for shape in shapes:
        if shape.m:
            prefix = "" if shape.type == options.type == "double" else f"{shape.type}:"
            print(f"{prefix}{shape.m}x{shape.n}x{shape.k}")
        else:
            progress.note(f"the kernel for mixed {shape.type} stacks would be tuned too")
    return 0


def merge(library: Library, options: argparse.Namespace, progress: report.Progress) -> int:
    table = Table(library, options.output)
    contents = [library.read_table(Path(name).absolute()) for name in options.what]
    for name, (comments, rows) in zip(options.what, contents):
        for row in table.add(rows, replace=False, new_comments=comments):
            progress.note(
                f"{name}: {target_of(row)} is left out, since {table.path.name} has it for that device"
            )
    return 0


def find(relative_paths: list[str]) -> Path:
    places = [PROGRAM.parent / path for path in relative_paths]
    return next((place for place in places if place.exists()), places[0])


def main(library_paths: list[str], shapes_paths: list[str]) -> int:
    """The lists say where each of the two libraries may lie, relative to the program's folder."""
    paths = Paths(find(library_paths), find(shapes_paths))
    if sys.argv[1:2] == ["--serve"]:
        with suppress(EOFError, ConnectionError):
            serve(paths, slot=int(sys.argv[2]), socket=int(sys.argv[3]))
        return 0
    options, progress = parse_arguments(), report.Progress()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        library = Library(paths, progress.note)
        if options.list:
            return list_shapes(library, options, progress)
        if options.sparse:
            return refit_costs(library, options, progress)
        return (merge if options.merge else tune)(library, options, progress)
    except (TuneError, OSError) as error:
        progress.note(str(error))
        return 2
    except KeyboardInterrupt:
        progress.note(
            "interrupted" if options.sparse else "interrupted: nothing is lost, and the same command resumes"
        )
        return 130
