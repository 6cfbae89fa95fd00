"""DBCSR_ACC_VERBOSE."""

import re
from collections import Counter

from watched import BACKEND, WorkloadTest

ROW = r"(?m)^dbcsr_acc: (.*?) +(\d+) +(\d+) +(\S+) +([\d.]+)% +\S+ +\S+ +(\S+) +(.*)$"
NUMBER = r"~?\d[\d.e+-]*"
OTHERS = {"DBCSR_ACC_CHECK": "1", "DBCSR_ACC_RECORD": "stacks", "DBCSR_ACC_TRACE": "trace.json"}
ORIGIN = "-" if BACKEND == "cpu" else r"heuristic|.*:\d+.*"


def kernel(name):
    return "cpu" if BACKEND == "cpu" else name


def rows_of(errors):
    """The rows of the multiplies and transposes."""
    return [row for row in re.findall(ROW, errors) if not re.search("(total|norms)$", row[0])]


class Backend(WorkloadTest):
    def test_ends_with_a_table(self):
        errors = self.watch("everything", DBCSR_ACC_VERBOSE="1")[1]
        header = "work +calls +entries +flops +share +seconds +GFLOP/s +kernel +parameters"
        self.assertEqual(len(re.findall(header, errors)), 1)
        mixed, uniform, *others = rows_of(errors)
        self.assertEqual(mixed[:3], ("multiply double mixed", "1", "50"))
        self.assertEqual(uniform[:4], ("multiply double 5x5x5", "3", "200", "5e+04"))
        self.assertEqual([mixed[5], uniform[5]], [kernel("smm_double_mixed"), kernel("smm_double_5x5x5")])
        self.assertAlmostEqual(float(uniform[4]), 100 * 5e4 / (5e4 + float(mixed[3])), delta=0.1)
        self.assertRegex(uniform[6], f"^({ORIGIN})$")
        self.assertCountEqual(
            [
                (work, calls, name, remark[:27] if name == "declined" else "")
                for work, calls, *_, name, remark in others
            ],
            [
                ("multiply double 5x5x5", "2", "declined", "stack_size is negative (-1)"),
                ("multiply double 5x5x5", "1", "declined", "c_stream is NULL"),
                ("transpose unknown 2x3", "1", "declined", "unknown type 99: use 1 (flo"),
                ("transpose double 23x23", "1", kernel("transpose_double_23x23"), ""),
            ],
        )
        self.assertNotIn(" runs on ", errors)

    def test_gives_times_and_rates(self):
        errors = self.watch("everything", DBCSR_ACC_VERBOSE="1")[1]
        flops, seconds, rate = re.search(
            r"multiply double 5x5x5 +3 +200 +(\S+) +\S+% +(\S+) +(\S+)", errors
        ).groups()
        self.assertAlmostEqual(float(flops) / float(seconds) / 1e9 / float(rate), 1, delta=0.01)
        for row in [
            rf"total +6 +263 +{NUMBER} +100.0% +{NUMBER} +{NUMBER} ",
            rf"copy d2d +1 +16 +{NUMBER} +{NUMBER}\n",
            rf"wait for device +\d+ +- +{NUMBER} +-\n",
            rf"allocate device +\d+ +{NUMBER} +{NUMBER} +{NUMBER}\n",
            rf"free device +\d+ +- +{NUMBER} +-\n",
            rf"in {NUMBER} s, the \w+ was busy for at most {NUMBER}%",
        ]:
            self.assertRegex(errors, "dbcsr_acc: " + row)

    def test_only_the_first_rank_reports(self):
        self.assertNotIn("multiply", self.watch("one_stack", DBCSR_ACC_VERBOSE="1", PMIX_RANK="7")[1])
        self.assertIn("rank 0: multiply", self.watch("one_stack", DBCSR_ACC_VERBOSE="1", PMIX_RANK="0")[1])

    def test_work_after_the_last_finalize_is_reported_at_exit(self):
        errors = self.watch("goes_on_after_finalize", DBCSR_ACC_VERBOSE="1")[1]
        self.assertEqual([row[:3] for row in rows_of(errors)], [("multiply double 5x5x5", "3", "200")] * 3)

    def test_everything_fits_a_small_thread_stack(self):
        errors = self.watch("small_thread_stack", DBCSR_ACC_VERBOSE="2", **OTHERS)[1]
        self.assertIn("was busy for at most", errors)

    def test_each_cycle_has_a_table_and_its_choices(self):
        errors = self.watch("two_cycles", DBCSR_ACC_VERBOSE="2", PMIX_RANK="7")[1]
        rows = [row[:3] for row in rows_of(errors)]
        self.assertEqual(rows, [("rank 7: multiply double 5x5x5", "3", "200")] * 2)
        choice = rf"multiply double 5x5x5 runs on smm_double_5x5x5 with (\w+=\d+ )+\(({ORIGIN})\)"
        self.assertEqual(len(re.findall(choice, errors)), 0 if BACKEND == "cpu" else 2)

    def test_counts_all_threads_with_everything_on(self):
        errors = self.watch("threads", DBCSR_ACC_VERBOSE="1", **OTHERS)[1]
        totals = Counter()
        for work, calls, entries, *_ in rows_of(errors):
            totals.update({(work, "calls"): int(calls), (work, "entries"): int(entries)})
        uniform, mixed = "multiply double 5x5x5", "multiply double mixed"
        expected = {
            (uniform, "calls"): 52,
            (uniform, "entries"): 1600,
            (mixed, "calls"): 40,
            (mixed, "entries"): 400,
        }
        self.assertEqual(totals, expected)

    def test_is_silent_and_writes_nothing_by_default(self):
        self.assertEqual(self.watch("two_cycles")[1], "")
        self.assertEqual(self.files(), [])
