# SPDX-License-Identifier: GPL-2.0
"""Plant faults that only compiled code shows. These tests follow a run of make tcb."""

import subprocess
import unittest
from pathlib import Path

from planting import CORE, CopyCase

from tooling import kconfig
from tooling.host import Failure, build_lock
from tooling.kbuild import Kbuild
from tooling.tcb import builds, objects
from tooling.tree import OUR_DIR, Tree


class CompiledTest(CopyCase):
    def setUp(self):
        super().setUp()
        builds.use_clang()
        self.kbuild = Kbuild(Tree.selected(), builds.NAME, self.copy / "log")

    def compile(self):
        """Run our Kbuild rules on the copy, against the kernel that make tcb prepared."""
        with build_lock():
            self.kbuild.make([f"M={self.copy}", "ffi.o"])

    def assert_build_fails(self, complaint):
        self.assertRaises(Failure, self.compile)
        self.assertRegex((self.copy / "log").read_text(), complaint)

    def compile_c(self, source, *flags):
        command = ["clang", "-xc", "-c", "-", *flags, "-o", self.copy / "built-in.a"]
        subprocess.run(command, input=source, text=True, check=True)
        return self.copy / "built-in.a"

    def plant_function(self, argument, body):
        head = f"/// Planted.\n#[inline(never)]\npub fn planted({argument})"
        self.append(f"{CORE}/lib.rs", f"{head} {{ {body} }}")

    def test_the_sources_compile_as_they_are(self):
        self.compile()
        self.assertEqual(objects.indirect_callers(self.copy / "core.o"), [])

    def test_a_panic(self):
        self.plant_function("n: u32", "assert!(n > 1);")
        self.assert_build_fails(r"(?s)panic.*can this code panic\?")

    def test_an_export_of_another_type(self):
        self.plant("c-glue/abi.h", "s64 safefetch_scope_zeros(", "u64 safefetch_scope_zeros(")
        self.assert_build_fails("mismatched types")

    def test_a_constant_with_another_value(self):
        self.plant("c-glue/abi.h", "SAFEFETCH_NR_COUNTERS\t", "SAFEFETCH_NR_COUNTERS\t1 + ")
        self.assert_build_fails("assertion failed: Counter::NAMES")

    def test_an_indirect_call(self):
        self.plant_function("call: &dyn Fn()", "call(); call();")
        self.compile()
        self.assertEqual(objects.indirect_callers(self.copy / "core.o"), ["safefetch::planted"])

    def test_an_indirect_call_without_retpolines_is_told_from_a_jump_table(self):
        cases = "".join(f"case {n}: f{n}(); break;" for n in range(8))
        source = f"""
            void {", ".join(f"f{n}(void)" for n in range(8))};
            void table(int n) {{ switch (n) {{ {cases} }} f0(); }}
            void call(void (*f)(void)) {{ f(); f0(); }}
            void tail(void (*f)(void)) {{ f(); }}
        """
        path = self.compile_c(source, "-O2", "-fno-pic")
        self.assertEqual(objects.indirect_callers(path), ["call", "tail"])

    def test_a_symbol_that_is_not_defined(self):
        source = "void safefetch_a(void), kfree(void); void safefetch_b(void) {%s();}"
        for name in ("safefetch_a", "kfree"):
            self.compile_c(source % name)
            self.assertEqual(objects.undefined(self.copy), [name] if name != "kfree" else [])

    def test_a_build_counts_nothing_that_an_earlier_one_left(self):
        with self.kbuild.tree.locked():
            directory = builds.build(self.kbuild, builds.requested()[builds.LEAST])
            read, conditions = builds.sources_read(directory), builds.conditions(self.kbuild)
            self.assertTrue((self.kbuild.objects / OUR_DIR / "c-glue/stats.o").exists())
        self.assertEqual([c for c in conditions if "G_SAFEFETCH_" in c or "feature" in c], [])
        wanted = "c-glue/iter.c c-glue/internal.h c-glue/arch/x86/include/asm/safefetch.h"
        wanted += f" rust/ffi/lib.rs rust/ffi/user.rs {CORE}/lib.rs {CORE}/index/tree.rs"
        self.assertLessEqual(set(map(Path, wanted.split())), read)
        self.assertNotRegex(" ".join(map(str, read)), "stats|detect|monitor/|pin|snapshot|test")


class OptionsTest(unittest.TestCase):
    def test_the_builds_differ_only_in_our_options(self):
        least, packaged, whole = builds.requested().values()
        for other in (packaged, whole):
            self.assertRegex(" ".join(kconfig.differences(least, other)), r"^(SAFEFETCH_\w+ ?)+$")
        added = ["SAFEFETCH_PIN", "SAFEFETCH_SNAPSHOT"]
        self.assertEqual(list(kconfig.differences(packaged, whole)), added)


class StackTest(unittest.TestCase):
    def test_the_deepest_chain_need_not_be_the_longest(self):
        graph = {"a": {"b", "d", "kmalloc"}, "b": {"c"}}
        self.assertEqual(objects.deepest({"a": 8, "b": 8, "c": 8, "d": 24}, graph), ["a", "d"])

    def test_recursion_fails(self):
        self.assertRaises(Failure, objects.deepest, {"a": 8, "b": 8}, {"a": {"b"}, "b": {"a"}})
