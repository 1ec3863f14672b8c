# SPDX-License-Identifier: GPL-2.0
"""Read the symbols, the calls and the stack frames of compiled objects."""

import json
import re
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from tooling.host import Failure, output_of

# A call or a jump through a register, memory or a retpoline, but not through a jump table.
INDIRECT = re.compile(r"\tcallq?\t\*|\tjmpq?\t\*(?!\w*\(,%\w+,8\))|\t__x86_indirect_thunk")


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


def indirect_callers(path: Path) -> list[str]:
    """Return the functions of an unlinked object whose callees, and so whose stack, are unknown."""
    listing = output_of(["llvm-objdump", "-drC", "--no-show-raw-insn", path])
    pieces = re.split(r"^[0-9a-f]+ <(.*)>:$", listing, flags=re.M)
    functions = zip(pieces[1::2], pieces[2::2], strict=True)
    return [name for name, code in functions if INDIRECT.search(code)]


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
