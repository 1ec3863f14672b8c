# SPDX-License-Identifier: GPL-2.0
"""Build a user's out-of-tree modules against the kernel that scans them."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from tooling import selection
from tooling.host import Failure
from tooling.kbuild import Kbuild

# Each fetch in the source must stay a call of its own, with its function on the stack.
APART = ("-enable-tail-merge=0", "-simplifycfg-hoist-common=0", "-simplifycfg-sink-common=0")
C_FLAGS = {
    "clang": " ".join(f"-mllvm {flag}" for flag in APART),
    "gcc": "-fno-crossjumping -fno-tree-tail-merge -fno-ipa-icf",
}
RUST_FLAGS = " ".join(f"-Cllvm-args={flag}" for flag in APART)


@dataclass(frozen=True)
class Modules:
    source: Path
    # Kbuild writes beside the source, so it gets a copy.
    copy: Path

    def build(self, kbuild: Kbuild) -> None:
        if not (kbuild.objects / "Module.symvers").exists():
            raise Failure(f"the {kbuild.name} kernel was not built for modules: scan another")
        shutil.copytree(self.source, self.copy, ignore=shutil.ignore_patterns(".git", "*.o"))
        c_flags = f"KCFLAGS=-g -fno-optimize-sibling-calls {C_FLAGS[selection.toolchain()]}"
        kbuild.make([f"M={self.copy}", c_flags, f"KRUSTFLAGS=-g {RUST_FLAGS}", "modules"])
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
