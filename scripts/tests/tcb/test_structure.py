# SPDX-License-Identifier: GPL-2.0
"""Break one rule in a copy of the sources, and see the check that is meant for it fail."""

from pathlib import Path

from planting import CORE, CopyCase

from tooling.tcb import imports, structure, unsafety


class StructureTest(CopyCase):
    def assert_found(self, rule, *patterns):
        found = list(rule(self.copy))
        self.assertEqual(len(found), len(patterns), found)
        for text, pattern in zip(found, patterns, strict=True):
            self.assertRegex(text, pattern)

    def problems(self):
        return [use.problem() for use in unsafety.uses(self.copy) if use.problem()]

    def test_the_sources_pass_as_they_are(self):
        for rule in structure.RULES.values():
            self.assert_found(rule)
        self.assertEqual(self.problems(), [])

    def test_a_cycle_in_each_crate(self):
        self.append(f"{CORE}/limits.rs", "use crate::span::Span;")
        self.append("rust/ffi/bindings.rs", "type A = crate::host::Key;")
        self.assert_found(structure.import_cycles, r"limits.rs -> \S*span", "bindings.rs -> .*host")

    def test_each_way_to_import(self):
        def faults(code, where="a/b.rs"):
            crate = dict.fromkeys(("a/b.rs", "a/c.rs", "a/c/d.rs", "e.rs"), "")
            crate |= {"lib.rs": "mod a; mod e; pub use e::E;", "a/mod.rs": "mod b; mod c;"}
            crate |= {"a/c/d.rs": f"use crate::{'a::b::B' if where == 'a/b.rs' else 'a::A'};"}
            crate[where] += code
            return list(imports.faults(Path(), {Path(name): crate[name] for name in crate}))

        for code in (
            "use crate::a::c::d::D;",
            "use crate::{\n    a::{c::{d::D, C}, A},\n    e::E,\n};",
            "use super::c::d::*;",
            "use super::super::a::c::d;",
            "use super::c::{self, C}; fn f() { c::d::f(); }",
            "use super::c as other; type T = other::d::D;",
            "use super::*; type T = c::d::D;",
            "macro_rules! m { () => { $crate::a::c::d::f() }; }",
        ):
            with self.subTest(code):
                self.assertRegex("".join(faults(code)), "a/b.rs -> a/c/d.rs")
        for code in ("use c::d::D;", "type T = self::c::d::D;"):
            self.assertRegex("".join(faults(code, "a/mod.rs")), "a/mod.rs -> a/c/d.rs")
        self.assertEqual(faults("use super::{c::C, A}; pub(in crate::a::c::d) struct B;"), [])
        self.assertEqual(faults("", "a/mod.rs"), [])

    def test_an_import_through_the_root(self):
        self.append(f"{CORE}/span.rs", "use crate::{limits::WORD, Scope};")
        self.append(f"{CORE}/window.rs", "type A = super::Kind;")
        self.assert_found(structure.import_cycles, "span.rs, .* root", "window.rs, .* root")

    def test_a_long_function_under_any_cfg_or_in_a_macro(self):
        def function(name, length):
            return f"fn {name}(\n) {{\n" + "    a('}');\n\n    // b\n" * (length - 3) + "}"

        self.append(f"{CORE}/span.rs", function("fits", 60))
        self.append(f"{CORE}/span.rs", f"#[cfg(any())]\n{function('long', 61)}")
        self.append("rust/ffi/exports.rs", f"export! {{\n{function('exported', 61)}\n}}")
        self.assert_found(structure.long_functions, "^long in .* 61", "^exported in .* 61")

    def test_an_allowed_lint(self):
        self.append(f"{CORE}/span.rs", "#[allow(non_camel_case_types)]\n#[expect(unused)]")
        self.plant("rust/ffi/bindings.rs", "allow(", "allow(dead_code, ")
        self.append("rust/ffi/user.rs", "#[cfg_attr(CONFIG_A, allow(clippy::all))]")
        lints = ("^non_camel_case_types", "^unused", "^dead_code", "^clippy::all")
        self.assert_found(structure.allowed_lints, *lints)

    def test_an_unsafe_block_beside_the_core(self):
        self.append("rust/ffi/exports.rs", "fn a() { unsafe {} }")
        self.append("rust/ffi/memory.rs", "const A: usize = safefetch::PAGE_SIZE;")
        self.append("rust/ffi/user.rs", "use safefetch as other;")
        self.assert_found(structure.unsafe_beside_core, "exports.rs", "memory.rs", "user.rs")

    def test_an_option_in_the_walk_the_region_or_the_index(self):
        self.append(f"{CORE}/cache/walk.rs", 'const A: bool = cfg!(feature = "pin");')
        self.append(f"{CORE}/region/table.rs", '#[cfg(feature = "testing")]\nmod other;')
        self.plant(f"{CORE}/index/mod.rs", 'feature = "testing"', 'feature = "monitor"')
        self.assert_found(structure.options_in_the_walk, "walk.rs", "table.rs", "index/mod.rs")

    def test_a_walk_that_has_moved(self):
        (self.copy / CORE / "cache/walk.rs").unlink()
        self.assert_found(structure.options_in_the_walk, "does not exist")

    def test_parameters_in_another_order(self):
        for old, new in (("(strict,", "(_,"), ("(elide,", "(strict,"), ("(_,", "(elide,")):
            self.plant("c-glue/params.h", old, new)
        self.assert_found(structure.mismatched_parameters, "elide in C, where the core has strict")

    def test_a_parameter_that_the_core_lacks(self):
        self.append("c-glue/params.h", "SAFEFETCH_PARAM(extra, FLAG, 0, 0, 1)")
        self.assert_found(structure.mismatched_parameters, "extra in C, where the core has nothing")

    def test_an_undocumented_block(self):
        self.plant("rust/ffi/user.rs", "// SAFETY:", "// Note:")
        self.assertEqual(self.problems(), ["gives no reason"])

    def test_an_undocumented_function(self):
        self.plant("rust/ffi/user.rs", "# Safety", "# Notes")
        self.assertEqual(self.problems(), ["gives no reason"])

    def test_a_block_in_the_core(self):
        self.append(f"{CORE}/lib.rs", "// SAFETY: None.\nunsafe {}")
        self.assertEqual(self.problems(), ["is outside rust/ffi"])

    def test_a_hook_without_the_stack_protector(self):
        self.plant("Kbuild", "obj-y", "ccflags-y += -fno-stack-protector\nobj-y")
        self.plant("c-glue/uaccess.c", "\nsize_t ", "\n__no_stack_protector size_t ")
        self.plant("c-glue/scope.c", "#include", "/* __no_stack_protector */\n#include")
        self.assert_found(structure.unprotected, "^Kbuild$", "^c-glue/uaccess.c$")

    def test_an_architecture_without_the_stack_protector(self):
        name = "c-glue/arch/x86/Kbuild.include"
        self.plant(name, "ccflags-y +=", "ccflags-y += -fno-stack-protector")
        self.assert_found(structure.unprotected, name)
