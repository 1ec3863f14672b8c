# SPDX-License-Identifier: GPL-2.0
"""A miniature kernel source and checkout."""

import tempfile
import unittest
from pathlib import Path

from tooling.tree import Tree


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def source(directory, line="6.12"):
    write(directory / "Makefile", "VERSION = {}\nPATCHLEVEL = {}\n".format(*line.split(".")))
    return directory


class TreeCase(unittest.TestCase):
    def setUp(self):
        self.top = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.source = source(self.top / "source")
        self.checkout = self.top / "checkout"
        write(self.source / "a.c", "old\n")
        write(self.source / "b.c", "old\n")
        write(self.checkout / "Kbuild", "obj-y += x.o\n")
        self.tree = Tree(self.source, self.top / "safefetch")
        self.tree.unpack()

    def patch(self, number, name, old, new):
        return write(
            self.checkout / f"c-glue/patches/6.12/{number:04}-edit.patch",
            f"Subject: edit\n\nThe reason.\n\ndiff --git a/{name} b/{name}\n"
            f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-{old}\n+{new}\n",
        )
