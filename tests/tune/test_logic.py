"""The parts of acc_tune that need no device."""

import itertools
import lzma
import math
import os
import random
import unittest
from pathlib import Path
from unittest import mock

from acc_tune import TuneError
from acc_tune.library import Shape
from acc_tune.search import Search, pick_winner
from acc_tune.shards import device_of_slot, own_shard
from acc_tune.stacks import generate
from acc_tune.workloads import Sample, gather, weigh
from replay import replay

STACKS = Path(__file__).parents[2] / "bench/stacks"


def landscape(seed):
    """A valley that runs across the axes, with a cliff, holes and noise."""
    chance = random.Random(seed)
    floor = [chance.randrange(5) for _ in range(5)]
    seconds = {}
    for point in itertools.product(range(5), repeat=5):
        offsets = [value - best for value, best in zip(point, floor)]
        loss = 0.03 * sum(map(abs, offsets)) + 0.03 * abs(offsets[0] + offsets[1]) + (offsets[2] > 1)
        if chance.random() < 0.7:
            seconds[point] = math.exp(loss + chance.gauss(0, 0.003))
    return seconds


class Searching(unittest.TestCase):
    def test_finds_the_best_in_a_twentieth_of_the_space(self):
        for seed in range(6):
            seconds = landscape(seed)
            start = sorted(seconds, key=seconds.get)[len(seconds) // 2]
            self.assertLess(replay(seconds, start, len(seconds) // 20) / min(seconds.values()), 1.03, seed)

    def test_proposes_the_starts_and_then_every_candidate_once(self):
        candidates = list(itertools.product(range(4), repeat=3))
        search = Search(candidates, [(9, 9, 9), (1, 1, 1)])
        search.suggest((0, 3, 70))
        order = []
        for point in iter(search.propose, None):
            order.append(point)
            if sum(point) % 3:  # the others fail
                search.record(point, sum(point))
        self.assertEqual(order[:2], [(9, 9, 9), (1, 1, 1)])
        self.assertEqual(order[2][:2], (0, 3))
        self.assertCountEqual(order, [(9, 9, 9), *candidates])

    def test_only_a_gain_beyond_noise_wins(self):
        def winner(in_use="heuristic", **rounds):
            return pick_winner({"heuristic": [100] * 15, **rounds}, "heuristic", in_use)

        self.assertEqual(winner(slight=[99.5] * 15), "heuristic")
        self.assertEqual(winner(erratic=[80, 80, 101] * 5), "heuristic")
        self.assertEqual(winner(erratic=[80, 80, 101] * 5, steady=[97] * 14 + [150]), "steady")
        self.assertEqual(winner("row", row=[90] * 15, slight=[89.5] * 15), "row")
        self.assertEqual(winner("row", row=[90] * 15, clear=[85] * 15), "clear")
        self.assertEqual(winner("row", row=[110] * 15), "heuristic")
        self.assertEqual(pick_winner({"a": [2], "b": [1]}, "failed", "failed"), "b")


def traits(entries):
    """The length of a run, the distinct blocks of A, B and C, and those among 256 neighbours."""
    runs = sum(1 for _ in itertools.groupby(entry[2] for entry in entries))
    operands = list(zip(*entries))
    nearby = [sum(len(set(blocks[i : i + 256])) for i in range(0, len(blocks), 256)) for blocks in operands]
    return [
        len(entries) / runs,
        *(len(set(blocks)) for blocks in operands),
        *(n / len(entries) for n in nearby),
    ]


class Stacks(unittest.TestCase):
    def assert_like(self, size, *names):
        recorded = []
        for name in names:
            lines = lzma.decompress((STACKS / f"{name}.txt.xz").read_bytes()).splitlines()[1:]
            recorded.append(traits([line.split()[3:] for line in lines]))
        entries = generate(Shape("double", size, size, size), 30000)
        for ours, theirs in zip(
            traits(list(zip(entries[3::7], entries[4::7], entries[5::7]))), zip(*recorded)
        ):
            self.assertTrue(0.8 * min(theirs) <= ours <= 1.25 * max(theirs), f"{ours} is unlike {theirs}")
        for operand in 3, 4, 5:
            starts = sorted(set(entries[operand::7]))
            self.assertGreaterEqual(min(b - a for a, b in zip(starts, starts[1:])), size * size)

    def test_large_blocks_are_sorted_like_recorded_ones(self):
        self.assert_like(13, "amorph-13x13x13", "tio2-26x26x26", "water-23x23x23")

    def test_small_blocks_are_binned_like_recorded_ones(self):
        self.assert_like(12, "amorph-5x5x5", "md-9x9x9", "xtb-2x4x2")


class Workloads(unittest.TestCase):
    def shapes(self, *arguments):
        return [workload.shape[1:] for workload in gather(None, arguments, "double", None)]

    def test_sizes_groups_and_shapes(self):
        self.assertEqual(self.shapes("5", "13"), list(itertools.product((5, 13), repeat=3)))
        self.assertEqual(len(self.shapes("4,5,13", "13,26", "23", "23X23x23", "1x2x3")), 27 + 7 + 1 + 1)

    def test_limits(self):
        for arguments, cause in (["0"], "from 1 to"), (["5x5"], "not a block size"), (range(1, 999), "limit"):
            with self.assertRaisesRegex(TuneError, cause):
                self.shapes(*map(str, arguments))

    def test_time_goes_where_the_flops_are(self):
        flops = {1: 1e3, 2: 1e12, 3: 3e12, 4: 0}
        samples = {Shape("double", m, 1, 1): [Sample(None, 1, 80, total, "")] for m, total in flops.items()}
        weights = [(workload.shape.m, round(workload.weight, 2)) for workload in weigh(samples)]
        self.assertEqual(weights, [(3, 2.25), (4, 1), (2, 0.75), (1, 0.1)])


class Shards(unittest.TestCase):
    def shard(self, option=None, **variables):
        with mock.patch.dict(os.environ, variables, clear=True):
            return tuple(own_shard(option))

    def test_follows_the_launcher(self):
        open_mpi = {
            f"OMPI_COMM_WORLD_{name}": value for name, value in zip(("RANK", "SIZE", "LOCAL_RANK"), "581")
        }
        self.assertEqual(self.shard(**open_mpi), (5, 8, 1))
        self.assertEqual(self.shard("0/1", **open_mpi), (0, 1, 0))
        self.assertEqual(self.shard(PMI_RANK="2", PMI_SIZE="3"), (2, 3, 2))
        self.assertEqual(self.shard(SLURM_PROCID="6", SLURM_STEP_NUM_TASKS="8", SLURM_LOCALID="2"), (6, 8, 2))

    def test_takes_no_cpu_beside_gpus(self):
        for is_gpu, devices in ([True, True, False], [0, 1, 0, 1]), ([False] * 3, [0, 1, 2, 0]):
            self.assertEqual([device_of_slot(slot, is_gpu) for slot in range(4)], devices)

    def test_a_batch_script_is_one_process(self):
        self.assertEqual(self.shard(SLURM_PROCID="0", SLURM_NTASKS="8", SLURM_LOCALID="0"), (0, 1, 0))

    def test_counts_from_zero(self):
        with self.assertRaisesRegex(TuneError, "from 0 to n - 1"):
            self.shard("2/2")
