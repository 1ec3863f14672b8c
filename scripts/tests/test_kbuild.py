# SPDX-License-Identifier: GPL-2.0
"""Configuring and building, with small makefiles in the place of the kernel's."""

import os
from pathlib import Path
from unittest import mock

from tooling import kconfig
from tooling.host import Failure
from tooling.kbuild import Kbuild

from .fixtures import TreeCase, write


class KbuildTest(TreeCase):
    def kbuild(self, makefile):
        (self.tree.path / "Makefile").unlink()
        write(self.tree.path / "Makefile", makefile)
        kbuild = Kbuild(self.tree, "default", self.top / "build.log")
        kbuild.objects.mkdir(parents=True, exist_ok=True)
        return kbuild

    def build_printing(self, output):
        kbuild = self.kbuild(f"all:\n\t@cat {write(self.top / 'output', output)}\n")
        kbuild.build([], [Path("a.c")])

    def test_dropped_option_fails_and_leaves_no_config(self):
        kbuild = self.kbuild("olddefconfig:\n\t@sed -i /RUST/d $(KCONFIG_CONFIG)\n")
        base = write(self.top / "base.config", "CONFIG_MODVERSIONS=y\n")
        with self.assertRaisesRegex(Failure, "RUST=y became n\nCONFIG_MODVERSIONS cannot"):
            kbuild.configure({"SMP": "y", "RUST": "y"}, base)
        self.assertFalse((kbuild.objects / ".config").exists())

    def test_each_difference_from_a_base_config_is_listed(self):
        kbuild = self.kbuild("olddefconfig:\n\t@sed -i /GONE/d $(KCONFIG_CONFIG)\n")
        options = "CONFIG_KEPT=y\nCONFIG_GONE=m\n# CONFIG_GONE_OFF is not set\nCONFIG_OURS=y\n"
        kbuild.configure({"OURS": "n", "NEW": "y"}, write(self.top / "base.config", options))
        self.assertEqual(kconfig.read([self.top / "dropped.config"]), {"GONE": "m", "OURS": "y"})
        self.assertEqual(kconfig.read([self.top / "added.config"]), {"NEW": "y"})

    def test_rustc_and_bindgen_reach_kbuild(self):
        kbuild = self.kbuild("all:\n\t@echo $(RUSTC) $(HOSTRUSTC) $(BINDGEN)\n")
        with mock.patch.dict(os.environ, RUSTC="cat", BINDGEN=os.path.relpath("/bin/sh")):
            kbuild.make([])
        self.assertRegex(kbuild.log.read_text(), r"^(/\S+/cat ){2}/\S+/sh\n")
        with mock.patch.dict(os.environ, RUSTC="rustc-0"), self.assertRaisesRegex(Failure, "RUSTC"):
            kbuild.make([])

    def test_missing_certificate_fails_before_the_build(self):
        kbuild = self.kbuild("olddefconfig:\n\t@:\n")
        base = write(self.top / "base.config", 'CONFIG_SYSTEM_TRUSTED_KEYS="gone.pem"\n')
        with self.assertRaisesRegex(Failure, "certificate file gone.pem"):
            kbuild.configure({}, base)

    def test_kasan_with_gcc_is_explained(self):
        with self.assertRaisesRegex(Failure, "KASAN .* TOOLCHAIN=clang"):
            kconfig.check({"RUST": "y"}, {"KASAN": "y", "CC_IS_GCC": "y"})

    def test_option_forced_on_fails(self):
        with self.assertRaisesRegex(Failure, "MODULES=n became y"):
            kconfig.check({"MODULES": "n"}, {"MODULES": "y"})

    def test_malformed_fragment_fails(self):
        with self.assertRaisesRegex(Failure, "extra.config:1: not a config option"):
            kconfig.read([write(self.top / "extra.config", "SMP=y\n")])

    def test_baseline_differs_only_in_safefetch(self):
        default, baseline = (kconfig.requested(name, []) for name in ("default", "baseline"))
        changed = {name for name in default if default[name] != baseline[name]}
        self.assertIn("SAFEFETCH", changed)
        self.assertEqual(changed, {name for name in default if name.startswith("SAFEFETCH")})

    def test_failed_make_names_the_log(self):
        with self.assertRaisesRegex(Failure, "build failed: see .*build.log"):
            self.kbuild("all:\n\t@false\n").build([], [])

    def test_our_warnings_fail(self):
        for warning in (
            f"{self.tree.path}/security/safefetch/x.c:1:2: warning: unused",
            f"{self.tree.path}/a.c:1:2: warning: unused",
            "b.c:1:2: warning: x\n    1 | y\ninclude/linux/safefetch.h:3:4: note: expanded from",
            "a.o: warning: objtool: f+0x1: call to g() with UACCESS enabled",
            "vmlinux.o: warning: objtool: safefetch_read+0x1: unreachable instruction",
            f"warning: unused\n  --> {self.tree.path}/security/safefetch/rust/lib.rs:1:2",
            "Symbol _RINvNtCs_9safefetch5elide too long for kallsyms (555 >= 512).",
        ):
            with self.subTest(warning), self.assertRaisesRegex(Failure, "without warnings"):
                self.build_printing(warning)

    def test_upstream_warning_passes(self):
        self.build_printing(f"{self.tree.path}/b.c:1:2: warning: unused\n")

    def test_warning_fails_the_next_build_too(self):
        makefile = "$(O)/a.o: a.c\n\t@touch $@; echo 'a.o: warning: objtool: x'\n"
        for _ in range(2):
            with self.assertRaisesRegex(Failure, "without warnings"):
                self.kbuild(makefile).build([], [Path("a.c")])
