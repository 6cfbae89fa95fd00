"""DBCSR_ACC_RECORD."""

import fcntl
import os
import re
import shutil
import signal
from collections import Counter
from pathlib import Path

from watched import WorkloadTest

FILE = "double-5x5x5.stack"
SAMPLES = [FILE, "double-5x5x5.2.stack", "double-5x5x5.3.stack"]
ENTRY_FLOPS = 2 * 5**3
RELEASED = Path(__file__).parents[1] / "formats/released/0.1.0/record"


class RecordTest(WorkloadTest):
    def record(self, case, **variables):
        return self.watch(case, DBCSR_ACC_RECORD="new/stacks", **variables)

    def read(self, name=FILE):
        """Gives the flops, the header and the entries."""
        comment, header, *entries = (self.folder / "new/stacks" / name).read_text().splitlines()
        self.assertRegex(comment, r"^# dbcsr_acc stack version=1 type=double max_kernel_dim=80 flops=\d+$")
        self.assertEqual(int(header.split()[4]), len(entries))
        return int(comment.split("flops=")[1]), header, entries

    def samples(self):
        """Gives, for each sample, the entries that it stands for and those that it holds."""
        found = [self.read(name) for name in SAMPLES if name in self.files("new/stacks")]
        return [(flops / ENTRY_FLOPS, len(entries)) for flops, _, entries in found]

    def total(self):
        return sum(share for share, _ in self.samples())


class Backend(RecordTest):
    def test_keeps_samples_and_all_flops_for_the_benchmark(self):
        self.record("everything")
        self.assertEqual(self.files("new/stacks"), sorted([*SAMPLES, "double-mixed.stack"]))
        self.assertEqual(self.samples(), [(40, 40), (100, 100), (60, 60)])
        flops, header, entries = self.read("double-mixed.stack")
        self.assertEqual(header, "13 90 23 0 50")
        self.assertEqual(flops, sum(2 * int(m) * int(n) * int(k) for m, n, k, *_ in map(str.split, entries)))
        for name in self.files("new/stacks"):
            benchmark = self.start(
                os.environ["TEST_BENCHMARK"], "--stack", f"new/stacks/{name}", DBCSR_ACC_BACKEND="cpu"
            )
            self.assertRegex(self.finish(benchmark)[0], r"(?m) ok$")

    def test_the_sample_is_the_device_stack(self):
        output, errors = self.record("one_stack")
        self.assertEqual(self.read()[2], re.findall(r"# entry (.*)", output))
        self.assertEqual(errors, "")

    def test_threads_add_up(self):
        self.record("threads")
        self.assertEqual(self.total(), 2 * 200 + 12 * 100)


