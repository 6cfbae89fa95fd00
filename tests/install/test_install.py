"""Installs from a git URL and from a release archive, deletes the source, and uses what is left."""

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import unittest
from pathlib import Path
from typing import Any

from tap import output_of, require_programs

ROOT = Path(__file__).parents[2]
STAND_IN = ROOT / "tests/install/stand_in"
SETUP = ["meson", "setup", "--optimization=0", "-Dtests=false", "-Dfortran=disabled"]
# What would steer a build, or let it find another copy of the library.
FOREIGN = ("CC", "CXX", "FC", "CFLAGS", "LDFLAGS", "DESTDIR", "LD_", "GIT_", "CMAKE_", "PKG_CONFIG_PATH")
ENV = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)}
ENV.update(OMP_NUM_THREADS="2", OMP_WAIT_POLICY="passive")


def run(*command: Any, cwd: Path, **env: Any) -> str:
    return output_of(*command, cwd=cwd, env={**ENV, **env})


def commit_working_tree(repository: Path) -> None:
    """Both ways start from a commit, and edits should be tested before they are committed."""
    if not (ROOT / ".git").exists():
        raise unittest.SkipTest("the source is not a git checkout")
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in listing.split("\0"):
        if (ROOT / name).is_file():
            (repository / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, repository / name)
    alone = {"GIT_CONFIG_GLOBAL": os.devnull}
    run("git", "init", cwd=repository, **alone)
    run("git", "add", ".", cwd=repository, **alone)
    run("git", "-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Test", cwd=repository, **alone)


