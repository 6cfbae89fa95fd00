"""DBCSR_ACC_TRACE, against the rules of Chrome's Trace Event Format."""

import fcntl
import json
import os
import signal
from collections import defaultdict, namedtuple
from decimal import Decimal

from watched import BACKEND, WorkloadTest

Slice = namedtuple("Slice", "name start end args parents")


class TraceTest(WorkloadTest):
    def check_fields(self, event):
        self.assertIn(event["ph"], ("B", "E", "X", "M"))
        self.assertIs(type(event["pid"]), int)
        self.assertIs(type(event["tid"]), int)
        self.assertGreaterEqual(event["ts"], 0)
        self.assertIs(type(event.get("args", {})), dict)
        if event["ph"] != "E":
            self.assertIs(type(event["name"]), str)
        if event["ph"] in "BX":
            self.assertEqual(event["cat"], "host" if event["ph"] == "B" else "device")
        if event["ph"] == "X":
            self.assertGreaterEqual(event["dur"], 0)
        if event["ph"] == "M":
            self.assertIn(event["name"], ("process_name", "thread_name"))
            self.assertIs(type(event["args"]["name"]), str)

    def slices_of(self, events):
        """Time never runs backwards on a track, each E closes a B, and a stream does one thing at a time."""
        slices, begun, now = [], [], 0
        for event in events:
            self.assertGreaterEqual(event["ts"], now, event)
            now = event["ts"] + event.get("dur", 0)
            if event["ph"] == "B":
                begun.append(event)
                continue
            self.assertEqual(bool(begun), event["ph"] == "E", event)
            first = begun.pop() if begun else event
            slices.append(Slice(first["name"], first["ts"], now, event["args"], [b["name"] for b in begun]))
        self.assertEqual(begun, [])
        return slices

    def load(self, name="trace.json"):
        """Gives the slices of all host threads, and those of each stream by its name."""
        events = json.loads((self.folder / name).read_bytes(), parse_float=Decimal)
        names, tracks = {}, defaultdict(list)
        for event in events:
            self.check_fields(event)
            if event["ph"] != "M":
                tracks[event["tid"]].append(event)
            elif event["name"] == "thread_name":
                names[event["tid"]] = event["args"]["name"]
        self.assertEqual(len({event["pid"] for event in events}), 1)
        self.assertEqual(events[0]["name"], "process_name")
        self.assertLessEqual(set(tracks), set(names))
        host, streams = [], {}
        for track, on_track in tracks.items():
            if on_track[0]["ph"] == "X":
                streams[names[track]] = self.slices_of(on_track)
            else:
                host += self.slices_of(on_track)
        return host, streams

    def trace(self, case, **variables):
        errors = self.watch(case, DBCSR_ACC_TRACE="trace.json", **variables)[1]
        self.assertNotIn("DBCSR_ACC_TRACE", errors)
        return self.load()


def named(slices, start):
    return [one for one in slices if one.name.startswith(start)]


class Backend(TraceTest):
    def test_shows_every_kind_of_work(self):
        host, streams = self.trace("everything")
        calc = streams[f'{BACKEND}:0 stream 0 "calc"\\\n%s \xc3\xa9\xff']
        kernel = "cpu" if BACKEND == "cpu" else "smm_double_5x5x5"
        self.assertEqual(
            [(one.name, one.args) for one in calc[:3] + calc[-2:]],
            [
                ("multiply double 5x5x5", {"entries": n, "flops": 250 * n, "kernel": kernel})
                for n in (40, 100, 60)
            ]
            + [("zero", {"bytes": 24}), ("copy d2d", {"bytes": 16})],
        )
        on_device = {one.name for slices in streams.values() for one in slices}
        self.assertLessEqual(
            {"multiply double mixed", "transpose double 23x23", "norms", "copy d2h"}, on_device
        )
        self.assertLessEqual(on_device | {"wait for stream", "wait for device"}, {one.name for one in host})

        calls = named(host, "multiply double 5x5x5")
        self.assertEqual([call.parents for call in calls], [["multiply_cannon"]] * 3)
        for call, work in zip(calls, calc):
            self.assertLessEqual(call.start, work.start)
        if BACKEND != "cpu":
            compilation = named(host, f"compile {kernel}")[0]
            self.assertEqual(compilation.parents, ["multiply_cannon", "multiply double 5x5x5"])
            self.assertLessEqual(compilation.end, calc[0].start)

    def test_work_lies_between_its_call_and_the_wait_for_it(self):
        host, streams = self.trace("two_streams")
        (first,), (second,) = streams[f"{BACKEND}:0 stream 0 first"], streams[f"{BACKEND}:0 stream 1 second"]
        for call, work in zip(named(host, "multiply"), (first, second)):
            self.assertLessEqual(call.start, work.start)
            self.assertLess(work.start, work.end)
            self.assertLessEqual(work.end, named(host, "wait for device")[-1].end)

    def test_threads_that_share_a_stream_keep_its_order(self):
        host, streams = self.trace("threads")
        self.assertEqual(len(named(streams[f"{BACKEND}:0 stream 0 shared"], "multiply")), 4 * 20)
        self.assertEqual(len(streams), 1 + 4 * 3)
        self.assertEqual(len(named(host, "multiply")), 4 * 23)

    def test_a_long_queue_loses_nothing(self):
        queue = self.trace("long_queue")[1][f"{BACKEND}:0 stream 0 queue"]
        self.assertEqual([one.args["bytes"] for one in queue[-1000:]], list(range(1, 1001)))


