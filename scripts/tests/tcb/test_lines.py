# SPDX-License-Identifier: GPL-2.0
"""Plant lines of code, and see each counted in the builds that compile it."""

import os
from collections import Counter
from pathlib import Path
from unittest import mock

from planting import CORE, CopyCase

from tooling.host import Failure
from tooling.tcb import lines, source

OFF = '#[cfg(feature = "pin")]\n'
# What rustfmt writes. Each is followed by code that must stay.
ITEMS = [
    "mod a;",
    "use a::{\n    b,\n    c,\n};",
    "type A<P> =\n    B<P, C>;",
    "field: Option<(A, B)>,",
    "field: a\n    .b(),",
    "Self::A => {\n    b('{', \"}\");\n}",
    "if a {\n    b();\n} else {\n    c();\n}",
    "let a = match b {\n    _ => c,\n}\n.d();",
    "#[inline]\n/// }\nfn a(b: [u8; 2]) {\n    c(); // {\n}",
    "pub(crate) fn a<\n    T,\n>(\n    b: T,\n) -> u8\nwhere\n    T: A,\n{\n    0\n}",
]


class CountTest(CopyCase):
    def count(self, conditions=(), parts=lines.LEAST_PARTS):
        read = map(Path, ("c-glue/scope.c", "rust/ffi/user.rs", f"{CORE}/span.rs"))
        return Counter(lines.count(self.copy, read, {"CONFIG_SAFEFETCH", *conditions}, parts))

    def configured(self, text, *conditions):
        (self.copy / "a.rs").write_text(text)
        return source.configured_rust(self.copy / "a.rs", conditions)

    def test_growth_is_counted_where_it_is_compiled(self):
        pin = ("CONFIG_SAFEFETCH_PIN", 'feature = "pin"')
        before, before_pin = self.count(), self.count(pin)
        c = '/* a\n b */\n\nchar *c = "/*";\n#ifdef CONFIG_SAFEFETCH_PIN\nint d, // e\nf;\n#endif'
        for name in ("scope.c", "detect/report.c"):
            self.append(f"c-glue/{name}", c)
        self.append("rust/ffi/user.rs", "#[cfg(CONFIG_SAFEFETCH_PIN)]\nmod a;")
        self.append(f"{CORE}/span.rs", f"/// A.\n#[inline]\n{OFF}fn a() {{}}\nmod b;")
        self.assertEqual(self.count() - before, {"C": 1, lines.TRUSTED: 1, lines.CORE: 1})
        growth = {"C": 3, "FFI crate": 2, lines.TRUSTED: 5, lines.CORE: 4}
        self.assertEqual(self.count(pin) - before_pin, growth)

    def test_a_header_that_only_the_patches_include(self):
        before = self.count()
        self.append("c-glue/include/linux/safefetch_probe.h", "int a;")
        self.assertEqual(self.count() - before, {"C": 1, lines.TRUSTED: 1})

    def test_a_file_of_no_layer(self):
        with self.assertRaisesRegex(Failure, "rust/other.rs, which belongs to no layer"):
            lines.count(self.copy, [Path("rust/other.rs")], [], [])

    def test_a_false_cfg_removes_one_item(self):
        for item in ITEMS:
            with self.subTest(item):
                text = f"before;\n{OFF}{item}\n{{\n    after;\n}}\n"
                self.assertEqual(self.configured(text).split(), ["before;", "{", "after;", "}"])
                kept = self.configured(text, 'feature = "pin"')
                self.assertEqual(source.code_lines(kept), source.code_lines(text))

    def test_a_false_cfg_removes_the_last_expression_of_a_block(self):
        self.assertEqual(self.configured(f"{{\n{OFF}a(\n    b,\n)\n}}").split(), ["{", "}"])

    def test_predicates(self):
        predicate = 'all(CONFIG_A, not(any(CONFIG_B, feature = "c")))'
        sets = ([], ["CONFIG_A"], ["CONFIG_A", "CONFIG_B"], ["CONFIG_A", 'feature = "c"'])
        self.assertEqual([source.holds(predicate, s) for s in sets], [False, True, False, False])

    def test_what_is_not_understood_is_refused(self):
        for text in (
            "#[cfg(unix)]\nmod a;",
            "#![cfg(CONFIG_A)]",
            "#[cfg_attr(CONFIG_A, inline)]\nfn a() {}",
            "fn a(#[cfg(CONFIG_A)] b: u8) {}",
            "#[cfg(any(\n    CONFIG_A,\n))]\nmod a;",
            f"a(\n{OFF}b\n);",
        ):
            with self.subTest(text), self.assertRaisesRegex(Failure, r"a\.rs:\d: cannot"):
                self.configured(text)

    def test_only_the_selected_lines_patches_count_and_each_in_its_part(self):
        self.enterContext(mock.patch.dict(os.environ, KERNEL="7.3", KERNEL_SRC=""))
        least, most = self.count(), self.count(parts=lines.ALL_PARTS)
        parts = lines.by_part(self.copy)
        for place in ("7.3/opt-outs", "common/optional", "common/demo", "6.12/required"):
            patch = self.copy / "c-glue/patches" / place / "0099-new.patch"
            patch.write_text("--- a/new.c\n+++ b/new.c\n+int a;\n+int b;\n")
        self.assertEqual(self.count() - least, {lines.EDITS: 2, lines.TRUSTED: 2})
        self.assertEqual((self.count(parts=lines.ALL_PARTS) - most)[lines.EDITS], 4)
        grown = {
            part: (parts[part][0] + 2, parts[part][1] + 1) for part in ("opt-outs", "optional")
        }
        self.assertEqual(lines.by_part(self.copy), parts | grown)
