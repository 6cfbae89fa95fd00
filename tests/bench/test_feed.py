"""--feed: DBCSR's whole sequence of calls."""

from programs import BENCH, FAULTY, HAS_OPENMP, MIXED, ProgramTest, faulty_in_place_of_ours

ONE_THREAD = ["--feed", "--threads", 1, "--shapes", "7x6x5@100"]


class Feed(ProgramTest):
    def test_sequence_is_that_of_dbcsr(self):
        trace = self.smm(*ONE_THREAD, **faulty_in_place_of_ours("trace")).stderr
        self.assertGreater(trace.count("multiply"), 17)
        self.assertEqual(trace.replace("poll upload record wait multiply record ", ""), "")

    def test_eight_threads_beside_a_peer(self):
        if not HAS_OPENMP:
            self.skipTest("built without OpenMP")
        stacks = ["--shapes", "cfloat:5x4x3@100", "--stack", self.file(MIXED)]
        report = self.report("--feed", *stacks, "--against", FAULTY)
        self.assertEqual((report["threads"], report["feed"]), (8, True))
        self.assert_all_right(report["cases"], 2)
        self.assertEqual([case["peer"]["result"] for case in report["cases"]], ["ok", "ok"])

    def test_faults_of_the_sequence_are_caught(self):
        for fault in ["lost-upload", "late-drop", "nan"]:
            with self.subTest(fault):
                [case] = self.cases(*ONE_THREAD, "--against", FAULTY, FAULT=fault, status=3)
                self.assertEqual(case["peer"]["result"], "wrong")

    def test_failed_call_is_named(self):
        done = self.smm(*ONE_THREAD, **faulty_in_place_of_ours("no-record"), status=1)
        self.assertIn("c_dbcsr_acc_event_record returned -5", done.stderr)

    def test_slow_peer_gets_few_calls(self):
        [case] = self.cases(*ONE_THREAD, "--against", FAULTY, FAULT="slow")
        self.assertLessEqual(case["peer"]["calls"] * case["peer"]["rounds"], 2)

    def test_libxsmm_loop(self):
        loop = BENCH / "libxsmm_loop.so"
        if not loop.exists():
            self.skipTest("built without LIBXSMM")
        self.assertEqual(self.cases(*ONE_THREAD, "--against", loop)[0]["peer"]["result"], "ok")

    def test_only_feeding_needs_events(self):
        loop, peer = BENCH / "libxsmm_loop.so", self.folder / "peer.so"
        if not loop.exists():
            self.skipTest("built without LIBXSMM")
        peer.write_bytes(loop.read_bytes().replace(b"_event_query", b"_event_other"))
        self.assertEqual(self.cases(*ONE_THREAD[1:], "--against", peer)[0]["peer"]["result"], "ok")
        [case] = self.cases(*ONE_THREAD, "--against", peer)
        self.assertEqual(case["peer"]["cause"], "it has no function c_dbcsr_acc_event_query")
