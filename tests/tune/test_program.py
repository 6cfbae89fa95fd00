"""Runs acc_tune as a user does."""

import ast
import csv
import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
import zipfile
from pathlib import Path

from tap import backend_unavailable

BUILD, BACKEND = Path(os.environ["TEST_BUILD"]), os.environ["DBCSR_ACC_BACKEND"]
TUNE, BENCH = BUILD / "tune/acc_tune", BUILD / "bench/acc_bench_smm"
RELEASED = Path(__file__).parents[1] / "formats/released"
RANKS = ("OMPI_", "PMI", "PALS_", "SLURM_")
FOREIGN = "# by hand\r\nDevice;Arch;Backend;Type;M;N;K;Remark\r\nZ, 1;gfx942;hip;float;9;9;9;keep me\r\n"
COSTS = "entry", "stack_flop", "test", "dense_flop", "dense_pair", "direct_flop"


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


class ProgramTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        (self.folder / "tmp").mkdir()

    def start(self, *command, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(RANKS)}
        own = {"XDG_DATA_HOME": str(self.folder), "TMPDIR": str(self.folder / "tmp"), **variables}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        process = subprocess.Popen(command, cwd=self.folder, env={**inherited, **own}, **pipes)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, status=0):
        output = process.communicate()[0]
        if "backend is unavailable" in output:
            backend_unavailable(BACKEND, output)
        self.assertEqual(process.returncode, status, output)
        return output

    def call(self, *command, status=0, **variables):
        return self.finish(self.start(*command, **variables), status)

    def rows(self, path):
        lines = (self.folder / path).read_text().splitlines()
        table = csv.DictReader(line for line in lines if not line.startswith("#"))
        version = 3 if "entry" in table.fieldnames else 2 if "stack" in table.fieldnames else 1
        self.assertEqual(lines[0], f"# dbcsr_acc params version={version}")
        return list(table)

    def events(self, kind, log="trials"):
        lines = (self.folder / log).read_text().splitlines() if (self.folder / log).exists() else []
        return [
            record
            for record in (json.loads(line) for line in lines if line[-1:] == "}")
            if record["event"] == kind
        ]

    def wait_until(self, condition, process=None):
        patience = time.monotonic() + 200
        while not condition():
            if process and process.poll() is not None:
                self.fail(f"it ended too early: {self.finish(process)}")
            self.assertLess(time.monotonic(), patience)
            time.sleep(0.005)

    def wait_for_trials(self, count, process):
        self.wait_until(lambda: len(self.events("trial")) >= count, process)


