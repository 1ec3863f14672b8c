# SPDX-License-Identifier: GPL-2.0
"""Find the source line of a site in a kernel that has no debug information.

Debug information does not change the code that clang emits. So the few objects
that hold a site are compiled again with -g, from Kbuild's saved command lines.
"""

import os
import re
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from tooling import kbuild
from tooling.host import Failure, output_of, say

from .binary import Binary, demangled
from .modules import Modules
from .pairs import Site

ARCHIVES = ("vmlinux.a", "lib/lib.a", "arch/x86/lib/lib.a")
SYMBOL = re.compile(r"([\w.$]+)\+0x([0-9a-f]+)/0x([0-9a-f]+)")
FUNCTION = re.compile(r"^(?:\S+?:)?(\S+): ([0-9a-f]+) ([0-9a-f]+) [tTW] (\S+)$", re.M)
# The size that kallsyms gives a function includes the padding after it.
MAX_PADDING = 64


@dataclass(frozen=True)
class Function:
    file: Path
    address: int
    size: int

    def could_be(self, padded_size: int) -> bool:
        return 0 <= padded_size - self.size < MAX_PADDING


class SourceLines:
    """The objects of one kernel, which are only read, and any modules that were built for it."""

    def __init__(self, source: Path, objects: Path, modules: Modules | None = None) -> None:
        self.source = source
        self.objects = objects
        self.modules = modules

    def resolve(self, symbols: Collection[str]) -> dict[str, Site]:
        """A site in another module, in built-in Rust or in a changed object keeps its symbol."""
        archives = [name for name in ARCHIVES if (self.objects / name).exists()]
        if not archives:
            say(f"No source lines: {self.objects} lacks the objects of the kernel that was scanned")
        built_in = archives and not all(symbol.endswith("]") for symbol in symbols)
        functions = self._functions(*archives) if built_in else {}
        wanted = defaultdict(list)
        for symbol in symbols:
            if match := SYMBOL.fullmatch(symbol):
                for function in functions.get(match[1], []):
                    if function.could_be(int(match[3], 16)):
                        wanted[function.file].append(symbol)
        for module in self.modules.files() if self.modules else ():
            wanted[module] = [symbol for symbol in symbols if symbol.endswith(Modules.tag(module))]

        found = defaultdict(set)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for sites in pool.map(self._resolve_in, wanted, wanted.values()):
                for symbol, site in sites.items():
                    found[symbol].add(site)
        names = demangled([symbol.partition("+")[0] for symbol in symbols])
        resolved = {}
        for symbol in symbols:
            name, plus, rest = symbol.partition("+")
            unknown = Site(names[name], symbol=names[name] + plus + rest)
            # Static functions in several files can share a name and a size.
            resolved[symbol] = found[symbol].pop() if len(found[symbol]) == 1 else unknown
        return resolved

    def in_source(self, site: Site) -> Site:
        """Name its file as the user knows it."""
        file = os.path.normpath(site.file or "").removeprefix(f"{self.source}/")
        if self.modules:
            file = file.replace(str(self.modules.copy), str(self.modules.source))
        return replace(site, file=file)

    def _run(self, *command: str | Path) -> str:
        return output_of(command, kbuild.environment(), self.objects)

    def _functions(self, *files: str | Path) -> dict[str, list[Function]]:
        listing = self._run("llvm-nm", "-A", "--print-size", "--defined-only", *files)
        functions = defaultdict(list)
        for file, address, size, name in FUNCTION.findall(listing):
            functions[name].append(Function(Path(file), int(address, 16), int(size, 16)))
        return functions

    def _compile(self, original: Path, output: Path) -> None:
        saved = self.objects / original.with_name(f".{original.name}.cmd")
        line = saved.read_text().partition("\n")[0].partition(" := ")[2]
        words = shlex.split(line.partition(";")[0].replace("$(pound)", "#").replace("$$", "$"))
        if not words or not words[-1].endswith(".c"):
            raise Failure("it is not compiled from C")
        words[words.index("-o") + 1] = str(output)
        self._run(*(word for word in words if not word.startswith("-Wp,-MMD")), "-g")

    def _resolve_in(self, original: Path, symbols: list[str]) -> dict[str, Site]:
        with tempfile.TemporaryDirectory(prefix="safefetch-scan.") as scratch:
            compiled = original if original.suffix == ".ko" else Path(scratch, "debug.o")
            try:
                if compiled != original:
                    self._compile(original, compiled)
                binary = Binary(compiled, Path(scratch))
                functions = self._functions(binary.path)
                calls = {s: call for s in symbols if (call := call_of(s, functions)) is not None}
                sites = zip(calls, binary.sites(list(calls.values())), strict=True)
            except (Failure, OSError) as error:
                say(f"No lines for {original}: {error}")
                return {}
        return {symbol: self.in_source(site) for symbol, site in sites if site}


def call_of(symbol: str, functions: dict[str, list[Function]]) -> int | None:
    """Return an address in the call that returns to a site."""
    name, offset, size = SYMBOL.findall(symbol)[0]
    # The last function of a module seems to reach to the end of its page.
    fitting = [f for f in functions.get(name, []) if f.size <= int(size, 16)]
    if not fitting or not (symbol.endswith("]") or fitting[0].could_be(int(size, 16))):
        return None
    return max(fitting, key=lambda each: each.size).address + int(offset, 16) - 1
