# SPDX-License-Identifier: GPL-2.0
"""A copy of the sources, in which a test plants a fault."""

import shutil
import tempfile
import unittest
from pathlib import Path

from tooling.host import CHECKOUT, use_tools

CORE = "rust/safefetch/src"


class CopyCase(unittest.TestCase):
    def setUp(self):
        use_tools()
        self.copy = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for name in ("c-glue", "rust"):
            shutil.copytree(
                CHECKOUT / name, self.copy / name, ignore=shutil.ignore_patterns("target")
            )
        for name in ("Kbuild", "Kconfig"):
            shutil.copy(CHECKOUT / name, self.copy)

    def plant(self, name, old, new):
        text = (self.copy / name).read_text()
        self.assertIn(old, text)
        (self.copy / name).write_text(text.replace(old, new, 1))

    def append(self, name, code):
        with (self.copy / name).open("a") as file:
            file.write(f"{code}\n")