class Backend(ProgramTest):
    def test_record_tune_interrupt_resume_load(self):
        benchmark = BENCH, "1", "30000", "3", "2", "5"
        self.call(*benchmark, DBCSR_ACC_RECORD="recorded")
        command = TUNE, "recorded", "--trials", "7", "--jobs", "1", "--log", "trials"
        for stop, status in (signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL):
            before = len(self.events("trial"))
            process = self.start(*command)
            self.wait_for_trials(before + 1, process)
            helpers = children(process.pid)
            process.send_signal(stop)
            self.finish(process, status)
            self.wait_until(lambda pids=helpers: not any(map(is_running, pids)))
            self.assertEqual(list((self.folder / "tmp").iterdir()), [])
        with (self.folder / "trials").open("a") as log:
            log.write('{"version": 1, "eve')
        self.assertEqual(self.events("result"), [])

        self.assertRegex(self.call(*command), r"heuristic.*tuned.*\ndouble 3x2x5 ")
        tried = [str(trial["params"]) for trial in self.events("trial")]
        self.assertEqual((len(tried), len(set(tried))), (7, 7))
        (result,), (table,) = self.events("result"), (self.folder / "dbcsr_acc/params").iterdir()
        (row,) = self.rows(table)
        self.assertEqual({name: int(row[name]) for name in result["params"]}, result["params"])
        self.assertEqual((row["backend"], row["entries"]), (BACKEND, "30000"))
        self.assertGreaterEqual(float(row["gflops"]), float(row["heuristic_gflops"]))

        self.assertIn(f"{table}:3\n", self.call(*benchmark, DBCSR_ACC_VERBOSE="1"))
        self.assertNotIn(table.name, self.call(*benchmark, DBCSR_ACC_VERBOSE="1", DBCSR_ACC_PARAMS="off"))
        table.unlink()
        self.assertIn("\n0 trials", self.call(*command))
        self.assertEqual(self.rows(table), [row])

    def test_shards_add_to_one_table_and_keep_its_rows(self):
        (self.folder / "t:1.csv").write_text(FOREIGN)
        command = TUNE, "3x2x5", "2x2x2", "--trials", "1", "--output", "t:1.csv"
        shards = [self.start(*command, "--shard", "0/2"), self.start(*command, PMI_RANK="1", PMI_SIZE="2")]
        outputs = [self.finish(shard) for shard in shards]
        self.assertEqual(
            [("2x2x2" in text, "3x2x5" in text) for text in outputs], [(True, False), (False, True)]
        )
        rows = [(row["m"], row["remark"]) for row in self.rows("t:1.csv")]
        self.assertEqual(rows, [("2", ""), ("3", ""), ("9", "keep me")])
        self.assertIn("\n# by hand\n", (self.folder / "t:1.csv").read_text())
        self.assertEqual(len(self.events("result", "t:1.csv.log")), 2)

    def test_adds_to_the_table_and_the_log_of_each_release(self):
        for release in RELEASED / "0.1.0", RELEASED / "0.2.0":
            for name in "pocl.csv", "pocl.csv.log":
                shutil.copyfile(release / name, self.folder / name)
            rows, log = self.rows("pocl.csv"), (self.folder / "pocl.csv.log").read_text()
            self.call(TUNE, "2x2x2", "--trials", "1", "--output", "pocl.csv")
            kept = [{name: row[name] for name in rows[0]} for row in self.rows("pocl.csv") if row["m"] != "2"]
            self.assertEqual(kept, rows)
            self.assertTrue((self.folder / "pocl.csv.log").read_text().startswith(log + "{"))

    def test_a_budget_ends_the_search_and_the_plot_shows_it(self):
        if not importlib.util.find_spec("matplotlib"):
            self.skipTest("matplotlib is not installed")
        command = TUNE, "3x2x5", "2x2x2", "--budget", "0.001", "--jobs", "1", "--plot", "p.svg"
        self.assertIn("1 shapes to go", self.call(*command))
        self.assertIn("1 of 2 shapes are done", self.call(*command))
        for label in "double 3x2x5", "double 2x2x2", "heuristic", "tuned":
            self.assertIn(label, (self.folder / "p.svg").read_text())

    def test_says_what_it_leaves_out(self):
        (self.folder / "empty.stack").write_text("5 5 5 1 0\n")
        output = self.call(TUNE, ".", status=2)
        self.assertRegex(output, "empty.stack is left out: the stack needs 1 to .*\n.*no shape was tuned")

    def test_the_next_run_uses_the_rows_for_an_output_at_any_length(self):
        (self.folder / "job.out").write_text(" flops 3 x 2 x 5 6000 0.0%\n average stack size 0.0 0.0 20.0\n")
        self.call(TUNE, "job.out", "--trials", "2", "--output", "t.csv")
        rows = self.rows("t.csv")
        self.assertEqual([row["stack"] for row in rows], ["long", "short"])
        self.assertEqual(rows[1]["entries"], "20")
        for size, line in ("30000", 3), ("50", 4):
            output = self.call(BENCH, "1", size, "3x2x5", DBCSR_ACC_VERBOSE="1", DBCSR_ACC_PARAMS="t.csv")
            self.assertIn(f"t.csv:{line}\n", output)

    def test_tunes_the_mixed_kernel_for_an_output_with_mixed_stacks(self):
        rows = " flops inhomo. stacks 5400 100.0%\n flops total 5400 100.0%\n"
        (self.folder / "job.out").write_text("DBCSR STATISTICS\n" + rows)
        output = self.call(TUNE, "job.out", "--trials", "1", "--output", "t.csv")
        self.assertIn("100% of the flops are in mixed stacks", output)
        self.assertEqual([row["kernel"] for row in self.rows("t.csv")], ["mixed"])

    def test_tunes_mixed_stacks_and_large_blocks(self):
        (self.folder / "mixed.stack").write_text("5 5 5 0 2\n2 3 4 1 1 1\n5 5 5 9 13 7\n")
        (self.folder / "large.stack").write_text("2 2 9000 1 1\n2 2 9000 1 1 1\n")
        self.call(TUNE, ".", "--trials", "1", "--output", "t.csv")
        self.assertEqual(
            [(row["kernel"], row["m"]) for row in self.rows("t.csv")], [("large", ""), ("mixed", "")]
        )
        stacks = "--stack", "large.stack", "--stack", "mixed.stack"
        output = self.call(BENCH, *stacks, DBCSR_ACC_VERBOSE="1", DBCSR_ACC_PARAMS="t.csv")
        self.assertIn("t.csv:3\n", output)
        self.assertIn("t.csv:4\n", output)

    def refit(self, cost, new_seconds, *options, **variables):
        """With a made-up outcome, since a real one depends on timing."""
        script = f"""
import runpy, sys
sys.path.insert(0, sys.argv.pop(1))
from acc_tune import costs, squares
runs = squares.Run(1, 0, dict(stacks=1)), squares.Run({new_seconds}, 0, dict(dense=1))
tried = [costs.Comparison(squares.Pattern(5, 1), 32, *runs)]
costs.refit = lambda _, old, progress: costs.Outcome(old, squares.Costs(*[{cost}] * 6), dict(), tried)
runpy.run_path(sys.path[0], run_name="__main__")"""
        return self.call(sys.executable, "-c", script, TUNE, "--sparse", *options, **variables)

    def test_stores_costs_unless_they_are_slower(self):
        (self.folder / "t.csv").write_text(FOREIGN)
        self.assertIn("stored in", self.refit(11, 0.5, "-o", "t.csv"))
        self.assertRegex(self.refit(22, 0.5, "-o", "t.csv"), r"entry +11 +22\n")
        self.assertIn("the old ones stay", self.refit(33, 2, "-o", "t.csv"))
        rows = [(row["kernel"], row["direct_flop"], row["remark"]) for row in self.rows("t.csv")]
        self.assertEqual(rows, [("sparse", "22", ""), ("shaped", "", "keep me")])
        self.assertRegex(self.refit(44, 0.5, DBCSR_ACC_PARAMS="t.csv"), r"entry +22 +44\n")
        self.assertRegex(self.refit(55, 2, "-o", "other.csv"), r"entry +44 +55\n")  # from the user's folder

    def test_leaves_other_files_alone(self):
        broken = FOREIGN.replace("9;9;9", "9;x;9")
        (self.folder / "t.csv").write_bytes(broken.encode())
        self.assertIn("t.csv:3: n is 'x'", self.call(TUNE, "5", "--output", "t.csv", status=2))
        self.assertIn("not a log", self.call(TUNE, "5", "--log", "t.csv", status=2))
        self.assertEqual((self.folder / "t.csv").read_bytes(), broken.encode())


