# SPDX-License-Identifier: GPL-2.0
"""Build a user's out-of-tree modules against the kernel that scans them."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from tooling.host import Failure
from tooling.kbuild import Kbuild


@dataclass(frozen=True)
class Modules:
    source: Path
    # Kbuild writes beside the source, so it gets a copy.
    copy: Path

    def build(self, kbuild: Kbuild) -> None:
        if not (kbuild.objects / "Module.symvers").exists():
            raise Failure(f"the {kbuild.name} kernel was not built for modules: scan another")
        shutil.copytree(self.source, self.copy, ignore=shutil.ignore_patterns(".git", "*.o"))
        # A fetch that ends its function must still have that on its stack.
        flags = ["KCFLAGS=-g -fno-optimize-sibling-calls", "KRUSTFLAGS=-g"]
        kbuild.make([f"M={self.copy}", *flags, "modules"])
        if not self.files():
            raise Failure(f"{self.source} builds no module: it needs a line such as obj-m += x.o")

    def files(self) -> list[Path]:
        """Return them in the order of obj-m, in which they are loaded."""
        names = (self.copy / "modules.order").read_text().split()
        return [(self.copy / name).with_suffix(".ko") for name in names]

    @staticmethod
    def tag(module: Path) -> str:
        """Return what the kernel prints after a symbol of this module."""
        return f" [{module.stem.replace('-', '_')}]"


def check_source(directory: Path) -> None:
    if not any((directory / name).is_file() for name in ("Kbuild", "Makefile")):
        raise Failure(f"{directory} is not a directory with a Kbuild file or a Makefile")
