"""What NVTX and ROCTx profilers are told, and what Nsight Compute makes of it."""

import os
import re
import shutil
from pathlib import Path

from watched import BACKEND, WorkloadTest

PROFILER = Path(os.environ["TEST_PROFILER"])
ON_THE_PATH = {
    "LD_LIBRARY_PATH": os.pathsep.join(
        filter(None, [str(PROFILER.parent), os.environ.get("LD_LIBRARY_PATH")])
    )
}


class Backend(WorkloadTest):
    def check_ranges(self, streams_backend, **variables):
        output = self.watch("everything", **variables)[0]
        stack, paths = [], []
        for verb, name in re.findall(r"(?m)^# (push|pop) ?(.*)$", output):
            if verb == "pop":
                stack.pop()
            else:
                stack.append(name)
                paths.append("/".join(stack))
        self.assertEqual(stack, [])
        multiply = "before init/multiply_cannon/multiply double 5x5x5"
        self.assertEqual(paths.count(multiply), 3)
        others = {"multiply double mixed", "transpose double 23x23", "norms", "zero"}
        self.assertLessEqual(others | {"copy h2d", "copy d2h", "copy d2d"}, set(paths))
        self.assertEqual(f"{multiply}/compile smm_double_5x5x5" in paths, BACKEND != "cpu")
        self.assertIn("# thread master\n", output)
        self.assertEqual(f' {BACKEND}:0 stream 0 "calc"' in output, streams_backend == BACKEND)

    def test_nvtx(self):
        if not os.environ["TEST_NVTX"]:
            self.skipTest("the library was built without NVTX")
        self.check_ranges("cuda", NVTX_INJECTION64_PATH=str(PROFILER))

    def test_roctx(self):
        sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        preload = f"{os.environ.get('LD_PRELOAD', '')} {PROFILER.name}"  # a path may hold blanks
        self.check_ranges("hip", LD_PRELOAD=preload, ASAN_OPTIONS=sanitizer, **ON_THE_PATH)

    def test_a_roctx_that_is_merely_installed_is_not_called(self):
        self.assertNotIn("# push", self.watch("one_stack", **ON_THE_PATH)[0])


class NsightCompute(WorkloadTest):
    def test_selects_kernels_by_range(self):
        self.watch("one_stack")
        ncu = shutil.which("ncu") or shutil.which("/usr/local/cuda/bin/ncu")
        if not ncu or not os.environ["TEST_NVTX"]:
            self.skipTest("needs ncu and a build with NVTX")
        process = self.start(
            ncu,
            "--nvtx",
            "--nvtx-include",
            "regex:multiply .*/",
            "--nvtx-exclude",
            "regex:compile .*/",
            "--csv",
            "--metrics",
            "launch__grid_size",
            os.environ["TEST_WORKLOAD"],
            "everything",
        )
        output = "".join(process.communicate())
        if "ERR_NVGPUCTRPERM" in output:
            self.skipTest("this user may not profile the GPU")
        rows = [line for line in output.splitlines() if re.match(r'"\d+",', line)]
        kernels = [re.search(r'"((smm|transpose|norms)_\w+)', row)[1] for row in rows]
        self.assertEqual(kernels, ["smm_double_5x5x5"] * 3 + ["smm_double_mixed"], output)