class File(TraceTest):
    def test_spans_cycles_and_replaces_an_old_trace(self):
        (self.folder / "trace.json").write_text("old" * 100000)
        self.assertEqual(len(named(self.trace("two_cycles")[0], "multiply")), 6)

    def test_is_whole_without_finalize(self):
        self.assertEqual(len(named(self.trace("never_finalizes")[1]["cpu:0 stream 0"], "multiply")), 3)

    def test_is_json_after_a_kill(self):
        self.watch("is_killed", status=-signal.SIGKILL, DBCSR_ACC_TRACE="trace.json")
        self.assertEqual(json.loads((self.folder / "trace.json").read_bytes())[0]["name"], "process_name")

    def test_a_full_disk_ends_the_trace_and_not_the_run(self):
        limited = 'trap "" XFSZ; ulimit -f 200; exec "$0" long_queue'
        process = self.start("sh", "-c", limited, os.environ["TEST_WORKLOAD"], DBCSR_ACC_TRACE="trace.json")
        self.assertEqual(self.finish(process)[1].count("DBCSR_ACC_TRACE: the trace ends here"), 1)
        self.assertIs(type(json.loads((self.folder / "trace.json").read_bytes())), list)

    def test_each_rank_has_its_own(self):
        (self.folder / "a.b").mkdir()
        self.watch("one_stack", DBCSR_ACC_TRACE="a.b/%s.json", OMPI_COMM_WORLD_RANK="3", SLURM_PROCID="0")
        self.watch("one_stack", DBCSR_ACC_TRACE="a.b/plain", SLURM_PROCID="12")
        self.watch("one_stack", DBCSR_ACC_TRACE="a.b/t.json", PMI_RANK="../1")
        self.assertEqual(self.files("a.b"), ["%s.3.json", "plain.12", "t.json"])
        self.assertEqual(len(named(self.load("a.b/%s.3.json")[0], "multiply")), 1)

    def test_a_file_in_use_is_left_alone(self):
        with open(self.folder / "trace.json", "w") as other:
            print("[]", file=other, flush=True)
            fcntl.flock(other, fcntl.LOCK_EX)
            process = self.start_case("one_stack", DBCSR_ACC_TRACE="trace.json")
            self.finish(process)
        self.assertEqual((self.folder / "trace.json").read_text(), "[]\n")
        self.assertEqual(len(named(self.load(f"trace.pid{process.pid}.json")[0], "multiply")), 1)

    def test_init_refuses_a_file_that_cannot_be(self):
        for path, rank, cause in [
            ("no/t.json", "", "No such file"),
            (".", "", "Is a directory"),
            ("./", "1", "Is a directory"),
        ]:
            with self.subTest(path):
                errors = self.watch("one_stack", status=1, DBCSR_ACC_TRACE=path, PMI_RANK=rank)[1]
                self.assertIn(f"c_dbcsr_acc_init: DBCSR_ACC_TRACE: cannot write {path}: {cause}", errors)
