# SPDX-License-Identifier: GPL-2.0
"""The released Kconfig symbols, and the headers of the kernel named by GUEST_CONFIG."""

import os
import shutil
import tempfile
import unittest
from pathlib import Path

from tooling import kconfig
from tooling.host import CHECKOUT, build_lock, use_tools
from tooling.kbuild import Kbuild
from tooling.tcb.objects import symbols
from tooling.tree import Tree

HERE = Path(__file__).parent
CONFIG = os.environ.get("GUEST_CONFIG", "default")


class KernelTest(unittest.TestCase):
    def setUp(self):
        use_tools()
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.tree = Tree.selected()
        self.enterContext(build_lock())
        self.tree.update(CHECKOUT)

    def test_kconfig_keeps_each_option_of_a_stored_fragment(self):
        fragment = HERE / "stored/fragment.config"
        kbuild = Kbuild(self.tree, "released", self.scratch / "log")
        kbuild.configure(kconfig.requested("default", [fragment]), None)
        resolved = (kbuild.objects / ".config").read_text().splitlines()
        wanted = [line for line in fragment.read_text().splitlines() if line.startswith("CONFIG_")]
        self.assertEqual([line for line in wanted if line not in resolved], [])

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
