"""Refits the sparse product's costs on a simulated device, whose true costs are known."""

import random
import unittest
from unittest import mock

from acc_tune import TuneError
from acc_tune.costs import DEAREST, Sample, fit, refit
from acc_tune.squares import Costs, Run

OLD = Costs(120000, 28, 8000, 23, 5, 100)
TRUE = Costs(300000, 90, 30000, 20, 12, 70)


class Simulation:
    """All pairs of superblocks are alike, and take the time that kernels/sparse/methods.h expects."""

    parts = 1

    def __init__(self, slowness=1, noise=0, has_dense=True, slow_dense_size=0):
        self.unit, self.noise, self.chance = 1e-15 * slowness, noise, random.Random(1)
        self.has_dense, self.slow_dense_size, self.most_rows = has_dense, slow_dense_size, 0

    def make(self, pattern, rows):
        self.pattern, self.rows, self.most_rows = pattern, rows, max(rows, self.most_rows)
        return round(rows**2 * pattern.fill)

    def times_of_pair(self, costs):
        size, fill, small = self.pattern
        products, share = 32**3 * fill**2, (1 - small) ** 2
        listed, tests = costs.entry + 2 * size**3 * costs.stack_flop, products * costs.test * bool(small)
        times = {"stacks": tests + products * share * listed}
        if small:
            flops = 2 * (32 * size + 16) * (32 * -(-size // 8) * 8 + 16) * 32 * (size + size % 2)
            times["direct"] = flops * costs.direct_flop + 1e6 * costs.dense_pair
        if self.has_dense and fill >= 0.25:
            times["dense"] = 2 * (32 * size + 16) ** 2 * 32 * size * costs.dense_flop + 1e6 * costs.dense_pair
            times["dense"] += tests + products * (1 - share) * listed
        return times, products * share

    def square(self, costs, time_phases=False):
        (expected, products), pairs = self.times_of_pair(costs), (self.rows // 32) ** 3
        method = min(expected, key=expected.get)
        seconds = pairs * self.times_of_pair(TRUE)[0][method] * self.unit * self.chance.gauss(1, self.noise)
        seconds *= 10 if method == "dense" and self.pattern.size == self.slow_dense_size else 1
        return Run(seconds, seconds, {"stacks": 0, "dense": 0, "direct": 0, method: round(pairs * products)})


def refit_on(device, old=OLD):
    return refit(device, old, mock.Mock())


class Refit(unittest.TestCase):
    def assert_near(self, costs, expected, tolerance):
        for name, cost, wanted in zip(Costs._fields, costs, expected):
            self.assertAlmostEqual(cost / wanted, 1, delta=tolerance, msg=name)

    def test_finds_the_true_costs_and_gains_by_them(self):
        outcome = refit_on(Simulation())
        self.assert_near(outcome.new, TRUE, 0.001)
        self.assertLess(max(outcome.misfit.values()), 0.001)
        self.assertGreater(outcome.gain(), 1.05)
        self.assertTrue(outcome.is_no_slower())

    def test_noise_neither_spoils_the_fit_nor_counts_as_a_loss(self):
        outcome = refit_on(Simulation(noise=0.02), old=TRUE)
        self.assert_near(outcome.new, TRUE, 0.15)
        self.assertEqual(outcome.gain(), 1)
        self.assertTrue(outcome.is_no_slower())

    def test_a_slow_device_gets_small_matrices_and_the_same_ratios(self):
        fast, slow = Simulation(), Simulation(slowness=1e5)
        refit_on(fast)
        costs = refit_on(slow).new
        self.assertLess(3 * slow.most_rows, fast.most_rows)
        self.assert_near(costs, [cost * DEAREST.stack_flop / TRUE.stack_flop for cost in TRUE], 0.001)

    def test_a_loss_on_other_matrices_keeps_the_old_costs(self):
        outcome = refit_on(Simulation(slow_dense_size=9))
        self.assert_near(outcome.new, TRUE, 0.001)
        self.assertFalse(outcome.is_no_slower())

    def test_names_a_method_that_does_not_run(self):
        with self.assertRaisesRegex(TuneError, "the dense method did not take a matrix with blocks of 2"):
            refit_on(Simulation(has_dense=False))

    def test_no_cost_is_negative(self):
        samples = [Sample({"a": 1, "b": 0}, 2), Sample({"a": 1, "b": 1}, 1)]
        costs, error = fit(samples, "ab")
        self.assertEqual(costs["b"], 0)
        self.assertAlmostEqual(costs["a"], 1.2)
        self.assertAlmostEqual(error, 0.4)
