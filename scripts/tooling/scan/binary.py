# SPDX-License-Identifier: GPL-2.0
"""An object with debug information: its functions, its calls, and the source of an address."""

import json
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from tooling import kbuild
from tooling.host import CHECKOUT, output_of

from .pairs import Site

HELPERS = tuple(re.findall(r'"(\w+)",', (CHECKOUT / "c-glue/helpers.h").read_text()))
RUST_HELPERS = ("kernel::uaccess::", "kernel::iov::")
# The start of a function, or a call with the relocation that names what it calls.
LISTING = re.compile(
    r"^\w+ <(?P<function>.+)>:$"
    r"|^ *(?P<address>\w+):\s+(?:cs\s+)?(?:call|jmp)q?\s+\S+ <(?P<near>[^+\n]+).*>"
    r"(?:\n\s+\w+:\s+R_\w+\s+(?P<far>[A-Za-z_][\w.$]*))?",
    re.M,
)
# Innermost first: generic arguments, and the brackets around a type with its trait.
BRACKETS = re.compile(r"(?<=\w)(?:::)?<[^<>]*>|<([^<>]*?)(?: as [^<>]*)?>")


def run(*command: str | Path) -> str:
    return output_of(command, kbuild.environment())


def plain(name: str) -> str:
    """Shorten a demangled name to a path such as driver::Device::ioctl."""
    while (shorter := BRACKETS.sub(r"\1", name)) != name:
        name = shorter
    return re.sub(r"::\{.*?\}| \(\..*\)$", "", name)


def demangled(names: Sequence[str]) -> dict[str, str]:
    rust = sorted({name for name in names if name.startswith("_R")})
    paths = run("llvm-cxxfilt", *rust).splitlines() if rust else []
    return {name: name for name in names} | dict(zip(rust, map(plain, paths), strict=True))


def is_helper(function: str) -> bool:
    """Tell whether it fetches for its caller, as c-glue/site.c does."""
    if "::" in function:
        return function.startswith(RUST_HELPERS)
    return function.lstrip("_").startswith(HELPERS)


class Binary:
    def __init__(self, compiled: Path, scratch: Path) -> None:
        self.path = scratch / "linked"
        # Before linking, every section starts at address zero.
        run("ld.lld", "--noinhibit-exec", "--emit-relocs", "-o", self.path, compiled)

    def calls(self) -> Iterator[tuple[int, str, str]]:
        """Yield the address, the caller and the target of each direct call that no helper makes."""
        found, caller = [], ""
        for match in LISTING.finditer(run("llvm-objdump", "-dr", "--no-show-raw-insn", self.path)):
            caller = match["function"] or caller
            if match["address"] and (target := match["far"] or match["near"]) != caller:
                found.append((int(match["address"], 16), caller, target))
        names = demangled([name for _, *both in found for name in both])
        for address, caller, target in found:
            if not is_helper(names[caller]):
                yield address, names[caller], names[target]

    def sites(self, addresses: Sequence[int]) -> list[Site | None]:
        """Give the innermost function at each address that is no helper."""
        if not addresses:
            return []
        command = ["llvm-symbolizer", "--output-style=JSON", f"--obj={self.path}"]
        # Only the first has no compiler's suffix in C, and only the second has a path in Rust.
        short, linkage = (
            json.loads(run(*command, f"--functions={form}", *map(hex, addresses)))
            for form in ("short", "linkage")
        )
        sites = []
        for ours, theirs in zip(short, linkage, strict=True):
            frames = (
                Site(
                    plain((long if own["FileName"].endswith(".rs") else own)["FunctionName"]),
                    own["FileName"],
                    own["Line"],
                )
                for own, long in zip(ours.get("Symbol", []), theirs.get("Symbol", []), strict=True)
            )
            sites.append(next((f for f in frames if f.line and not is_helper(f.function)), None))
        return sites
