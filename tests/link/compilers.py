"""The libraries of this build, with the flags that are installed, in hosts that other compilers made."""

import json
import os
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

import tap

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
BUILD = Path(os.environ["TEST_BUILD"])
SHARED = [f"-L{BUILD}/src", "-ldbcsr_acc", f"-Wl,-rpath,{BUILD}/src"]
ARCHIVE = [f"{BUILD}/src/libdbcsr_acc.a", *os.environ["TEST_STATIC_LIBS"].split()]


class Hosts:
    compiler: str

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.host = Path(folder.name) / "host"

    def require(self, *flags: str) -> None:
        """Skips unless the compiler can link a program with these flags by itself."""
        tap.require_programs(self.compiler)
        command = [self.compiler, "-fopenmp", *flags, "-x", "c", "-", "-o", self.host]
        if subprocess.run(command, input=b"int main(void) {}", capture_output=True).returncode:
            self.skipTest(f"{self.compiler} cannot link with -fopenmp {' '.join(flags)}")

    def check(self, *flags: str) -> None:
        source = HERE / "openmp_host.c"
        tap.output_of(self.compiler, "-O1", "-fopenmp", f"-I{ROOT}/include", source, *flags, "-o", self.host)
        output = tap.output_of(self.host, env={**os.environ, "OMP_NUM_THREADS": "3"})
        self.assertEqual(output, "0 wrong sums, subnormal numbers are kept\n")

    def test_shared_library(self) -> None:
        self.require()
        self.check(*SHARED)

    def test_archive(self) -> None:
        self.require()
        self.check(*ARCHIVE)


class Gcc(Hosts, unittest.TestCase):
    compiler = "gcc"

    def test_static_program(self) -> None:
        if any(flag.endswith("libxsmm.so") for flag in ARCHIVE):
            self.skipTest("this LIBXSMM is a shared library")
        self.require("-static")
        self.check("-static", *ARCHIVE)


class Clang(Hosts, unittest.TestCase):
    compiler = "clang"

    def test_archive_with_lld(self) -> None:
        self.require("-fuse-ld=lld")
        self.check("-fuse-ld=lld", *ARCHIVE)


class Flags(unittest.TestCase):
    def test_every_installed_target_gets_ieee_arithmetic(self) -> None:
        """A target that uses none of libm, libdl and threads would be left to the site's fast math."""
        wanted = set(os.environ["TEST_IEEE_ARGS"].split())
        checked, lacking = [], []
        for entry in json.loads((BUILD / "compile_commands.json").read_text()):
            if Path(entry["output"]).parts[0] not in ("tests", "examples", "fortran"):
                checked.append(entry["output"])
                if not wanted <= set(shlex.split(entry["command"])):
                    lacking.append(entry["output"])
        self.assertTrue(wanted and checked)
        self.assertEqual(lacking, [])
