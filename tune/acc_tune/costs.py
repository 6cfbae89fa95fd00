"""Fits the costs by which the sparse product chooses its methods, and tries them on other matrices."""

from __future__ import annotations

import math
from collections.abc import Sequence
from operator import attrgetter
from statistics import geometric_mean, median
from typing import NamedTuple

from . import TuneError
from .report import Progress
from .squares import Costs, Pattern, Run, Squares

STRIP = 32  # the block rows of a superblock
DEAREST = Costs(*(10**4 if name.endswith("flop") else 10**9 for name in Costs._fields))
COSTS_OF = {
    "stacks": ("entry", "stack_flop", "test"),
    "dense": ("dense_flop", "dense_pair"),
    "direct": ("direct_flop",),
}

# Each cost takes much of the time on some of these. They share block sizes, so that few kernels are compiled.
FITTED = {
    "stacks": [Pattern(2, 0.5), Pattern(3, 0.3), Pattern(13, 0.6), Pattern(23, 0.7), Pattern(3, 1, 0.85)],
    "dense": [Pattern(2, 0.7), Pattern(3, 0.5), Pattern(13, 0.8), Pattern(23, 1)],
    "direct": [Pattern(16, 1, 0.5), Pattern(16, 0.8, 0.2)],  # which no device pads
}
# These have other block sizes, and lie where the choice is close.
HELD_OUT = [
    *(Pattern(4, 0.1), Pattern(4, 0.3), Pattern(4, 0.8, 0.6)),
    *(Pattern(5, 0.2), Pattern(5, 0.4), Pattern(5, 0.9, 0.15)),
    *(Pattern(9, 0.4), Pattern(9, 0.6)),
    *(Pattern(18, 0.6), Pattern(18, 0.9), Pattern(18, 1, 0.05)),
]

LEAST_SECONDS = 4e-3  # of a product, so that its launches and waits count for little
MOST_ROWS, MOST_SIDE = 1440, 5800  # in blocks and in elements
ROUNDS = 5
TOLERATED_LOSS = 0.1  # on one matrix


class Sample(NamedTuple):
    work: dict[str, float]  # by the cost that it incurs
    seconds: float


class Comparison(NamedTuple):
    pattern: Pattern
    rows: int
    old: Run
    new: Run

    def gain(self) -> float:
        """Costs that chose alike differ only by noise."""
        return 1 if self.old.products == self.new.products else self.old.seconds / self.new.seconds


class Outcome(NamedTuple):
    old: Costs
    new: Costs
    misfit: dict[str, float]  # each method's largest relative error on the matrices that it was fitted to
    comparisons: list[Comparison]

    def gain(self) -> float:
        return geometric_mean(each.gain() for each in self.comparisons)

    def is_no_slower(self) -> bool:
        return self.gain() >= 1 and all(each.gain() >= 1 / (1 + TOLERATED_LOSS) for each in self.comparisons)

    def text(self) -> str:
        lines = [f"{'cost':12}{'old':>12}{'new':>12}"]
        lines += [f"{name:12}{old:12}{new:12}" for name, old, new in zip(Costs._fields, self.old, self.new)]
        errors = ", ".join(f"{error:.0%} for {method}" for method, error in self.misfit.items())
        lines += [f"The fit is off by at most {errors}.", ""]
        lines.append(f"{'other matrices':36}{'rows':>6}{'old, ms':>17}{'new, ms':>17}{'gain':>7}")
        for each in self.comparisons:
            runs = "".join(f"{main_method(run):>9}{1e3 * run.seconds:8.2f}" for run in (each.old, each.new))
            lines.append(f"{each.pattern!s:36}{each.rows:6}{runs}{each.gain():7.2f}")
        return "\n".join([*lines, f"The geometric mean of the gain is {self.gain():.3f}."])


# ---- The model ----


def work_of(pattern: Pattern, rows: int, blocks: int, passing: int, parts: int) -> dict[str, float]:
    """How often cheapest_method in kernels/sparse/methods.h counts each cost, over a whole square."""
    edge, nanosecond = 16, 10**6
    strips, side, flops = rows // STRIP, STRIP * pattern.size, 2 * parts**2 * pattern.size**3
    products = blocks**2 / rows
    packed_flops = strips**3 * 2 * parts**2 * (side + edge) ** 2 * side
    return {
        "entry": passing,
        "stack_flop": passing * flops,
        "test": products if pattern.small else 0,
        "dense_flop": packed_flops,
        "dense_pair": strips**3 * nanosecond,
        "direct_flop": packed_flops,
    }