class Installed:
    """The checks of one installation. A subclass names a libdir and fetches the source."""

    @classmethod
    def setUpClass(cls) -> None:
        require_programs("git", "meson")
        cls.top = Path(tempfile.mkdtemp()).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.top)
        scratch = cls.top / "scratch"
        commit_working_tree(scratch / "repository")
        source = cls.fetch(scratch / "repository", scratch)
        run(*SETUP, f"--prefix={scratch}/prefix", f"--libdir={cls.libdir}", "build", cwd=source)
        run("meson", "install", "-C", "build", cwd=source)
        # Only a wheel installs the Python package.
        cls.packages = (source / "build/clients/python").rename(cls.top / "packages")
        cls.prefix = (scratch / "prefix").rename(cls.top / "moved")
        shutil.rmtree(scratch)
        cls.lib = cls.prefix / cls.libdir
        cls.examples = cls.prefix / "share/dbcsr_acc/examples"

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=self.top))

    def call(self, *command: Any, **env: Any) -> str:
        return run(*command, cwd=self.folder, **env)

    def pkg_config(self, *arguments: str) -> list[str]:
        require_programs("pkg-config")
        return shlex.split(self.call("pkg-config", *arguments, PKG_CONFIG_PATH=f"{self.lib}/pkgconfig"))

    def cmake(self, *arguments: Any) -> None:
        require_programs("cmake")
        self.call("cmake", "-GNinja", f"-DCMAKE_PREFIX_PATH={self.prefix}", *arguments)

    def check_example(self, name: str, linkage: str, **env: Any) -> None:
        expected = {
            "stack": ": 0 wrong elements",
            "block_sparse": "C matches matmul",
            "purification": "band energy: -154.706909",
        }
        files = [self.examples / f"water32-{matrix}.mtx" for matrix in "HS" if name == "purification"]
        self.assertIn(expected[name], self.call(f"./{name}", *files, **env))
        needs_library = "[libdbcsr_acc.so." in self.call("readelf", "--dynamic", name)
        self.assertEqual(needs_library, linkage == "shared")

    def check_with_pkg_config(self, name: str, *compile_command: Any) -> None:
        for linkage, package in ("shared", "dbcsr_acc"), ("static", "dbcsr_acc-static"):
            self.call(*compile_command, "-o", name, *self.pkg_config("--cflags", "--libs", package))
            self.check_example(name, linkage, LD_LIBRARY_PATH=self.lib)

    def test_library_is_versioned(self) -> None:
        (version,) = self.pkg_config("--modversion", "dbcsr_acc")
        self.assertEqual((self.lib / "libdbcsr_acc.so").resolve(), self.lib / f"libdbcsr_acc.so.{version}")
        soname = f"[libdbcsr_acc.so.{version.split('.')[0]}]"
        self.assertIn(soname, self.call("readelf", "--dynamic", self.lib / "libdbcsr_acc.so"))

    def test_tools_run(self) -> None:
        self.assertIn("device:", self.call(self.prefix / "bin/acc_bench_smm", "1", "100", "5"))
        self.assertIn("device:", self.call(self.prefix / "bin/acc_bench_trans", "1", "100", "5"))
        self.assertIn("cpu", self.call(self.prefix / "bin/acc_info"))
        self.assertIn("usage", self.call(self.prefix / "bin/acc_tune", "--help").lower())

    def test_benchmark_finds_its_recorded_stacks(self) -> None:
        self.assertIn("water-23x23x23", self.call(self.prefix / "bin/acc_bench_smm", "--suite"))

    def test_headers_serve_c_and_cxx(self) -> None:
        require_programs("c++")
        flags = [
            "-Wall",
            "-Wextra",
            "-pedantic",
            "-Werror",
            *self.pkg_config("--cflags", "--libs", "dbcsr_acc"),
        ]
        calls = {
            "dbcsr_acc.h": "libsmm_acc_init",
            "dbcsr_acc_ext.h": "c_dbcsr_acc_version",
            "dbcsr_acc_algebra.h": "c_dbcsr_acc_sparse_trim",
        }
        for header, call in calls.items():
            for compiler, standard, file in ("cc", "-std=c99", "use.c"), ("c++", "-std=c++11", "use.cpp"):
                (self.folder / file).write_text(f"#include <{header}>\nint main(void) {{ {call}(); }}\n")
                self.call(compiler, standard, file, *flags)

    def test_c_example_with_pkg_config(self) -> None:
        self.check_with_pkg_config("stack", "cc", self.examples / "stack.c")

    def test_static_program_with_pkg_config(self) -> None:
        flags = self.pkg_config("--static", "--cflags", "--libs", "dbcsr_acc-static")
        if any(flag.endswith("libxsmm.so") for flag in flags):
            self.skipTest("this LIBXSMM is a shared library")
        self.call("cc", "-static", self.examples / "stack.c", "-o", "stack", *flags)
        self.check_example("stack", "static")

    def test_fortran_example_with_pkg_config(self) -> None:
        require_programs("gfortran")
        sources = [
            *self.pkg_config("--variable=fortran_source", "dbcsr_acc"),
            self.examples / "block_sparse.f90",
        ]
        self.check_with_pkg_config("block_sparse", "gfortran", "-std=f2008", "-fopenmp", *sources)

    def test_examples_with_cmake(self) -> None:
        require_programs("gfortran")
        for linkage in "shared", "static":
            self.cmake(f"-DLINKAGE={linkage}", self.examples)
            self.call("ninja")
            self.check_example("stack", linkage)
            self.check_example("block_sparse", linkage)
            self.check_example("purification", linkage)

    def test_cmake_refuses_a_newer_version(self) -> None:
        (version,) = self.pkg_config("--modversion", "dbcsr_acc")
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.16)\nproject(use C)\n"
            f"find_package(dbcsr_acc {version}.1 REQUIRED)\n"
        )
        with self.assertRaisesRegex(AssertionError, f"version: {version}"):
            self.cmake(".")

    def test_launcher_finds_the_library(self) -> None:
        maps = self.call(self.prefix / "bin/acc_run", "cat", "/proc/self/maps")
        self.assertIn(f"{self.lib}/libdbcsr_acc.so", maps)
        self.assertIn(f"{self.lib}/libdbcsr_acc_dbm.so", maps)

    def check_module(self, modules: Path) -> None:
        require_programs("modulecmd")
        script = 'eval "$(modulecmd sh load dbcsr_acc)"; command -v acc_run; pkg-config --exists dbcsr_acc'
        self.assertEqual(self.call("sh", "-ec", script, MODULEPATH=modules), f"{self.prefix}/bin/acc_run\n")

    def test_module_sets_the_paths(self) -> None:
        self.check_module(self.prefix / "share/dbcsr_acc/modulefiles")

    def test_module_is_reached_through_links(self) -> None:
        (file,) = self.prefix.glob("share/dbcsr_acc/modulefiles/dbcsr_acc/*")
        relative_file = os.path.relpath(file, self.folder / "relative/dbcsr_acc")
        for name, target in {
            "file/dbcsr_acc/1": file,
            "relative/dbcsr_acc/1": relative_file,
            "chain/dbcsr_acc/1": "../../file/dbcsr_acc/1",
            "folder/dbcsr_acc": file.parent,
            "tree": file.parents[1],
        }.items():
            with self.subTest(link=name):
                link = self.folder / name
                link.parent.mkdir(parents=True, exist_ok=True)
                link.symlink_to(target)
                self.check_module(self.folder / Path(name).parts[0])


