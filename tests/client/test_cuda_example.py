"""Builds the CUDA example against the library in TEST_LIBRARY, and runs it if there is a GPU."""

import ctypes
import os
import shutil
import tempfile
import unittest
from pathlib import Path

from tap import backend_unavailable, output_of, require_programs

ROOT = Path(__file__).parents[2]
FOLDER = Path(os.environ["TEST_LIBRARY"]).parent


class Example(unittest.TestCase):
    program: Path

    @classmethod
    def setUpClass(cls) -> None:
        require_programs("nvcc")
        cls.program = Path(tempfile.mkdtemp()) / "batch"
        cls.addClassCleanup(shutil.rmtree, cls.program.parent)
        flags = [f"-I{ROOT}/include", f"-L{FOLDER}", "-ldbcsr_acc", "-Xcompiler=-Wall,-Wextra,-Werror"]
        output_of("nvcc", ROOT / "examples/batch.cu", "-o", cls.program, *flags)

    def test_calls_the_library(self) -> None:
        self.assertIn("c_dbcsr_acc_multiply_batch", output_of("nm", "--undefined-only", self.program))

    def test_gives_the_right_result(self) -> None:
        count = ctypes.c_int()
        ctypes.CDLL(os.environ["TEST_LIBRARY"]).c_dbcsr_acc_get_ndevices(ctypes.byref(count))
        if not count.value:
            backend_unavailable("cuda", "it has no device")
        search_path = f"{FOLDER}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        output = output_of(self.program, env={**os.environ, "LD_LIBRARY_PATH": search_path})
        self.assertEqual(output, "3 products: 0 wrong elements\n")
