"""What to tune: from the command's arguments to shapes, each with its stacks and its share of the time."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from . import TuneError
from .library import Named, Shape

MOST_SHAPES = 10000
LEAST_WEIGHT = 0.1


class Sample(NamedTuple):
    """A stack to time: from a file, or else generated."""

    path: Path | None
    size: int  # 0 if a generated stack may have the usual length
    max_kernel_dim: int
    flops: float  # the part of a real run that it stands for; 0 if unknown
    digest: str


class Workload(NamedTuple):
    shape: Shape
    samples: tuple[Sample, ...]
    weight: float  # about 1 on average

    @property
    def max_kernel_dim(self) -> int:
        return self.samples[0].max_kernel_dim

    @property
    def digest(self) -> str:
        return "+".join(sorted(sample.digest for sample in self.samples))


def sample_of(named: Named) -> Sample:
    digest = (
        hashlib.sha256(named.path.read_bytes()).hexdigest()[:12] if named.path else f"generated@{named.size}"
    )
    return Sample(named.path, named.size, named.max_kernel_dim, named.flops, digest)


def weigh(samples: dict[Shape, list[Sample]]) -> list[Workload]:
    flops = {shape: sum(sample.flops for sample in found) for shape, found in samples.items()}
    recorded = [total for total in flops.values() if total]
    mean = sum(recorded) / len(recorded) if recorded else 0
    workloads = [
        Workload(shape, tuple(found), max(LEAST_WEIGHT, flops[shape] / mean) if flops[shape] else 1)
        for shape, found in samples.items()
    ]
    return sorted(workloads, key=lambda workload: (-workload.weight, -flops[workload.shape], workload.shape))


def gather(everything: Iterable[Named]) -> list[Workload]:
    """The weightiest come first."""
    by_shape: dict[Shape, list[Named]] = defaultdict(list)
    for named in everything:
        by_shape[named.shape].append(named)
    if len(by_shape) > MOST_SHAPES:
        raise TuneError(f"{len(by_shape)} shapes are more than the limit of {MOST_SHAPES}")
    samples = {}
    for shape, found in by_shape.items():
        recorded = [named for named in found if named.path]
        samples[shape] = [sample_of(named) for named in recorded or found]
    return weigh(samples)
