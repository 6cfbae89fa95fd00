"""This process's part of the work, when several share it."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

from . import TuneError

# Rank, ranks, rank on the node. A batch script has SLURM_PROCID too, but only srun sets the step's size.
LAUNCHERS = [
    ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"),
    ("PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"),
    ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"),
]


class Shard(NamedTuple):
    number: int
    total: int
    slot: int  # picks the device


def parse(text: str, source: str, slot: str | None) -> Shard:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    if not match or int(match[1]) >= int(match[2]):
        raise TuneError(f"{source} is '{text}': use i/n, where i counts from 0 to n - 1")
    return Shard(int(match[1]), int(match[2]), int(slot if slot and slot.isdecimal() else match[1]))


def own_shard(option: str | None) -> Shard:
    if option is not None:
        return parse(option, "--shard", None)
    for rank, size, local in LAUNCHERS:
        if rank in os.environ and size in os.environ:
            slot = os.environ.get(local, os.environ.get("SLURM_LOCALID"))
            return parse(f"{os.environ[rank]}/{os.environ[size]}", f"{rank}/{size}", slot)
    return Shard(0, 1, 0)


def device_of_slot(slot: int, is_gpu: list[bool]) -> int:
    """OpenCL lists CPUs after the GPUs, and a shape tuned there would be missing from the GPU's rows."""
    return slot % (sum(is_gpu) or len(is_gpu))
