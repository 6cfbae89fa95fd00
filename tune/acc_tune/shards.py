"""This process's part of the work, when several share it."""

from __future__ import annotations

import re
from typing import NamedTuple

from . import TuneError
from .library import Ranks


class Shard(NamedTuple):
    number: int
    total: int
    slot: int  # picks the device


def own_shard(option: str | None, ranks: Ranks) -> Shard:
    if option is not None:
        match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", option)
        if not match or int(match[1]) >= int(match[2]):
            raise TuneError(f"--shard is '{option}': use i/n, where i counts from 0 to n - 1")
        return Shard(int(match[1]), int(match[2]), int(match[1]))
    if ranks.rank < 0 or ranks.nranks < 1:
        return Shard(0, 1, 0)
    if ranks.rank >= ranks.nranks:
        raise TuneError(f"the launcher calls this rank {ranks.rank} of {ranks.nranks}: give --shard")
    return Shard(ranks.rank, ranks.nranks, ranks.local_rank if ranks.local_rank >= 0 else ranks.rank)
