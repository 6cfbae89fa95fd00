"""The options that choose stacks, on the cpu backend."""

import math

from programs import FAULTY, HAS_OPENMP, ProgramTest, faulty_in_place_of_ours


class Quick(ProgramTest):
    def test_shapes_of_all_types(self):
        shapes = "1x1x1@1, float:4x70x9@33;CDOUBLE:3X130x5@17 cfloat:90x2x81@10"
        cases = self.cases("--shapes", shapes)
        self.assert_all_right(cases, 4)
        self.assertEqual([case["type"] for case in cases], ["double", "float", "cdouble", "cfloat"])
        self.assertEqual(cases[2]["flops"], 8 * 3 * 130 * 5 * 17)
        self.assertLess(cases[2]["tolerance"], 1e-13)
        self.assertLess(cases[1]["tolerance"], 1e-5)

    def test_one_long_run_stays_within_tolerance(self):
        for name in ["float", "cdouble"]:
            for operands in [1, 10, 30000]:
                self.assert_all_right(self.cases("4x4x5", 1, operands, operands, "--type", name), 1)

    def test_random_shapes_follow_the_seed(self):
        def shapes(seed):
            cases = self.cases("--random-shapes", 1, "--seed", seed, "--type", "float", CHECK="0")
            self.assertEqual(cases[0]["ours"]["result"], "unchecked")
            return [cases[0][key] for key in "mnk"]

        first = shapes(4)
        self.assertEqual(shapes(4), first)
        self.assertNotEqual(shapes(5), first)
        self.assertLessEqual(set(first), set(range(1, 50)))

    def test_threads(self):
        if not HAS_OPENMP:
            self.assertIn("1 of 3 threads", self.smm(1, 50, "--threads", 3, status=1).stderr)
            return
        self.assertRegex(self.smm(1, 50, "--threads", 3).stdout, r"3 threads(.*\n)+23x23x23@50 .* ok\n")
        self.smm(1, 50, 7, "--threads", 3, **faulty_in_place_of_ours("drop"), status=1)

    def test_one_failure_keeps_the_other_rows(self):
        done = self.smm("--shapes", "7x7x7@9,5x5x5@9", **faulty_in_place_of_ours("drop"), status=1)
        self.assertRegex(done.stdout, r"7x7x7@9 .* - +wrong\n5x5x5@9 .* ok\n")

    def test_set_has_its_own_means(self):
        report = self.report("--set", "DBM", "--shapes", "5x5x5@9", "--against", FAULTY)
        self.assert_all_right(report["cases"], 5)
        self.assertEqual([case["set"] for case in report["cases"]], ["dbm"] * 4 + [None])
        [(name, means)] = report["sets"].items()
        self.assertEqual((name, means["stacks"]), ("dbm", 4))
        cases = report["cases"][:4]
        self.assertAlmostEqual(means["seconds"], math.prod(case["ours"]["seconds"] for case in cases) ** 0.25)
        self.assertAlmostEqual(means["ratio"], math.prod(case["ratio"] for case in cases) ** 0.25)

    def test_unknown_set(self):
        self.assert_refused("unknown set 'water': use cp2k", "--set", "cp2k,water")


class Full(ProgramTest):
    def test_suite(self):
        cases = self.cases("--suite")
        self.assert_all_right(cases, 12)
        others = [case["name"] for case in cases if not case["headline"]]
        self.assertEqual(others, ["kinds6-mixed", "rihfx-5x13x180", "xtb-mixed"])

    def test_sets(self):
        report = self.report("--set", "cp2k,unsorted,sorted")
        self.assert_all_right(report["cases"], 16)
        sets = report["sets"]
        self.assertEqual([sets[name]["stacks"] for name in ["cp2k", "unsorted", "sorted"]], [6, 5, 5])
        for unsorted, twin in zip(report["cases"][6:11], report["cases"][11:]):
            self.assertEqual((unsorted["name"], unsorted["flops"]), ("un" + twin["name"], twin["flops"]))
        expected = sets["unsorted"]["seconds"] / sets["sorted"]["seconds"]
        self.assertAlmostEqual(report["unsorted_over_sorted"], expected)

    def test_synthetic(self):
        self.assert_all_right(self.cases("--synthetic"), 16)

    def test_transposes(self):
        self.assert_all_right(self.cases("--suite", program="acc_bench_trans"), 4)
