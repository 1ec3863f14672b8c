# SPDX-License-Identifier: GPL-2.0
import subprocess
import unittest
from pathlib import Path

from tooling import stripping
from tooling.host import CHECKOUT, Failure, use_tools

RUST = """\
// The options.
#[cfg(feature = "a")]
mod a;

/// Gone.
#[cfg(CONFIG_A)]
#[inline]
fn gone() {
    let _ = "}";
}

#[cfg(any(feature = "a", feature = "ab"))]
fn shared() {}

#[cfg(not(any(feature = "a", CONFIG_A)))]
fn fallback() {}
"""


def setUpModule():
    subprocess.run([CHECKOUT / "scripts/setup", "unifdef"], check=True)
    use_tools()


def without(name, text, *options):
    return stripping.tidied(Path(name), stripping.without_options(Path(name), text, options))


class StrippingTest(unittest.TestCase):
    def test_rust_loses_what_only_an_absent_option_needs(self):
        expected = '#[cfg(feature = "ab")]\nfn shared() {}\n\nfn fallback() {}\n'
        self.assertEqual(without("x.rs", "\n" + RUST, "a", "A"), expected)

    def test_a_condition_that_is_not_understood_is_refused(self):
        with self.assertRaisesRegex(Failure, "x.rs:1: cannot evaluate"):
            without("x.rs", "#[cfg(all(CONFIG_A, CONFIG_B))]\nfn f() {}\n", "A")

    def test_c_keeps_the_other_branch_and_other_options(self):
        text = "#ifdef CONFIG_A\na\n#else\nb\n#endif\n#ifdef CONFIG_AB\nc\n#endif\n"
        self.assertEqual(without("x.c", text, "A"), "b\n#ifdef CONFIG_AB\nc\n#endif\n")

    def test_kconfig_and_kbuild_lose_only_that_option(self):
        kconfig = "# Why.\nconfig A\n\tbool\n\n\t  Help.\n\nconfig AB\n\tbool\n"
        self.assertEqual(without("Kconfig", kconfig, "A"), "config AB\n\tbool\n")
        kbuild = "x-$(CONFIG_A) += a.o\nx-$(CONFIG_AB) += b.o\n"
        self.assertEqual(without("Kbuild", kbuild, "A"), "x-$(CONFIG_AB) += b.o\n")

    def test_a_version_test_leaves_its_line_s_branch(self):
        text = "#include <linux/version.h>\n#if LINUX_VERSION_MAJOR >= 7\nnew\n#else\nold\n#endif\n"
        self.assertEqual(stripping.for_line(text, "7.3"), "new\n")
        self.assertEqual(stripping.for_line(text, "6.12"), "old\n")

    def test_a_file_takes_its_place_in_the_build_with_it(self):
        texts = {
            Path("s/lib.rs"): "mod a;\nmod ab;\n\npub use a::{\n    X,\n};\npub use ab::Y;\n",
            Path("s/a/mod.rs"): "",
            Path("s/Kbuild"): "x-$(and A, B) += c/a.o\nx-y += c/b.o d/b.o\n",
            Path("s/c/a.c"): "",
            Path("s/c/b.c"): "",
        }
        for name in ("s/a/mod.rs", "s/c/a.c", "s/c/b.c"):
            stripping.remove(texts, Path(name))
        self.assertEqual(list(texts.values()), ["mod ab;\n\npub use ab::Y;\n", "x-y += d/b.o\n"])
