"""The Fortran programs, and acc_bench_sparse, which checks products too large for a dense reference."""

import json
import os
import subprocess
import unittest
from typing import Any


def run(variable: str, *arguments: str, **settings: str) -> subprocess.CompletedProcess[str]:
    command = [os.environ[variable], *arguments]
    return subprocess.run(
        command, env={**os.environ, **settings}, capture_output=True, text=True, check=False
    )


class Benchmark(unittest.TestCase):
    def cases(self, options: str) -> Any:
        done = run("TEST_BENCHMARK", "--json", "--repeat", "1", *options.split())
        self.assertEqual(done.returncode, 0, done.stderr)
        cases = json.loads(done.stdout)["cases"]
        self.assertTrue(all(case["right"] for case in cases))
        return cases

    def test_the_suite_has_seven_matrices(self) -> None:
        self.assertEqual(len(self.cases("--suite --rows 12")), 7)

    def test_a_full_matrix_has_all_products_in_bounded_memory(self) -> None:
        (case,) = self.cases("--sizes 1,2 --rows 200 --occupation 1")
        self.assertEqual((case["products"], case["flops"]), (200**3, 2 * 300**3))
        self.assertLess(case["workspace_bytes"], 4 * case["products"])

    def test_scattered_blocks_take_several_portions(self) -> None:
        (case,) = self.cases("--sizes 1 --rows 10000 --occupation 0.00075")
        self.assertGreater(case["products"], 2**19)

    def test_a_long_band_filtered_and_retained(self) -> None:
        band = "--sizes 1,2 --rows 20000 --band 3 --occupation 0.7 --type cfloat"
        whole, filtered, retained = (
            self.cases(f"{band} {more}")[0] for more in ("", "--filter 1e-4", "--retain")
        )
        for case in filtered, retained:
            self.assertTrue(0 < case["products"] < whole["products"])
            self.assertTrue(0 < case["blocks"] < whole["blocks"])

    def test_a_wrong_result_is_found(self) -> None:
        for options in "--rows 8", "--rows 8 --filter 1e-6 --decay 1":
            done = run("TEST_BENCHMARK", *options.split(), LD_PRELOAD=os.environ["TEST_SPOILER"])
            self.assertEqual(done.returncode, 1, done.stderr)
            self.assertIn("WRONG", done.stdout)

    def test_bad_options_are_refused(self) -> None:
        for arguments, cause in [
            (["--occupation", "2"], "--occupation is '2'"),
            (["--sizes", "5,,13"], "a size is ''"),
            (["water"], "no matrix is called 'water'"),
            (["--rows", "1000000"], "would have more than"),
        ]:
            done = run("TEST_BENCHMARK", *arguments)
            self.assertEqual(done.returncode, 2)
            self.assertIn(cause, done.stderr)


@unittest.skipUnless("TEST_MODULE" in os.environ, "there is no Fortran compiler")
class Fortran(unittest.TestCase):
    def test_the_module(self) -> None:
        done = run("TEST_MODULE")
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_the_example(self) -> None:
        done = run("TEST_EXAMPLE")
        self.assertIn("P matches the dense result", done.stdout, done.stderr)
