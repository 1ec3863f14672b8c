# SPDX-License-Identifier: GPL-2.0
"""Plant one fault in a copy of the sources, and see the check that is meant for it fail."""

import os
import shutil
import subprocess
import tempfile
import tomllib
import unittest
from pathlib import Path
from unittest import mock

from tooling.host import CHECKOUT, Failure, build_lock, use_tools
from tooling.kbuild import Kbuild
from tooling.tcb import lines, objects, unsafety
from tooling.tree import OUR_DIR, Tree

FILES = tomllib.loads((CHECKOUT / "scripts/tooling/tcb/budget.toml").read_text())["files"]


class PlantedTest(unittest.TestCase):
    def setUp(self):
        use_tools()
        objects.use_clang()
        self.copy = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("c-glue", "rust"):
            shutil.copytree(CHECKOUT / name, self.copy / name)
        for name in ("Kbuild", "Kconfig"):
            shutil.copy(CHECKOUT / name, self.copy)

    def plant(self, name, old, new):
        text = (self.copy / name).read_text()
        self.assertIn(old, text)
        (self.copy / name).write_text(text.replace(old, new, 1))

    def compile(self):
        """Run our Kbuild rules on the copy, against the kernel that make tcb prepared."""
        with build_lock():
            kbuild = Kbuild(Tree.selected(), objects.NAME, self.copy / "log")
            kbuild.make([f"M={self.copy}", "ffi.o"])

    def assert_build_fails(self, complaint):
        self.assertRaises(Failure, self.compile)
        self.assertRegex((self.copy / "log").read_text(), complaint)

    def problems(self):
        return [use.problem() for use in unsafety.uses(self.copy, FILES["host"]) if use.problem()]

    def test_the_sources_pass_as_they_are(self):
        self.compile()
        self.assertEqual(self.problems(), [])

    def test_a_panic(self):
        advice = "Some(match self {"
        self.plant("rust/safefetch/src/counter.rs", advice, f"assert!(self > Self::Hit); {advice}")
        self.assert_build_fails(r"(?s)panic.*can this code panic\?")

    def test_an_export_of_another_type(self):
        self.plant("c-glue/abi.h", "s64 safefetch_scope_zeros(", "u64 safefetch_scope_zeros(")
        self.assert_build_fails("mismatched types")

    def test_a_constant_with_another_value(self):
        self.plant("c-glue/abi.h", "SAFEFETCH_KEY_WORDS\t", "SAFEFETCH_KEY_WORDS\t1 + ")
        self.assert_build_fails("assertion failed: safefetch::KEY_WORDS")

    def test_an_undocumented_block(self):
        self.plant("rust/ffi/user.rs", "// SAFETY:", "// Note:")
        self.assertEqual(self.problems(), ["gives no reason"])

    def test_an_undocumented_function(self):
        self.plant("rust/ffi/user.rs", "# Safety", "# Notes")
        self.assertEqual(self.problems(), ["gives no reason"])

    def test_a_block_in_the_core(self):
        self.plant("rust/safefetch/src/lib.rs", "mod cache;", "// SAFETY: None.\nunsafe {}")
        self.assertEqual(self.problems(), ["is outside rust/ffi"])

    def test_a_hook_without_the_stack_protector(self):
        self.assertEqual(lines.unprotected(self.copy), [])
        self.plant("Kbuild", "obj-y", "ccflags-y += -fno-stack-protector\nobj-y")
        self.plant("c-glue/uaccess.c", "\nsize_t ", "\n__no_stack_protector size_t ")
        self.plant("c-glue/scope.c", "#include", "/* __no_stack_protector */\n#include")
        self.assertEqual(lines.unprotected(self.copy), [Path("Kbuild"), Path("c-glue/uaccess.c")])

    def test_an_architecture_without_the_stack_protector(self):
        name = "c-glue/arch/x86/Kbuild.include"
        self.plant(name, "ccflags-y +=", "ccflags-y += -fno-stack-protector")
        self.assertEqual(lines.unprotected(self.copy), [Path(name)])

    def test_production_code_that_is_called_optional(self):
        with build_lock():
            read = objects.sources_read(Tree.selected().objects(objects.NAME) / OUR_DIR)
        wrong = ["c-glue/gone.c", "c-glue/internal.h", "c-glue/iter.c", "rust/*/src/index/*"]
        files = {"optional": FILES["optional"] + wrong}
        self.assertEqual(lines.misfiled(self.copy, files, read), wrong)

    def test_a_symbol_that_is_not_defined(self):
        source = "void safefetch_a(void), kfree(void); void safefetch_b(void) {%s();}"
        for name in ("safefetch_a", "kfree"):
            command = ["clang", "-xc", "-c", "-", "-o", self.copy / "built-in.a"]
            subprocess.run(command, input=source % name, text=True, check=True)
            self.assertEqual(objects.undefined(self.copy), [name] if name != "kfree" else [])

    def test_growth_is_counted_in_its_own_part(self):
        before = lines.count(self.copy, FILES, ["SAFEFETCH"])
        code = (
            '/* a\n b */\n\nchar *c = "/*";\n#ifdef CONFIG_SAFEFETCH_PIN\nint d, // e\nf;\n#endif\n'
        )
        for name in ("scope.c", "detect/report.c", "testing/test.c"):
            self.plant(f"c-glue/{name}", "#include", f"{code}#include")
        growth = lines.count(self.copy, FILES, ["SAFEFETCH"]) - before
        self.assertEqual(growth, {"production: C": 1, "optional: C": 2 + 3})

    def test_only_the_selected_lines_patches_count_and_each_in_its_part(self):
        self.enterContext(mock.patch.dict(os.environ, KERNEL="7.3", KERNEL_SRC=""))

        def measure():
            parts = lines.by_part(lines.patches(self.copy, FILES))
            return lines.count(self.copy, FILES, ["SAFEFETCH"]), parts

        before, parts = measure()
        for place in ("7.3/opt-outs", "common/demo", "common/tests", "6.12/required"):
            patch = self.copy / "c-glue/patches" / place / "0099-new.patch"
            patch.write_text("--- a/new.c\n+++ b/new.c\n+int a;\n+int b;\n")
        self.plant("c-glue/include/linux/safefetch_demo.h", "#include", "int c;\n#include")
        after, grown = measure()
        self.assertEqual(after - before, {"production: kernel edits": 2})
        self.assertEqual(list(parts), ["required", "opt-outs", "elision", "optional"])
        added, files = parts["opt-outs"]
        self.assertEqual(grown, parts | {"opt-outs": (added + 2, files + 1)})


class StackTest(unittest.TestCase):
    def test_the_deepest_chain_need_not_be_the_longest(self):
        graph = {"a": {"b", "d", "kmalloc"}, "b": {"c"}}
        self.assertEqual(objects.deepest({"a": 8, "b": 8, "c": 8, "d": 24}, graph), ["a", "d"])

    def test_recursion_fails(self):
        self.assertRaises(Failure, objects.deepest, {"a": 8, "b": 8}, {"a": {"b"}, "b": {"a"}})
