# SPDX-License-Identifier: GPL-2.0
"""Compile SafeFetch's directory with each set of options, and ask Kbuild what went into it."""

import os
import re
from pathlib import Path

from tooling import kconfig, selection
from tooling.host import CHECKOUT, output_of, say
from tooling.kbuild import Kbuild
from tooling.tree import OUR_DIR, our_files

from .lines import our_options

# The object directory. The builds take turns in it, and differ only in our own options.
NAME = "tcb"
LEAST = "least"
TEST_OPTIONS = {"TEST", "KUNIT_TEST", "PROFILE", "ABLATIONS", "LIST_CAPACITY"}
# A distribution's kernel has this, unlike defconfig, and so compiles the monitors' BPF side.
DISTRIBUTION = {"BPF_SYSCALL": "y", "BPF_EVENTS": "y"}
# Each compiler then records its frames. The second flag is for our crates alone.
FLAGS = ["KCFLAGS=-fstack-size-section", "RUSTFLAGS_KERNEL=-Zemit-stack-sizes"]


def use_clang() -> None:
    """Only clang records its frames in the objects, as rustc does."""
    if selection.toolchain() != "clang":
        say(
            "Measuring stack frames needs clang, so it compiles these objects whatever TOOLCHAIN is"
        )
    os.environ["TOOLCHAIN"] = "clang"


def requested() -> dict[str, kconfig.Options]:
    """Return the options of each build. The whole one has every option but those for tests."""
    packaged = kconfig.requested("production", []) | DISTRIBUTION
    ours = [n for n in our_options(CHECKOUT) if n.removeprefix("SAFEFETCH_") not in TEST_OPTIONS]
    # Inlining adds no code, and keeps its default since not every compiler can do it.
    features = [name for name in ours if name != "SAFEFETCH_INLINE"]
    return {
        LEAST: packaged | dict.fromkeys(ours, "n"),
        "packaged": packaged,
        "whole": packaged | dict.fromkeys(features, "y"),
    }


def build(kbuild: Kbuild, options: kconfig.Options) -> Path:
    """Return the directory of our objects. Call this with the tree locked."""
    kbuild.configure(options, kbuild.tree.defconfig)
    kbuild.build([*FLAGS, f"{OUR_DIR}/"], [])
    return kbuild.objects / OUR_DIR


def record_of(target: Path) -> str:
    return target.with_name(f".{target.name}.cmd").read_text()


def sources_read(directory: Path) -> set[Path]:
    """Return the checkout's files that went into the latest build. Other objects may be stale."""
    linked = output_of(["llvm-ar", "t", "built-in.a"], cwd=directory).splitlines()
    records = [record_of(directory / name) for name in (*linked, "core.o", "ffi.o", "bindings.rs")]
    inputs = re.findall(r"^(?:source_\S+ :=| ) (\S+)(?: \\)?$", "".join(records), re.M)
    paths = {os.path.normpath(name) for name in inputs}
    return {
        source.relative_to(CHECKOUT)
        for place, source in our_files(CHECKOUT).items()
        if any(path.endswith(f"/{place}") for path in paths)
    }


def conditions(kbuild: Kbuild) -> set[str]:
    """Return the options and the core's features that the latest build had, as a cfg names them."""
    options = kconfig.read([kbuild.objects / ".config"])
    features = re.findall(r'feature="([\w-]+)"', record_of(kbuild.objects / OUR_DIR / "core.o"))
    on = {f"CONFIG_{name}" for name, value in options.items() if value != "n"}
    return on | {f'feature = "{name}"' for name in features}
