"""acc_run in the build folder."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import tap

ACC_RUN, LIBRARY = os.environ["TEST_ACC_RUN"], Path(os.environ["TEST_LIBRARY"]).resolve()
SHARED_HOST, STATIC_HOST = os.environ["TEST_SHARED_HOST"], os.environ["TEST_STATIC_HOST"]
OURS, THEIRS = "1\n", "99\n"
NEVER_CALLED = r"\Adbcsr_acc: the program never called this library: .*use_dbcsr_acc\.cmake\n\Z"
SORT = "DBCSR_ACCDRV_STACK_SORT"
FOREIGN = ("LD_PRELOAD", SORT, "OMPI_", "PMI", "PALS_", "SLURM_")
ENV = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)}


def launch(*command: Any, **env: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([ACC_RUN, *command], env={**ENV, **env}, capture_output=True, text=True, timeout=60)


def evaluate(expression: str, *arguments: str, **env: str) -> Any:
    """The value of a Python expression in a launched program."""
    code = f"import json, os, sys; print(json.dumps({expression}))"
    return json.loads(launch(sys.executable, "-c", code, *arguments, **env).stdout)


def temporary_folder(test: unittest.TestCase) -> Path:
    folder = tempfile.TemporaryDirectory()
    test.addCleanup(folder.cleanup)
    return Path(folder.name)


class Passing(unittest.TestCase):
    def test_the_library_replaces_a_shared_backend(self) -> None:
        self.assertEqual(tap.output_of(SHARED_HOST, env=ENV), THEIRS)
        done = launch(SHARED_HOST)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, OURS, ""))

    def test_arguments(self) -> None:
        arguments = ["--help", "--", "", "two words", "$HOME;*", "a\nb"]
        self.assertEqual(evaluate("sys.argv[1:]", *arguments), arguments)
        self.assertEqual(launch("--", SHARED_HOST).stdout, OURS)

    def test_the_exit_status(self) -> None:
        self.assertEqual(launch("sh", "-c", "exit 42").returncode, 42)

    def test_input_and_signals_reach_the_program(self) -> None:
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([ACC_RUN, "cat"], env=ENV, bufsize=0, **pipes) as process:
            assert process.stdin and process.stdout
            process.stdin.write(b"hello\n")
            self.assertEqual(process.stdout.readline(), b"hello\n")
            self.assertEqual(Path(f"/proc/{process.pid}/comm").read_text(), "cat\n")
            process.send_signal(signal.SIGUSR1)
            self.assertEqual(process.wait(60), -signal.SIGUSR1)

    def test_the_sort_is_off_unless_the_user_has_set_it(self) -> None:
        self.assertEqual(evaluate(f"os.environ['{SORT}']"), "0")
        self.assertEqual(evaluate(f"os.environ['{SORT}']", **{SORT: "1"}), "1")

    def test_an_existing_preload_stays_first(self) -> None:
        first, *others = evaluate("os.environ['LD_PRELOAD']", LD_PRELOAD="libm.so.6").split(":")
        self.assertEqual(first, "libm.so.6")
        self.assertIn(LIBRARY.name, [Path(other).name for other in others])

    def test_a_link_to_the_launcher(self) -> None:
        link = temporary_folder(self) / "link"
        link.symlink_to(ACC_RUN)
        self.assertEqual(tap.output_of(link, SHARED_HOST, env=ENV), OURS)


class Refusals(unittest.TestCase):
    def check(self, command: list[str], status: int, message: str) -> None:
        done = launch(*command)
        self.assertEqual((done.returncode, done.stdout), (status, ""))
        self.assertRegex(done.stderr, message)

    def test_usage(self) -> None:
        self.assertIn("Usage: acc_run", tap.output_of(ACC_RUN, "--help"))
        for command in [], ["--"], ["-n", "8", "true"]:
            self.check(command, 125, "Usage: acc_run")

    def test_a_program_that_cannot_be_run(self) -> None:
        self.check(["no-such-program"], 127, r"\A.*cannot run no-such-program: No such file.*\n\Z")
        self.check(["/dev/null"], 126, "cannot run /dev/null: Permission denied")


class NeverCalled(unittest.TestCase):
    def test_a_static_dbcsr_gets_one_line(self) -> None:
        done = launch(STATIC_HOST)
        self.assertEqual((done.returncode, done.stdout), (0, THEIRS))
        self.assertRegex(done.stderr, NEVER_CALLED)

    def test_only_the_first_rank_speaks(self) -> None:
        for variable in "OMPI_COMM_WORLD_RANK", "PMI_RANK", "SLURM_PROCID":
            self.assertRegex(launch(STATIC_HOST, **{variable: "0"}).stderr, NEVER_CALLED)
            self.assertEqual(launch(STATIC_HOST, **{variable: "3"}).stderr, "")

    def test_wrappers_and_their_children_give_one_line_in_all(self) -> None:
        tap.require_programs("bash")
        for wrapper in ["env"], [ACC_RUN], ["bash", "-c", '"$0"; ("$0"; :); :']:
            self.assertRegex(launch(*wrapper, STATIC_HOST).stderr, NEVER_CALLED)

    def test_a_wrapper_is_silent_if_a_child_did_the_work(self) -> None:
        tap.require_programs("bash")
        # Python closes the descriptors of its children.
        in_python = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
        in_bash = ["bash", "-c", '"$0" "$@"; :']
        for wrapper in in_bash, in_python, [*in_bash, ACC_RUN]:
            for ending in [], ["killed"]:
                done = launch(*wrapper, SHARED_HOST, *ending)
                self.assertEqual(done.stdout, OURS)
                self.assertNotIn("dbcsr_acc:", done.stderr)

    def test_a_preload_without_the_launcher_is_silent(self) -> None:
        env = {**ENV, "LD_PRELOAD": LIBRARY.name, "LD_LIBRARY_PATH": str(LIBRARY.parent)}
        self.assertEqual(subprocess.run([STATIC_HOST], env=env, capture_output=True).stderr, b"")

    def test_a_stale_marker_harms_no_file(self) -> None:
        file = temporary_folder(self) / "results"
        file.write_text("energies")
        with file.open("r+") as opened:
            stale = f"/proc/{os.getpid()}/fd/{opened.fileno()}"
            self.assertEqual(launch(SHARED_HOST, ACC_RUN_MARKER=stale).stdout, OURS)
        self.assertEqual(file.read_text(), "energies")

    def test_a_static_program_is_named_and_still_runs(self) -> None:
        tap.require_programs("cc")
        folder = temporary_folder(self)
        command = ["cc", "-static", "-x", "c", "-", "-o", str(folder / "alone")]
        if subprocess.run(command, input=b"int main(void) { return 7; }", capture_output=True).returncode:
            self.skipTest("cc cannot link a static program")
        done = launch("alone", PATH=f"/nowhere::{folder}")
        self.assertEqual(done.returncode, 7)
        self.assertRegex(done.stderr, r"\Adbcsr_acc: alone is statically linked.*\n\Z")