def fit(samples: Sequence[Sample], names: Sequence[str]) -> tuple[dict[str, float], float]:
    """Least squares of the relative errors, with no cost negative. Gives seconds, and the largest error."""
    sweeps = 1000
    columns = {name: [sample.work[name] / sample.seconds for sample in samples] for name in names}
    costs, errors = dict.fromkeys(names, 0.0), [1.0] * len(samples)
    for _ in range(sweeps):
        for name, column in columns.items():
            best = sum(x * error for x, error in zip(column, errors)) / sum(x * x for x in column)
            step = max(best, -costs[name])
            costs[name] += step
            errors = [error - step * x for x, error in zip(column, errors)]
    return costs, max(abs(error) for error in errors)


def whole_costs(seconds: dict[str, float]) -> Costs:
    """In femtoseconds. Only their ratios count, so those of a slow device are scaled down to the limits."""
    unit = max(1e-15, *(seconds[name] / most for name, most in DEAREST._asdict().items()))
    return Costs(*(max(1, round(seconds[name] / unit)) for name in Costs._fields))


# ---- Measuring ----


def forcing(method: str) -> Costs:
    return DEAREST._replace(**dict.fromkeys((*COSTS_OF[method], "dense_pair"), 1))


def main_method(run: Run) -> str:
    return max(run.products, key=run.products.__getitem__)


def make_large_enough(squares: Squares, pattern: Pattern, costs: Costs) -> tuple[int, int]:
    """Grows the matrix to suit the device's speed. Gives its block rows and its blocks."""
    # With less work than this, the library would not consider each method.
    least_products = 1e9 / (2000 + 2 * pattern.size**3)
    most = min(MOST_ROWS, MOST_SIDE // pattern.size) // STRIP
    strips = math.ceil((least_products / pattern.fill**2) ** (1 / 3) / STRIP)
    while True:
        blocks = squares.make(pattern, strips * STRIP)
        seconds = min(squares.square(costs).seconds for _ in range(2))  # the first compiles and allocates
        if seconds >= LEAST_SECONDS or strips >= most:
            return strips * STRIP, blocks
        strips = min(most, math.ceil(strips * (1.5 * LEAST_SECONDS / seconds) ** (1 / 3)))


def measure(squares: Squares, pattern: Pattern, method: str) -> Sample:
    rows, blocks = make_large_enough(squares, pattern, forcing(method))
    runs = [squares.square(forcing(method), time_phases=True) for _ in range(ROUNDS)]
    products = runs[0].products
    if products[method] < 0.9 * sum(products.values()):
        raise TuneError(f"the {method} method did not take a matrix with {pattern}, so it cannot be timed")
    work = work_of(pattern, rows, blocks, products[method], squares.parts)
    return Sample(work, median(run.numeric_seconds for run in runs))


def compare(squares: Squares, pattern: Pattern, old: Costs, new: Costs) -> Comparison:
    rows, _ = make_large_enough(squares, pattern, old)
    squares.square(new)  # compiles
    rounds = [(squares.square(old), squares.square(new)) for _ in range(ROUNDS)]
    medians = (sorted(runs, key=attrgetter("seconds"))[ROUNDS // 2] for runs in zip(*rounds))
    return Comparison(pattern, rows, *medians)


def refit(squares: Squares, old: Costs, progress: Progress) -> Outcome:
    done, total = 0, sum(map(len, FITTED.values())) + len(HELD_OUT)

    def announce(pattern: Pattern) -> Pattern:
        nonlocal done
        progress.show(done / total, str(pattern), None)
        done += 1
        return pattern

    seconds, misfit = {}, {}
    for method, patterns in FITTED.items():
        samples = [measure(squares, announce(pattern), method) for pattern in patterns]
        fitted, misfit[method] = fit(samples, COSTS_OF[method])
        seconds.update(fitted)
    new = whole_costs(seconds)
    return Outcome(old, new, misfit, [compare(squares, announce(pattern), old, new) for pattern in HELD_OUT])
