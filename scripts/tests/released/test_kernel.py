# SPDX-License-Identifier: GPL-2.0
"""The released Kconfig symbols, and the headers of the kernel named by GUEST_CONFIG."""

import os
import shutil
from pathlib import Path

from tests.fixtures import KernelCase
from tooling import kconfig
from tooling.host import CHECKOUT, Failure
from tooling.kbuild import Kbuild
from tooling.tcb.objects import symbols

HERE = Path(__file__).parent
CONFIG = os.environ.get("GUEST_CONFIG", "default")


class KernelTest(KernelCase):
    def test_kconfig_keeps_each_option_of_a_stored_fragment(self):
        fragment = HERE / "stored/fragment.config"
        self.assertLessEqual(kconfig.read([fragment]).items(), self.resolve(fragment).items())

    def resolve(self, fragment):
        wanted = kconfig.requested("default", [fragment])
        return self.configured("configs", wanted, None, kconfig.yielding("default", [fragment]))[1]

    def test_a_stored_fragment_need_not_turn_off_newer_options(self):
        resolved = self.resolve(HERE / "stored/without.config")
        self.assertEqual((resolved["SAFEFETCH"], resolved["MODULES"]), ("n", "n"))

    def test_a_newer_option_that_the_fragment_asks_for_is_not_dropped(self):
        fragment = self.scratch / "contrary.config"
        fragment.write_text("# CONFIG_MODULES is not set\nCONFIG_MODULE_UNLOAD=y\n")
        with self.assertRaisesRegex(Failure, "CONFIG_MODULE_UNLOAD=y became n"):
            self.resolve(fragment)

    def test_the_symbol_that_no_fragment_can_set(self):
        self.assertIn("config SAFEFETCH_INLINE", (CHECKOUT / "Kconfig").read_text().splitlines())

    def test_a_driver_compiles_and_would_link(self):
        driver = shutil.copytree(HERE / "driver", self.scratch / "driver")
        kbuild = Kbuild(self.tree, CONFIG, self.scratch / "log")
        kbuild.make([f"M={driver}", "modular.o", "builtin.o"])
        known = set((kbuild.objects / "System.map").read_text().split())
        needed = [f"__ksymtab_{name}" for name in symbols(driver / "modular.o", "-u")]
        needed += symbols(driver / "builtin.o", "-u")
        self.assertEqual([name for name in needed if name not in known], [])
