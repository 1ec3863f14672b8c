# SPDX-License-Identifier: GPL-2.0
"""Our directory under the kernel's instrumentation, as fuzzers and build robots configure it."""

import os
import subprocess
import unittest
from pathlib import Path

from tests.fixtures import KernelCase
from tooling import kconfig, selection
from tooling.host import CHECKOUT
from tooling.tree import OUR_DIR

CFI = "CFI_CLANG" if selection.line() == "6.12" else "CFI"
KCOV = "KCOV KCOV_INSTRUMENT_ALL KCOV_ENABLE_COMPARISONS"


class CompileTest(KernelCase):
    def compile(self, name, options, more, base=None):
        kbuild, _ = self.configured(name, options | dict.fromkeys(more.split(), "y"), base)
        kbuild.build([f"{OUR_DIR}/"], [])
        self.assertTrue((kbuild.objects / OUR_DIR / "built-in.a").exists())

    def test_kasan_with_coverage_and_cfi(self):
        more = f"{KCOV} GCOV_KERNEL GCOV_PROFILE_ALL {CFI} FUNCTION_TRACER"
        self.compile("kasan-kcov", kconfig.requested("debug", []), more)

    def test_kcsan(self):
        self.compile("kcsan", kconfig.requested("default", []), f"{KCOV} KCSAN")

    def test_what_inlining_allows(self):
        more = "SAFEFETCH_INLINE UBSAN UBSAN_BOUNDS UBSAN_SHIFT FUNCTION_TRACER"
        self.compile("inlined", kconfig.requested("default", []), more)

    def test_allmodconfig(self):
        kbuild, _ = self.configured("allmod", {})
        # These two rule out Rust.
        kconfig.write(self.scratch / "rust", {"MODVERSIONS": "n", "RANDSTRUCT_NONE": "y"})
        base = self.scratch / "all"
        kbuild.make(["allmodconfig", f"KCONFIG_ALLCONFIG={self.scratch}/rust"])
        (kbuild.objects / ".config").replace(base)
        self.compile("allmod", {}, "SAFEFETCH SAFEFETCH_DETECT SAFEFETCH_TEST", base)


class KcovTest(unittest.TestCase):
    """Linux 6.12 instruments no Rust for KCOV."""

    def test_coverage_comes_from_the_rust_and_no_assertion_fails(self):
        make = ["make", "KERNEL=7.3", "NAME=kcov", "EXTRA_CONFIG=configs/kcov.config"]
        probe = Path(__file__).with_name("kcov.py").relative_to(CHECKOUT)
        command = [*make, "kunit", "shell", f"CMD=/usr/bin/python3 {probe}"]
        environment = os.environ | {"KERNEL_SRC": "", "SLOWDOWN": "3"}
        output = subprocess.check_output(command, cwd=CHECKOUT, env=environment, text=True)
        self.assertRegex(output, r"(?m)^covered safefetch_scope_close")
        self.assertRegex(output, r"(?m)^covered _R\w+9safefetch")