class Refit(ProgramTest):
    def test_times_each_method_and_reports(self):
        output = self.call(TUNE, "--sparse", "-o", "t.csv")
        self.assertRegex(output, r"for stacks, .* for dense, .* for direct(.|\n)*mean of the gain")
        new = [re.search(rf"^{name} +\d+ +(\d+)$", output, re.MULTILINE)[1] for name in COSTS]
        stored = [[row[name] for name in COSTS] for row in self.rows("t.csv")]
        self.assertEqual(stored, [] if "the old ones stay" in output else [new])


class Faults(ProgramTest):
    def disturb(self, how, cause, *options):
        process = self.start(TUNE, "3x2x5", "--trials", "6", "--jobs", "1", "--log", "trials", *options)
        self.wait_for_trials(1, process)
        for child in children(process.pid):
            if b"--serve" in Path(f"/proc/{child}/cmdline").read_bytes():
                os.kill(child, how)
        self.finish(process)
        errors = [trial["error"] for trial in self.events("trial") if "error" in trial]
        self.assertEqual(len(errors), 2, errors)  # the compiler's trial and the measurer's
        self.assertTrue(all(cause in error for error in errors), errors)
        self.assertEqual([(each["trials"], each["failures"]) for each in self.events("result")], [(6, 2)])

    def test_a_crash_costs_one_trial(self):
        self.disturb(signal.SIGKILL, "crashed (Killed)")

    def test_a_wrong_kernel_is_never_timed(self):
        if "(no GPU" not in self.call(BUILD / "bench/acc_info").split("opencl:")[1].split("\n")[1]:
            self.skipTest("the kernel is broken through a setting of PoCL, and device 0 is not PoCL's")
        every_group_is_the_first = {"POCL_EXTRA_BUILD_FLAGS": "-Dget_group_id=get_global_offset"}
        command = TUNE, "3x2x5", "--trials", "1", "--log", "trials", "--output", "t.csv"
        output = self.call(*command, status=2, **every_group_is_the_first)
        self.assertIn("its check gave", output)
        self.assertEqual(["seconds" in trial for trial in self.events("trial")], [False])
        self.assertEqual(self.rows("t.csv"), [])