class Folder(RecordTest):
    def test_ranks_and_runs_add_up(self):
        sizes = [3, 500, 20, 499, 1, 77, 300, 8, 2, 100, 450, 60]
        ranks = [self.start_case("one_stack", DBCSR_ACC_RECORD="new/stacks", ENTRIES=str(n)) for n in sizes]
        outputs = [self.finish(rank) for rank in ranks]
        self.assertIn(self.read()[2], [re.findall(r"# entry (.*)", output) for output, _ in outputs])
        self.record("two_cycles")
        self.assertEqual(self.total(), sum(sizes) + 400)
        self.assertEqual({errors for _, errors in outputs}, {""})
        self.assertEqual(self.files("new/stacks"), sorted(SAMPLES))

    def test_samples_are_drawn_in_proportion_to_work(self):
        lengths = Counter()
        for _ in range(10):
            self.record("uneven_stacks")
            self.assertEqual(self.total(), 21100)
            for share, length in self.samples():
                self.assertAlmostEqual(share, 21100 / 3, delta=20)
                lengths[length] += 1
            shutil.rmtree(self.folder / "new")
        self.assertGreaterEqual(lengths[20], 19, lengths)  # fails by chance once in 10^7 runs

    def test_a_run_replaces_a_sample_by_its_share_of_the_flops(self):
        self.record("one_stack", ENTRIES="9")
        path = self.folder / "new/stacks" / FILE
        for flops, length, kept in [(10**14, 50, 9), (0, 3, 3)]:
            path.write_text(re.sub(r"flops=\d+", f"flops={flops:024}", path.read_text()))
            self.record("one_stack", ENTRIES=str(length))
            self.assertEqual(self.read()[:2], (flops + length * ENTRY_FLOPS, f"5 5 5 1 {kept}"))

    def test_a_folder_of_the_first_release_grows(self):
        shutil.copytree(RELEASED, self.folder / "new/stacks")
        before = {name: self.read(name) for name in self.files("new/stacks")}
        self.record("everything")
        self.assertEqual(self.read("double-5x13x5.stack"), before["double-5x13x5.stack"])
        grown = self.read("double-mixed.stack")[0]
        shutil.rmtree(self.folder / "new")
        self.record("everything")
        self.assertEqual(grown, before["double-mixed.stack"][0] + self.read("double-mixed.stack")[0])

    def test_a_run_does_not_wait_for_another_ranks_lock(self):
        (self.folder / "new/stacks").mkdir(parents=True)
        with open(self.folder / "new/stacks/.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.record("is_killed", status=-signal.SIGKILL)
        self.assertEqual(self.files("new/stacks"), [])

    def test_a_killed_run_leaves_its_shapes(self):
        self.record("is_killed", status=-signal.SIGKILL)
        flops, _, entries = self.read()
        self.assertGreaterEqual(len(entries), 40)
        self.assertGreaterEqual(flops, len(entries) * ENTRY_FLOPS)

    def test_a_run_that_never_finalizes_leaves_everything(self):
        self.record("never_finalizes")
        self.assertEqual(self.samples(), [(40, 40), (100, 100), (60, 60)])

    def test_a_forked_child_repeats_nothing(self):
        errors = self.record("forks", DBCSR_ACC_VERBOSE="1", DBCSR_ACC_CHECK="1")[1]
        self.assertEqual((self.total(), errors.count("multiply double 5x5x5")), (200, 1))

    def test_a_sample_is_bounded(self):
        self.record("one_stack", ENTRIES="30001")
        self.assertEqual(self.read()[:2], (30001 * ENTRY_FLOPS, "5 5 5 1 30000"))

    def test_a_recording_that_went_through_windows_still_grows(self):
        self.record("one_stack")
        path = self.folder / "new/stacks" / FILE
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
        self.assertEqual(self.record("one_stack", ENTRIES="7")[1], "")
        self.assertEqual(self.total(), 107)

    def test_other_files_are_left_alone(self):
        self.record("one_stack", ENTRIES="1")
        path = self.folder / "new/stacks" / FILE
        for content in ["", "5 5 5 1 1\n5 5 5 1 1 1\n", path.read_text().replace("version=1", "version=12")]:
            with self.subTest(content):
                path.write_text(content)
                errors = self.record("two_cycles")[1]
                self.assertEqual(errors.count(f"{FILE} was not recorded by this version"), 1, errors)
                self.assertEqual(path.read_text(), content)

    def test_init_refuses_a_folder_that_cannot_be(self):
        (self.folder / "new").write_text("")
        errors = self.record("one_stack", status=1)[1]
        self.assertIn("c_dbcsr_acc_init: DBCSR_ACC_RECORD: cannot create new/stacks: Not a directory", errors)


class ManyShapes(RecordTest):
    def test_the_folder_is_bounded(self):
        errors = self.record("many_shapes")[1]
        self.assertEqual(errors, "dbcsr_acc: DBCSR_ACC_RECORD: only the first 2000 shapes are recorded\n")
        lengths = [len(self.read(name)[2]) for name in self.files("new/stacks")]
        self.assertEqual((len(lengths), set(lengths)), (2000, {1000, 1001}))
        self.assertIn(lengths.count(1001), range(51, 201))
