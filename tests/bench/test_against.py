"""--against, and with it what the validation catches."""

import math

from programs import BENCH, FAULTY, MIXED, UNIFORM, ProgramTest

AROUND_THE_FAULT = ["--shapes", "3x4x5@100,7x6x5@100,5x4x3@100", "--against", FAULTY]


class Against(ProgramTest):
    def peer_result(self, fault, status=0):
        """Only the second of three stacks meets the fault."""
        cases = self.cases(*AROUND_THE_FAULT, FAULT=fault, status=status)
        self.assert_all_right(cases, 3)
        self.assertEqual([cases[0]["peer"]["result"], cases[2]["peer"]["result"]], ["ok", "ok"])
        self.assertEqual(cases[1]["ratio"] is None, cases[1]["peer"]["result"] != "ok")
        return cases[1]["peer"]

    def test_wrong_numbers_are_caught(self):
        not_finite = ["nan", "infinity", "nan-padding"]
        for fault in ["drop", "swap", "rounding", "overwrite", "write-padding", *not_finite]:
            with self.subTest(fault):
                shape = ["7x6x5", 2, "--against", FAULTY]  # this form has padding
                [case] = self.cases(*shape, FAULT=fault, SMM_BATCHSIZE="40", status=3)
                self.assertEqual(case["peer"]["result"], "wrong")
        self.assertNotIn("seconds", self.peer_result("drop", status=3))

    def test_nan_is_caught_at_any_tolerance(self):
        for fault, name in [("nan", "double"), ("nan-float", "float")]:
            shape = ["--shapes", f"{name}:7x6x5@40", "--against", FAULTY]
            [case] = self.cases(*shape, FAULT=fault, CHECK="1e300", status=3)
            self.assertRegex(case["peer"]["cause"], "^1 wrong .* is -?nan instead of")

    def test_padding_holds_nan(self):
        [case] = self.cases(1, 40, 7, "--against", FAULTY, FAULT="read-padding", status=3)
        self.assertIn("nan instead of", case["peer"]["cause"])

    def test_peer_that_gives_no_result(self):
        for fault, result, cause in [
            ("decline", "declined", "returned -1"),
            ("positive", "failed", "returned 1"),
            ("exit", "crashed", "exited with status 0"),
            ("crash", "crashed", "signal 9"),
        ]:
            with self.subTest(fault):
                peer = self.peer_result(fault)
                self.assertEqual(peer["result"], result)
                self.assertIn(cause, peer["cause"])

    def test_code_10_and_chatter_are_harmless(self):
        self.assertEqual(self.peer_result("untuned")["result"], "ok")
        self.assertEqual(self.peer_result("chatty")["result"], "ok")

    def test_slow_peer_is_not_repeated_for_long(self):
        peer = self.peer_result("slow")
        self.assertGreaterEqual(peer["seconds"], 0.25)
        self.assertLessEqual(peer["calls"] * peer["rounds"], 2)

    def test_means(self):
        large = self.file("5 5 81 1 1\n5 5 81 1 1 1\n", "large")
        files = [self.file(UNIFORM, "one"), self.file(MIXED, "mixed"), large, self.file(UNIFORM, "two")]
        report = self.report(*[f"--stack={name}" for name in files], "--against", FAULTY)
        ratios = [case["peer"]["seconds"] / case["ours"]["seconds"] for case in report["cases"]]
        self.assertAlmostEqual(report["cases"][1]["ratio"], ratios[1])
        self.assertAlmostEqual(report["geometric_mean"], math.prod(ratios) ** 0.25)
        self.assertAlmostEqual(report["headline_ratio"], math.sqrt(ratios[0] * ratios[3]))

    def test_headline_needs_all_of_its_stacks(self):
        stacks = ["--stack", self.file(UNIFORM, "one"), "--stack", self.file("7 7 7 1 1\n7 7 7 1 1 1", "two")]
        table = self.smm(*stacks, "--against", FAULTY, FAULT="decline").stdout
        self.assertRegex(table, r"\ntwo +double +1 .* ok \| +- +- +- +declined \| +-\n")
        self.assertRegex(table, r"\ngeometric mean: [0-9.]+ \(1 of 2 ")
        self.assertIn("\nheadline ratio: - (1 of 2 ", table)

    def test_transposes(self):
        arguments = ["--shapes", "5x13@50,7x3@50", "--against", FAULTY]
        cases = self.cases(*arguments, program="acc_bench_trans", FAULT="drop", status=3)
        self.assertEqual([case["peer"]["result"] for case in cases], ["ok", "wrong"])

    def test_bare_name_means_the_current_folder(self):
        (self.folder / "my peer.so").symlink_to(FAULTY)
        self.assertEqual(self.cases(1, 10, "--against", "my peer.so")[0]["peer"]["result"], "ok")

    def test_unusable_library(self):
        self.assert_refused("cannot use ./absent.so", "--against", "./absent.so")
        self.assert_refused("has no function c_dbcsr_acc_init", "--against", "libm.so.6")

    def test_cold_start(self):
        cold = self.report("--cold", "--against", FAULTY)["cold"]
        for figures in cold["ours"], cold["peer"]:
            self.assertEqual(figures["result"], "ok")
            self.assertGreater(figures["error"], 0)
            self.assertGreater(figures["total_seconds"], figures["first_calls_worst_seconds"])
            self.assertGreater(figures["later_calls_worst_seconds"], figures["later_calls_median_seconds"])
        self.assertAlmostEqual(cold["ratio"], cold["peer"]["total_seconds"] / cold["ours"]["total_seconds"])

    def test_libxsmm_loop(self):
        loop = BENCH / "libxsmm_loop.so"
        if not loop.exists():
            self.skipTest("built without LIBXSMM")
        cases = self.cases("--shapes", "23x13x5@99,5x5x180@9,float:5x5x5@9", "--against", loop)
        self.assertEqual([case["peer"]["result"] for case in cases], ["ok", "ok", "declined"])