class Hang(ProgramTest):
    def test_a_hang_costs_one_trial(self):
        Faults.disturb(self, signal.SIGSTOP, "hung", "--timeout", "15")


class NoDevice(ProgramTest):
    def test_merges_tables(self):
        (self.folder / "a.csv").write_text(FOREIGN)
        other = "device,arch,backend,type,m,n,k,gflops\n"
        other += '"z, 1",gfx942,hip,float,9,9,9,2\nA,,cuda,double,{},1,1,7\n'
        (self.folder / "b.csv").write_text(other.format(10))
        (self.folder / "all.csv").write_text(other.format(2).replace("9,9,9", "9,9,8"))
        output = self.call(TUNE, "--merge", "a.csv", "b.csv", "--output", "all.csv")
        self.assertIn("b.csv: float 9x9x9 is left out", output)
        rows = [(row["m"], row["k"], row["gflops"], row["remark"]) for row in self.rows("all.csv")]
        self.assertEqual(
            rows, [("2", "1", "7", ""), ("10", "1", "7", ""), ("9", "8", "2", ""), ("9", "9", "", "keep me")]
        )

    def merge(self, *tables):
        return self.call(TUNE, "--merge", *tables, "--output", "all.csv")

    def test_merging_names_a_row_that_differs_in_an_empty_cell(self):
        (self.folder / "a.csv").write_text(FOREIGN)
        (self.folder / "b.csv").write_text(FOREIGN.replace("keep me", ""))
        self.assertNotIn("left out", self.merge("a.csv", "a.csv"))
        self.assertIn("b.csv: float 9x9x9 is left out", self.merge("b.csv"))

    def test_keeps_comments_that_begin_with_our_name(self):
        comments = "# dbcsr_acc tuned on node 17\n# dbcsr_acc params for our cluster\n"
        (self.folder / "all.csv").write_text(comments + FOREIGN)
        (self.folder / "a.csv").write_text(FOREIGN.replace("9;9;9", "2;9;9"))
        self.merge("a.csv")
        self.assertIn(comments, (self.folder / "all.csv").read_text())
        self.assertEqual([row["m"] for row in self.rows("all.csv")], ["2", "9"])

    def test_keeps_rows_and_comments_when_the_format_changes(self):
        (self.folder / "all.csv").write_text(FOREIGN)
        (self.folder / "a.csv").write_text("device,arch,backend,type,m,n,k,kernel\nA,,cuda,double,,,,mixed\n")
        self.merge("a.csv")
        self.assertIn("\n# by hand\n", (self.folder / "all.csv").read_text())
        self.assertEqual([row["kernel"] for row in self.rows("all.csv")], ["mixed", "shaped"])

    def test_merging_keeps_the_costs_of_each_device(self):
        table = f"device,arch,backend,type,m,n,k,kernel,{','.join(COSTS)}\n"
        table += "{},,cuda,,,,,sparse,{},2,3,4,5,6\n"
        for name, device, entry in ("a.csv", "A", 10), ("b.csv", "B", 20), ("c.csv", "a", 30):
            (self.folder / name).write_text(table.format(device, entry))
        output = self.merge("a.csv", RELEASED / "0.1.0/pocl.csv", "b.csv", "c.csv", "a.csv")
        self.assertEqual(
            re.findall(r"\S+: .* is left out", output.replace("acc_tune: ", "")),
            ["c.csv: sparse is left out"],
        )
        self.assertEqual([row["entry"] for row in self.rows("all.csv")], ["10", "20", "", ""])

    def test_many_writers_lose_no_row(self):
        for m in range(1, 9):
            (self.folder / f"{m}.csv").write_text(FOREIGN.replace("9;9;9", f"{m};9;9"))
        writers = [
            self.start(TUNE, "--merge", *[f"{m}.csv"] * 20, "--output", "all.csv") for m in range(1, 9)
        ]
        for writer in writers:
            self.finish(writer)
        self.assertEqual([row["m"] for row in self.rows("all.csv")], list("12345678"))

    def test_keeps_the_tables_of_each_release_whole(self):
        for name, count in ("0.1.0/pocl.csv", 2), ("0.2.0/pocl.csv", 2), ("0.3.0/costs.csv", 1):
            table = RELEASED / name
            self.merge(table)
            rows = [{"kernel": "shaped", "stack": "long", **row} for row in self.rows(table)]
            self.assertEqual([len(rows), self.rows("all.csv")], [count, rows])
            (self.folder / "all.csv").unlink()

    def test_a_killed_rewrite_leaves_nothing_behind_for_long(self):
        (self.folder / "a.csv").write_text(FOREIGN)
        killed = "import os, runpy, sys; os.fsync = lambda _: os.kill(os.getpid(), 9); del sys.argv[0]; "
        killed += "runpy.run_path(sys.argv[0], run_name='__main__')"
        for _ in range(2):
            self.call(
                sys.executable, "-c", killed, TUNE, "--merge", "a.csv", "--output", "all.csv", status=-9
            )
        self.merge("a.csv")
        self.assertEqual(sorted(os.listdir(self.folder)), ["a.csv", "all.csv", "tmp"])

    def test_a_table_keeps_its_owner_and_group(self):
        if os.geteuid() != 0:
            self.skipTest("only root can give a file to another user")
        table = self.folder / "all.csv"
        table.write_text(FOREIGN + "\r\n" * 500)
        os.chown(table, 1234, 5678)
        table.chmod(0o660)
        colleague = (
            ["setpriv", "--bounding-set=-chown", "--inh-caps=-chown"] if shutil.which("setpriv") else []
        )
        for count, prefix in enumerate([colleague, colleague, []], start=2):
            (self.folder / "a.csv").write_text(FOREIGN.replace("9;9;9", f"{count};9;9"))
            self.call(*prefix, TUNE, "--merge", "a.csv", "--output", table)
            about = table.stat()
            self.assertEqual((about.st_uid, about.st_gid, about.st_mode & 0o777), (1234, 5678, 0o660))
            self.assertEqual(len(self.rows(table)), count)

    def test_lists_shapes(self):
        triples = [f"{m}x{n}x{k}" for m in (7, 11) for n in (7, 11) for k in (7, 11)]
        self.assertEqual(self.call(TUNE, "--list", "7", "11,", "17").split(), [*triples, "17x17x17"])
        self.assertEqual(self.call(TUNE, "--list", "float:5x5x5", "5"), "5x5x5\nfloat:5x5x5\n")
        rows = " flops 7 x 7 x 7 686 0.0%\n flops 11 x 7 x 11 16940 0.0%\n flops total 17626 0.0%\n"
        (self.folder / "job.out").write_text(rows)
        self.assertEqual(self.call(TUNE, "job.out", "--list"), "11x7x11\n7x7x7\n")
        self.assertEqual(sorted(os.listdir(self.folder)), ["job.out", "tmp"])

    def test_ranks_share_the_shapes_or_ask_for_their_number(self):
        command = TUNE, "--list", "2x2x2", "3x3x3"
        self.assertEqual(self.call(*command, SLURM_PROCID="0"), "2x2x2\n3x3x3\n")  # a batch script
        for rank, shape in enumerate(command[2:]):
            self.assertIn("--shard rank/N", self.call(*command, status=2, PALS_RANKID=str(rank)))
            self.assertEqual(self.call(*command, "--shard", "rank/2", PALS_RANKID=str(rank)), f"{shape}\n")

    def test_names_the_python_that_it_needs(self):
        """An old Python must parse the entry point, and cannot import the package."""
        with zipfile.ZipFile(TUNE) as archive:
            ast.parse(archive.read("__main__.py"), feature_version=(3, 6))
        for version in (3, 6, 8), (3, 8, 18):
            old = f"import runpy, sys; sys.version_info = {version}; sys.modules['acc_tune'] = None; "
            old += "runpy.run_path(sys.argv.pop(), run_name='__main__')"
            self.assertIn("needs Python 3.9 or later", self.call(sys.executable, "-c", old, TUNE, status=2))

    def test_names_the_cause(self):
        (self.folder / "bad.stack").write_text("5 5 5 1 1\n5 5 5 0 1 1\n")
        for cause, *arguments in (
            ("the cpu backend has nothing to tune", "5"),
            ("the cpu backend has nothing to tune", "--sparse"),
            ("either WHAT or --sparse", "--sparse", "5"),
            ("either WHAT or --sparse",),
            ("--budget does not go with --sparse", "--sparse", "--budget", "9"),
            ("bad.stack:2: offset a is 0", "bad.stack"),
            ("'7 11,17' is ambiguous", "7", "11,17"),
            ("limit of 10000", *map(str, range(1, 23))),
            ("holds no .stack", "tmp"),
            ("--budget", "5", "--budget", "nan"),
            ("--merge needs --output", "--merge", "a.csv"),
            ("--plot", "5", "--plot", "p.doc"),
        ):
            self.assertIn(cause, self.call(TUNE, *arguments, status=2))
