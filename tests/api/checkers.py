"""Runs the program in TEST_PROGRAM, the small selection, under checkers of device code."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tap import backend_unavailable

PROGRAM = os.environ["TEST_PROGRAM"]
REPRODUCIBLE_CASES = ("multiplies_in_few_ways", "finalizes")


class Checked(unittest.TestCase):
    def check(self, command, jit_modes, **variables):
        """Runs the command once per mode, and gives all that was printed."""
        output = ""
        for mode in jit_modes:
            environment = {**os.environ, "DBCSR_ACC_JIT": mode, "DBCSR_ACC_CACHE": "off", **variables}
            result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
            if result.returncode or result.stderr or "# SKIP" in result.stdout:
                self.fail(f"with DBCSR_ACC_JIT={mode}:\n{result.stderr[:4000]}{result.stdout[:8000]}")
            output += result.stdout
        return output


class Oclgrind(Checked):
    """Oclgrind exits with 0 whatever it finds. Its log is stderr, which the cases require to stay silent."""

    CASES = (
        "multiplies_uniform_stacks",
        "multiplies_mixed_stacks",
        "multiplies_batches",
        "checks_the_regrouping",
        "transposes",
        "sums_squares",
        "finalizes",
    )

    def test_finds_no_race_or_stray_access(self):
        self.check_cases(self.CASES)

    def test_finds_none_in_the_reproducible_mode(self):
        self.check_cases(REPRODUCIBLE_CASES, DBCSR_ACC_REPRODUCIBLE="1")

    def check_cases(self, cases, **variables):
        command = shutil.which("oclgrind")
        # The library opens the ICD loader itself, so the command's own preloading would not reach it.
        drivers = command and list(Path(command).resolve().parents[1].glob("lib*/**/liboclgrind-rt-icd.so"))
        if not drivers:
            backend_unavailable("oclgrind", "it is not installed")
        with tempfile.TemporaryDirectory() as vendors:
            Path(vendors, "oclgrind.icd").write_text(f"{drivers[0]}\n")
            output = self.check(
                [PROGRAM, *cases],
                ["wait"],
                DBCSR_ACC_BACKEND="opencl",
                OCL_ICD_VENDORS=vendors,
                OCLGRIND_BUILD_OPTIONS="-fno-caret-diagnostics",  # or it counts warnings, despite -w
                OCLGRIND_DATA_RACES="1",
                OCLGRIND_MAX_ERRORS="5",
                **variables,
            )
        self.assertIn("# device: opencl, Oclgrind", output)


class ComputeSanitizer(Checked):
    def check_with(self, tool):
        if not shutil.which("compute-sanitizer"):
            self.skipTest("compute-sanitizer is not installed")
        probe = subprocess.run([PROGRAM, "finalizes"], capture_output=True, text=True, check=False)
        if skipped := re.search("# SKIP (.*)", probe.stdout):
            self.skipTest(skipped[1])
        options = ["--tool", tool, "--error-exitcode", "9", "--report-api-errors", "no", "--print-limit", "5"]
        output = self.check(["compute-sanitizer", *options, PROGRAM], ["wait", "background"])
        command = ["compute-sanitizer", *options, PROGRAM, *REPRODUCIBLE_CASES]
        output += self.check(command, ["wait"], DBCSR_ACC_REPRODUCIBLE="1")
        self.assertEqual(len(re.findall(r"SUMMARY: 0 (errors|hazards)", output)), 3, output[-8000:])

    def test_memcheck(self):
        self.check_with("memcheck")

    def test_racecheck(self):
        self.check_with("racecheck")
