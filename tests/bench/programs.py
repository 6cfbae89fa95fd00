"""Runs the programs of bench/ as a user does."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BENCH = Path(os.environ["TEST_BENCH"])
FAULTY = os.environ["TEST_FAULTY"]
HAS_OPENMP = os.environ["TEST_OPENMP"] == "true"
OWN_PREFIXES = ("CHECK", "DEVICE", "NREPEAT", "SMM_", "BATCHSIZE", "PMI", "OMPI_", "MPI_", "PALS_", "SLURM_")

UNIFORM = "5 13 4 1 3\n5 13 4 1 53 66\n5 13 4 21 1 66\n5 13 4 21 53 1\n"
MIXED = "90 4 85 0 3\n2 4 3 1 1 1\n90 3 85 10 20 20\n2 4 85 8000 300 1\n"


def faulty_in_place_of_ours(fault):
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    preload = f"{os.environ.get('LD_PRELOAD', '')} {Path(FAULTY).name}"  # a path may hold blanks
    folders = os.pathsep.join(filter(None, [str(Path(FAULTY).parent), os.environ.get("LD_LIBRARY_PATH")]))
    return {"FAULT": fault, "LD_PRELOAD": preload, "LD_LIBRARY_PATH": folders, "ASAN_OPTIONS": sanitizer}


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def file(self, content, name="input.txt"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def call(self, program, *arguments, status=0, stdin="", **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(OWN_PREFIXES)}
        done = subprocess.run(
            [BENCH / program, *map(str, arguments)],
            cwd=self.folder,
            env={**inherited, **variables},
            input=stdin,
            capture_output=True,
            text=True,
            errors="replace",
        )
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def smm(self, *arguments, **options):
        return self.call("acc_bench_smm", *arguments, **options)

    def report(self, *arguments, program="acc_bench_smm", **options):
        return json.loads(self.call(program, "--json", *arguments, **options).stdout)

    def cases(self, *arguments, **options):
        return self.report(*arguments, **options)["cases"]

    def assert_all_right(self, cases, count):
        self.assertEqual([case["ours"]["result"] for case in cases], ["ok"] * count)

    def assert_refused(self, cause, *arguments, program="acc_bench_smm", **options):
        done = self.call(program, *arguments, status=2, **options)
        self.assertIn(cause, done.stderr)
        self.assertEqual(done.stdout, "")