class ForCp2k:
    """Further checks, which do not depend on how the library was installed."""

    def copy_installation(self, name: str) -> Path:
        return shutil.copytree(self.prefix, self.folder / name, symlinks=True)

    def test_launcher_in_a_path_with_a_blank(self) -> None:
        prefix = self.copy_installation("my software")
        maps = self.call(prefix / "bin/acc_run", "cat", "/proc/self/maps")
        self.assertIn(f"{prefix}/{self.libdir}/libdbcsr_acc.so", maps)

    def check_dbm_is_replaced(self, program: str) -> None:
        """The library says that it cannot serve the call. CP2K's own kernel would say nothing."""
        done = subprocess.run(
            [program], cwd=self.folder, env=ENV, capture_output=True, text=True, check=False
        )
        self.assertIn("this CP2K is not built for CUDA", done.stderr)

    def test_dbm_library_with_pkg_config(self) -> None:
        sources = [STAND_IN / "dbm/kernel.c", STAND_IN / "dbm/multiply.c"]
        self.call("cc", "-shared", "-fPIC", *sources, "-o", "libcp2k.so")
        for package in "dbcsr_acc_dbm", "dbcsr_acc_dbm-static":
            paths = f"-Wl,-rpath,{self.lib}:{self.folder}"
            libraries = [*self.pkg_config("--libs", package), "-L.", "-lcp2k"]
            self.call("cc", STAND_IN / "dbm/main.c", "-o", "cp2k", "-Wl,--as-needed", paths, *libraries)
            self.check_dbm_is_replaced("./cp2k")

    def test_dbm_library_with_cmake(self) -> None:
        for linkage in "shared", "static":
            for shared_cp2k in "ON", "OFF":
                self.cmake(f"-DLINKAGE={linkage}", f"-DBUILD_SHARED_LIBS={shared_cp2k}", STAND_IN / "dbm")
                self.call("ninja")
                self.check_dbm_is_replaced("./cp2k")

    def test_dbm_library_exports_one_symbol(self) -> None:
        for scope, library in ("--dynamic", "libdbcsr_acc_dbm.so"), ("--extern-only", "libdbcsr_acc_dbm.a"):
            names = self.call("nm", scope, "--defined-only", "--format=just-symbols", self.lib / library)
            self.assertEqual(
                [name for name in names.split() if ":" not in name], ["dbm_multiply_gpu_launch_kernel"]
            )

    def test_launcher_refuses_a_path_with_a_colon(self) -> None:
        with self.assertRaisesRegex(AssertionError, "gave 125:\n.*at a colon"):
            self.call(self.copy_installation("a:b") / "bin/acc_run", "true")

    def test_launcher_names_a_missing_library(self) -> None:
        with self.assertRaisesRegex(AssertionError, "gave 125:\n.*finds no libdbcsr_acc.so"):
            self.call(shutil.copy(self.prefix / "bin/acc_run", self.folder), "true")

    def configure_dbcsr(self, *options: str) -> None:
        hook = f"-DCMAKE_PROJECT_dbcsr_INCLUDE={self.lib}/cmake/dbcsr_acc/use_dbcsr_acc.cmake"
        self.call("cmake", "-GNinja", "-S", STAND_IN / "dbcsr", "-B", "dbcsr", hook, *options)

    def test_dbcsr_passes_the_library_on_to_cp2k(self) -> None:
        require_programs("cmake")
        for linkage, shared_dbcsr in ("shared", "OFF"), ("static", "OFF"), ("shared", "ON"):
            with self.subTest(linkage=linkage, shared_dbcsr=shared_dbcsr):
                self.setUp()
                prefix = self.folder / "prefix"
                places = [f"-DCMAKE_INSTALL_PREFIX={prefix}", f"-DCMAKE_INSTALL_RPATH={prefix}/lib"]
                forms = [f"-DDBCSR_ACC_LINKAGE={linkage}", f"-DBUILD_SHARED_LIBS={shared_dbcsr}"]
                self.configure_dbcsr(*places, *forms)
                self.call("ninja", "-C", "dbcsr", "install")
                self.call("cmake", "-GNinja", "-S", STAND_IN / "cp2k", "-B", "cp2k", *places)
                self.call("ninja", "-C", "cp2k", "install")
                self.assertEqual(self.call(prefix / "bin/cp2k"), "devices: 1\n")
                loads_library = "libdbcsr_acc.so" in self.call("ldd", prefix / "bin/cp2k")
                self.assertEqual(loads_library, linkage == "shared")

    def test_dbcsr_may_spell_out_that_it_has_no_accelerator(self) -> None:
        require_programs("cmake")
        for word in "none", "NONE", "OFF":
            self.configure_dbcsr(f"-DUSE_ACCEL={word}")
            self.assertIn("-D__DBCSR_ACC", (self.folder / "dbcsr/build.ninja").read_text())

    def test_dbcsr_options_that_cannot_work_are_refused(self) -> None:
        require_programs("cmake")
        for option, message in (
            ("-DUSE_ACCEL=cuda", r"remove\s+USE_ACCEL=cuda"),
            ("-DUSE_OPENMP=OFF", r"set\s+USE_OPENMP=ON"),
            ("-DDBCSR_ACC_LINKAGE=both", "use shared or static"),
        ):
            self.setUp()
            with self.assertRaisesRegex(AssertionError, message):
                self.configure_dbcsr(option)


class FromGitUrl(Installed, ForCp2k, unittest.TestCase):
    libdir = "lib"

    @staticmethod
    def fetch(repository: Path, scratch: Path) -> Path:
        run("git", "clone", repository.as_uri(), "clone", cwd=scratch)
        return scratch / "clone"


class FromArchive(Installed, unittest.TestCase):
    libdir = "lib/" + (sysconfig.get_config_var("MULTIARCH") or "")  # two levels deep on Debian

    @staticmethod
    def fetch(repository: Path, scratch: Path) -> Path:
        run(*SETUP, "build", cwd=repository)
        run("meson", "dist", "-C", "build", "--no-tests", "--formats=gztar", cwd=repository)
        (archive,) = repository.glob("build/meson-dist/*.tar.gz")
        run("tar", "-xf", archive, cwd=scratch)
        shutil.rmtree(repository)
        return scratch / archive.name.removesuffix(".tar.gz")

    @unittest.skipUnless(importlib.util.find_spec("scipy"), "SciPy is not installed")
    def test_python_example(self) -> None:
        output = self.call(sys.executable, self.examples / "purification.py", PYTHONPATH=self.packages)
        self.assertIn("Band energy: -154.706909", output)
