"""The arguments, environment and output of DBCSR's own benchmarks."""

import re

from programs import ProgramTest, faulty_in_place_of_ours

TIME = r"[0-9.]+ ms [0-9.]+"


class Multiply(ProgramTest):
    def in_effect(self, *arguments, **variables):
        return self.smm(*arguments, **variables).stdout.splitlines()[1].split("acc_bench_smm ")[-1]

    def test_lines(self):
        self.assertRegex(
            self.smm(2, 320, 5, 6, 7).stdout,
            rf"""\AActivated device0 \(ndevices=1\)
.*acc_bench_smm 2 320 5 6 7 20 200 200
typename \(id=3\): double
copy-in \(\d+ MB\): {TIME} GB/s
transpose: {TIME} GFLOPS/s
device: {TIME} GFLOPS/s
host: {TIME} GFLOPS/s
diff.cur: \S+ \(\S+ != \S+\)
\Z""",
        )

    def test_rate_is_flops_over_time(self):
        for name, flops in [("double", 2), ("cfloat", 8)]:
            output = self.smm("--type", name, 1, 5000, 13).stdout
            milliseconds, rate = map(float, re.search(r"device: (\S+) ms (\S+)", output).groups())
            self.assertAlmostEqual(rate, flops * 13**3 * 5000 / milliseconds / 1e6, delta=0.06 + rate / 100)

    def test_forms_and_defaults(self):
        for arguments, expected in [
            ("", "3 30000 23 23 23 1875 18750 18750"),
            ("0 0 4", "3 30000 4 4 4 1875 18750 18750"),
            ("1 10 4 5", "1 10 4 5 4 1 10 10"),
            ("1 64 4x5x6 8", "1 64 4 5 6 8 80 80"),
            ("1 5 4 0 6 9 2 3", "1 5 4 4 6 5 2 3"),
            ("2X3x4 7 0 9", "3 30000 2 3 4 7 70 9"),
            ("1 20 81x5x100", "1 20 81 5 100 1 10 10"),
        ]:
            with self.subTest(arguments):
                self.assertEqual(self.in_effect(*arguments.split()), expected)

    def test_memory_budget(self):
        _, size, _, _, _, *blocks = map(int, self.in_effect(1, "2M", 8).split())
        self.assertAlmostEqual(12 * size + 512 * sum(blocks), 2**21 - 5500, delta=5500)
        self.assertEqual(self.in_effect(1, "2048k", 8), self.in_effect(1, "2m", 8))

    def test_random_size(self):
        sizes = {int(self.in_effect(1, -1000, 2, "--seed", seed).split()[1]) for seed in range(4)}
        self.assertLessEqual(sizes, set(range(100, 1001, 100)))
        self.assertGreater(len(sizes), 1)

    def test_batchsize_overrides_the_arguments(self):
        for name in ["SMM_BATCHSIZE", "BATCHSIZE_SMM"]:
            self.assertEqual(self.in_effect(2, 50, 4, **{name: "160"}), "2 160 4 4 4 10 100 100")
            self.assertEqual(self.in_effect(2, 50, 4, **{name: "160,9"}), "9 160 4 4 4 10 100 100")

    def test_least_rates(self):
        for name in ["CHECK_DEV", "CHECK_H2D", "CHECK_HST"]:
            with self.subTest(name):
                self.smm(1, 50, 4, **{name: "1e-12"})
                done = self.smm(1, 50, 4, status=1, **{name: "1e9"})
                self.assertRegex(done.stderr, rf"4x4x4@50: too slow: .* {name}")
                self.assertIn("device:", done.stdout)
                self.assert_refused(f"{name} is 'nan'", **{name: "nan"})

    def test_uploads_are_repeated(self):
        def uploads(repeats):
            variables = faulty_in_place_of_ours("count-uploads")
            return self.smm(1, 50, 4, NREPEAT_H2D=repeats, **variables).stderr.count("upload")

        self.assertEqual(uploads("3"), 3 * uploads("1"))

    def test_check_variable(self):
        lines = self.smm(0, 50, 4, CHECK="0").stdout.splitlines()
        self.assertIn(" 66 50 ", lines[1])
        self.assertTrue(lines[-1].startswith("device:"))
        self.smm(1, 50, 7, CHECK="1", **faulty_in_place_of_ours("rounding"))
        self.smm(1, 50, 7, CHECK="1", **faulty_in_place_of_ours("drop"), status=1)

    def test_rank_comes_before_device(self):
        self.assert_refused("DEVICE is 1, outside 0 to 0", 1, 10, DEVICE="1")
        for rank in ["PMI_RANK", "OMPI_COMM_WORLD_LOCAL_RANK"]:
            self.assertIn("device0", self.smm(1, 10, DEVICE="1", **{rank: "5"}).stdout)

    def test_only_one_of_several_ranks_passes_over_device(self):
        self.assert_refused("DEVICE is 1", 1, 10, DEVICE="1", SLURM_PROCID="0", SLURM_LOCALID="0")
        self.assertIn("device0", self.smm(1, 10, DEVICE="1", PMI_RANK="0", PMI_SIZE="2").stdout)

    def test_file_of_runs(self):
        name = self.file("\ufeff# two runs\r\n1 40 3 4 5\r\n\r\n2;30;6x6x6;;  # the second\r\n")
        output = self.smm(name).stdout
        self.assertEqual(re.findall(r"smm (.*)", output), ["1 40 3 4 5 2 20 20", "2 30 6 6 6 1 10 10"])
        errors = re.findall(r"diff.cur: (\S+)", output)
        self.assertTrue(output.endswith(f"diff.max: {max(errors, key=float)}\n"))
        self.assertEqual(output.count("Activated"), 1)

    def test_wrong_result_fails_and_has_no_speed(self):
        done = self.smm(1, 50, 7, **faulty_in_place_of_ours("swap"), status=1)
        self.assertIn("2 wrong numbers", done.stderr)
        self.assertNotIn("device:", done.stdout)

    def test_declined_stack_fails(self):
        self.assertIn("declined", self.smm(1, 50, 7, **faulty_in_place_of_ours("decline"), status=1).stderr)

    def test_bad_arguments(self):
        for arguments, cause in [
            ("1 10 5 5 five", "K is 'five'"),
            ("1 10 -5", "M is -5"),
            ("1 10 32769", "outside 0 to 32768"),
            ("1 16777217", "the stack size is 16777217"),
            ("1 1k 80", "too small"),
            ("1 10 5x5x5x5", "K is '5x5'"),
            ("1 10 5 5 5 1 1 1 1", "one argument too many"),
            ("1000x1000x1000", "offsets end at"),
            ("missing.txt", "No such file"),
            ("--type half", "float, double, cfloat or cdouble"),
            ("--shapes 5x5", "MxNxK"),
            ("--shapes 5x5x5@0", "the count after @"),
            ("--suite 5", "does not go with"),
            ("--cold --suite", "separately"),
            ("--threads 0", "--threads is 0"),
            ("--fast", "--help"),
        ]:
            with self.subTest(arguments):
                self.assert_refused(cause, *arguments.split())
        self.assert_refused("CHECK is 'yes'", CHECK="yes")
        self.assert_refused("SMM_BATCHSIZE", SMM_BATCHSIZE="many")
        self.assert_refused("DBCSR_ACC_BACKEND", DBCSR_ACC_BACKEND="abacus")
        self.assert_refused("bytes, but", "--threads", 256, "--shapes", "cdouble:32768x32768x1@1")


class Transpose(ProgramTest):
    def test_lines(self):
        self.assertRegex(
            self.call("acc_bench_trans", 2, 100, "5x90", 3).stdout,
            rf"""\AActivated device0 \(ndevices=1\)
.*acc_bench_trans 2 100 5 90 3
typename \(id=3\): double
copy-in \(\d+ MB\): {TIME} GB/s
device: {TIME} GB/s
host: {TIME} GB/s
errors: 0
\Z""",
        )

    def test_errors_are_counted(self):
        # Transposing a 7 x 7 block moves 42 elements.
        for fault, errors in [("drop", 42), ("no-offset", 6 * 42)]:
            done = self.call("acc_bench_trans", 1, 20, 7, 7, 3, **faulty_in_place_of_ours(fault), status=1)
            self.assertIn(f"errors: {errors}\n", done.stdout)


class Help(ProgramTest):
    def test_help(self):
        for program in ["acc_bench_smm", "acc_bench_trans", "acc_info"]:
            self.assertIn(f"Usage: {program}", self.call(program, "--help").stdout)
