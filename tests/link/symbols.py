"""What the two libraries offer to, and ask of, the program that links them."""

import os
import re
import unittest
from pathlib import Path

import tap

SHARED, STATIC = os.environ["TEST_SHARED_LIBRARY"], os.environ["TEST_STATIC_LIBRARY"]
HEADERS = Path(__file__).parents[2] / "include"


def output_of(*command: str) -> str:
    return tap.output_of(*command, env={**os.environ, "LC_ALL": "C"})


def symbols(*arguments: str) -> set[str]:
    lines = output_of("nm", "--portability", *arguments).splitlines()
    return {line.split()[0].split("@")[0] for line in lines if line and not line.endswith(":")}


def interface() -> set[str]:
    text = "".join(header.read_text() for header in HEADERS.glob("*.h"))
    code = re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)
    return set(re.findall(r"^(?!typedef)\w[\w *]*?\b(\w+)\(", code, flags=re.MULTILINE))


class Symbols(unittest.TestCase):
    def test_the_shared_library_exports_the_interface_only(self) -> None:
        self.assertIn("libsmm_acc_process", interface())
        self.assertEqual(symbols("--dynamic", "--defined-only", SHARED), interface())

    def test_the_static_library_exports_the_interface_only(self) -> None:
        self.assertEqual(symbols("--extern-only", "--defined-only", STATIC), interface())

    def test_no_vendor_library_is_a_link_dependency(self) -> None:
        allowed = r"(ld-linux.*|ld64|lib(c|m|dl|rt|pthread|gcc_s|atomic|xsmm|(a|t|ub)san))\.so"
        needed = re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", SHARED))
        self.assertIn("libc.so", " ".join(needed))
        self.assertEqual([name for name in needed if not re.match(allowed, name)], [])

    def test_nothing_is_asked_of_vendors_blas_openmp_or_dbcsr(self) -> None:
        foreign = r"(cu|cuda|nvrtc|hip|hiprtc|cl|roctx)[A-Z]|[sdcz]gem[mv]_|c_dbcsr_time|GOMP_|__kmpc_|omp_"
        for asked in (symbols("--dynamic", "--undefined-only", SHARED), symbols("--undefined-only", STATIC)):
            self.assertIn("free", asked)
            self.assertEqual([name for name in asked if re.match(foreign, name)], [])
