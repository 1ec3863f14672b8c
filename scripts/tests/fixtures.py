# SPDX-License-Identifier: GPL-2.0
"""A miniature kernel source and checkout."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from tooling import kconfig
from tooling.host import BUILD, CHECKOUT, use_tools
from tooling.kbuild import Kbuild
from tooling.tree import Tree


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def source(directory, line="6.12"):
    write(directory / "Makefile", "VERSION = {}\nPATCHLEVEL = {}\n".format(*line.split(".")))
    return directory


class CommandCase(unittest.TestCase):
    """Runs commands as a user would, with a home directory and a cache of their own."""

    def setUp(self):
        self.top = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.stubs = self.top / "stubs"

    def stub(self, path, script):
        write(self.stubs / path, f"#!/bin/sh\n{script}\n").chmod(0o755)

    def run_command(self, *command, cwd=CHECKOUT, **variables):
        environment = {"PATH": f"{self.stubs}:{os.environ['PATH']}", "HOME": self.top} | variables
        pipes = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True}
        return subprocess.run(command, cwd=cwd, env=environment, timeout=60, **pipes)

    def output(self, *command, **variables):
        result = self.run_command(*command, **variables)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def assert_refused(self, complaint, *command, **variables):
        result = self.run_command(*command, **variables)
        self.assertNotIn("Traceback", result.stderr)
        self.assertRegex(result.stderr, complaint)
        self.assertEqual((bool(result.returncode), result.stdout), (True, ""))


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

    def patch(self, number, name, old, new, part=""):
        return write(
            self.checkout / "c-glue/patches/6.12" / part / f"{number:04}-edit.patch",
            f"Subject: edit\n\nThe reason.\n\ndiff --git a/{name} b/{name}\n"
            f"--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-{old}\n+{new}\n",
        )


class KernelCase(unittest.TestCase):
    """Works on the selected kernel source, with the series applied."""

    def setUp(self):
        use_tools()
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.tree = Tree.selected()
        self.enterContext(self.tree.locked())

    def configured(self, name, options, base=None, yielding=()):
        kbuild = Kbuild(self.tree, name, BUILD / f"logs/{name}/build.log")
        kbuild.configure(options, base, yielding)
        return kbuild, kconfig.read([kbuild.objects / ".config"])
