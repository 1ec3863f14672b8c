# SPDX-License-Identifier: GPL-2.0
"""Choosing the kernel line and the compiler."""

import os
import re
import shutil
import unittest
from pathlib import Path

from tooling.host import BUILD

from .fixtures import CommandCase, source, write

DRY_RUN = ("scripts/kernel", "--dry-run")
RELEASE = Path("/etc/debian_version")


class SelectionTest(CommandCase):
    def directory(self, **variables):
        path = Path(self.output(*DRY_RUN, "--config=debug", **variables).strip())
        return str(path.relative_to(BUILD))

    def test_each_selection_has_a_directory(self):
        for kernel, toolchain, expected in (
            ("", "", "debug"),
            ("6.12", "clang", "debug"),
            ("7.3", "", "debug-7.3"),
            ("", "gcc", "debug-gcc"),
            ("7.3", "gcc", "debug-7.3-gcc"),
        ):
            self.assertEqual(self.directory(KERNEL=kernel, TOOLCHAIN=toolchain), expected)

    def test_the_source_gives_the_line(self):
        tree = source(self.top / "my linux", "7.3")
        source(tree / "Documentation", "6.12")
        tarball = shutil.make_archive(self.top / "linux", "xztar", self.top, tree.name)
        for path in (tree, tarball, "~/my linux"):
            self.assertEqual(self.directory(KERNEL_SRC=path), "debug-7.3")

    def test_a_bad_selection_names_the_good_ones(self):
        lines = r"6\.12\.y (and|or) 7\.3\.y"
        for complaint, variables in (
            ("KERNEL=6.18 .* 6.12 or 7.3", {"KERNEL": "6.18"}),
            ("TOOLCHAIN=llvm .* clang or gcc", {"TOOLCHAIN": "llvm"}),
            (f"is Linux 6.1: .*{lines}", {"KERNEL_SRC": source(self.top / "old", "6.1")}),
            (f"not Linux source: .*{lines}", {"KERNEL_SRC": self.top}),
            ("not look like a tar", {"KERNEL_SRC": write(self.top / "a.tar", "text\n" * 200)}),
            (f"no ~nobody-here/x: .*{lines}", {"KERNEL_SRC": "~nobody-here/x"}),
            ("KERNEL=7.3, but .* 6.12", {"KERNEL": "7.3", "KERNEL_SRC": source(self.top / "a")}),
        ):
            with self.subTest(complaint):
                self.assert_refused(complaint, *DRY_RUN, **variables)

    def test_a_relative_source_is_found_from_another_directory(self):
        path = os.path.relpath(source(self.top / "my $linux", "7.3"), BUILD.parent)
        probe = "--eval=probe: ; @cd scripts && ./kernel --dry-run"
        self.assertRegex(self.output("make", probe, "probe", f"KERNEL_SRC={path}"), "-7.3$")

    def test_a_variant_cannot_take_the_directory_of_another_selection(self):
        for name in ("default-7.3", "debug-gcc", "baseline-7.3-gcc"):
            self.assert_refused("cannot be named", *DRY_RUN, "--name", name)

    def test_a_line_that_debian_has_dropped(self):
        self.stub("apt-get", 'case "$1" in indextargets) echo deb ;; *) exit 1 ;; esac')
        complaint = "cannot fetch linux-7.3.* set KERNEL_SRC"
        self.assert_refused(complaint, "scripts/kernel-source", KERNEL="7.3")
        self.assertEqual(list(self.top.glob(".cache/safefetch/debian/*")), [])

    def test_a_cache_path_that_kbuild_cannot_handle(self):
        for cache in (self.top / "my cache", self.top / "my:cache"):
            for command in ("scripts/setup", "scripts/kernel"):
                self.assert_refused("cache path .* space or a colon", command, XDG_CACHE_HOME=cache)
            self.assertFalse(cache.exists())


@unittest.skipUnless(
    RELEASE.exists() and re.match(r"1[23]\.", RELEASE.read_text()), "needs Debian 12 or 13"
)
class SetupTest(CommandCase):
    def setUp(self):
        super().setUp()
        self.stub("dpkg-query", 'echo "$3" >>"$HOME/wanted"; echo installed')
        self.stub("bindgen", "echo bindgen 99")

    def wants_debians_source(self, **variables):
        wanted = write(self.top / "wanted", "")
        self.output("scripts/setup", **variables)
        return "linux-source-6.12" in wanted.read_text()

    def test_only_the_default_line_is_installed(self):
        self.assertTrue(self.wants_debians_source())
        self.assertFalse(self.wants_debians_source(KERNEL="7.3"))
        self.assertFalse(self.wants_debians_source(KERNEL_SRC=source(self.top / "linux", "7.3")))

    def test_an_unsupported_line_is_refused(self):
        self.assert_refused("^setup: KERNEL=6.18 .* 6.12 or 7.3", "scripts/setup", KERNEL="6.18")
        old = source(self.top / "linux", "6.1")
        self.assert_refused("^setup: .* is Linux 6.1: ", "scripts/setup", KERNEL_SRC=old)
