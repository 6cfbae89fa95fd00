"""Runs the unittest cases of a file and prints TAP: tap.py FILE.py [CLASS[.CASE] ...]

The file can import its neighbours, and this module.
"""

import contextlib
import importlib
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any, NoReturn, TextIO


def backend_unavailable(backend: str, reason: str) -> NoReturn:
    """Skips the case, or fails it if REQUIRE_BACKENDS lists the backend."""
    if backend in os.environ.get("REQUIRE_BACKENDS", "").lower():
        raise AssertionError(f"{backend} is required but unavailable: {reason}")
    raise unittest.SkipTest(f"{backend} is unavailable: {reason}")


def require_programs(*programs: str) -> None:
    for program in programs:
        if not shutil.which(program):
            raise unittest.SkipTest(f"{program} is not installed")


def output_of(*command: Any, **options: Any) -> str:
    """The stdout of a command that must succeed. The options are those of subprocess.run."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    if done.returncode:
        raise AssertionError(f"{command} gave {done.returncode}:\n{done.stdout[-4000:]}{done.stderr[-4000:]}")
    return done.stdout


class TapResult(unittest.TestResult):
    def __init__(self, output: TextIO) -> None:
        super().__init__()
        self.output = output
        self.count = 0

    def report(self, status: str, test: unittest.TestCase, directive: str = "", details: str = "") -> None:
        self.count += 1
        comments = [f"# {line}" for line in details.splitlines()]
        name = " ".join(test.id().replace("#", "").split())
        print(*comments, f"{status} {self.count} - {name}{directive}", sep="\n", file=self.output, flush=True)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self.report("ok", test)

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        self.report("ok", test, " # SKIP " + " ".join(reason.split()))

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        super().addError(test, err)
        self.report("not ok", test, details=self.errors[-1][1])

    addFailure = addExpectedFailure = addError

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self.addError(subtest, err)


def main(file: str, *names: str) -> int:
    path = Path(file).resolve()
    sys.path.insert(0, str(path.parent))
    sys.dont_write_bytecode = True
    result = TapResult(sys.stdout)
    with contextlib.redirect_stdout(sys.stderr):
        module = importlib.import_module(path.stem)
        loader = unittest.defaultTestLoader
        suite = loader.loadTestsFromNames(names, module) if names else loader.loadTestsFromModule(module)
        suite.run(result)
    print(f"1..{result.count}" if result.count else f"Bail out! {file} has no cases.")
    return 0 if result.count and result.wasSuccessful() else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
