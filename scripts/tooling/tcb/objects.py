# SPDX-License-Identifier: GPL-2.0
"""Compile SafeFetch's directory for production, and read the objects."""

import json
import os
import re
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from tooling import kconfig, selection
from tooling.host import Failure, output_of, say
from tooling.kbuild import Kbuild
from tooling.tree import OUR_DIR, Tree

NAME = "tcb"
# The packaged kernel has these too, and they are counted apart.
OPTIONAL = {"SAFEFETCH_DETECT": "n", "SAFEFETCH_MONITOR": "n"}
# Each compiler then records its frames. The second flag is for our crates alone.
FLAGS = ["KCFLAGS=-fstack-size-section", "RUSTFLAGS_KERNEL=-Zemit-stack-sizes"]


def use_clang() -> None:
    """Only clang records its frames in the objects, as rustc does."""
    if selection.toolchain() != "clang":
        say(
            "Measuring stack frames needs clang, so it compiles these objects whatever TOOLCHAIN is"
        )
    os.environ["TOOLCHAIN"] = "clang"


def build(tree: Tree) -> Kbuild:
    """Call this with the tree locked."""
    kbuild = Kbuild(tree, NAME, selection.output(NAME) / "build.log")
    kbuild.configure(kconfig.requested("production", []) | OPTIONAL, tree.defconfig)
    kbuild.build([*FLAGS, f"{OUR_DIR}/"], [])
    return kbuild


def sources_read(directory: Path) -> set[Path]:
    """Return our files that Kbuild has recorded as inputs of an object."""
    records = "".join(path.read_text() for path in directory.rglob(".*.cmd"))
    names = re.findall(rf"/{OUR_DIR}/(\S+\.(?:c|h|rs))\b", records)
    return {Path(os.path.normpath(name)) for name in names}


def symbols(path: Path, which: str) -> list[str]:
    return output_of(["llvm-nm", "--extern-only", "--format=just-symbols", which, path]).split()


def undefined(directory: Path) -> list[str]:
    """Return the symbols of SafeFetch that its objects need, and that none of them has."""
    needed, defined = (set(symbols(directory / "built-in.a", w)) for w in ("-u", "--defined-only"))
    return sorted(name for name in needed - defined if "safefetch" in name)


def frames(path: Path) -> dict[str, int]:
    """Return each function's own stack, with its return address."""
    command = ["llvm-readobj", "--stack-sizes", "--elf-output-style=JSON", "--demangle"]
    (listing,) = json.loads(output_of([*command, path]))
    entries = (each["Entry"] for each in listing["StackSizes"])
    return {name: entry["Size"] + 8 for entry in entries for name in entry["Functions"]}


def calls(path: Path) -> dict[str, set[str]]:
    """Return what each function calls or jumps to. path must be fully linked."""
    graph: dict[str, set[str]] = {}
    callees: set[str] = set()
    for line in output_of(["llvm-objdump", "-dC", "--no-show-raw-insn", path]).splitlines():
        if match := re.fullmatch(r"[0-9a-f]+ <(.*)>:", line):
            callees = graph.setdefault(match[1], set())
        elif match := re.search(r"\t(?:callq?|j[a-z]+)\t0x[0-9a-f]+ <([^+]*)>$", line):
            callees.add(match[1])
    return graph


def deepest(sizes: Mapping[str, int], graph: Mapping[str, set[str]]) -> list[str]:
    """Return the chain of our functions that takes the most stack."""

    def depth(chain: list[str]) -> int:
        return sum(sizes[name] for name in chain)

    ours = {name: sorted(graph.get(name, set()) & sizes.keys()) for name in sorted(sizes)}
    chains: dict[str, list[str]] = {}
    try:
        for name in TopologicalSorter(ours).static_order():
            chains[name] = [name, *max((chains[c] for c in ours[name]), key=depth, default=[])]
    except CycleError as cycle:
        raise Failure(f"{cycle.args[1][0]} is recursive, so its stack has no bound") from None
    return max((chains[name] for name in ours), key=depth)


def link(directory: Path, image: Path) -> None:
    """Resolve the calls between our objects, so that the disassembly names them."""
    options = ["--unresolved-symbols=ignore-all", "--entry=0", "--noinhibit-exec", "--no-warnings"]
    output_of(["ld.lld", *options, "--whole-archive", directory / "built-in.a", "-o", image])
