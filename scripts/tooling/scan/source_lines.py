# SPDX-License-Identifier: GPL-2.0
"""Find the source line of a site in a kernel that has no debug information.

Debug information does not change the code that clang emits. So the few objects
that hold a site are compiled again with -g, from Kbuild's saved command lines.
"""

import json
import os
import re
import shlex
import tempfile
from collections import defaultdict
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tooling import kbuild
from tooling.host import CHECKOUT, Failure, output_of, say

from .modules import Modules
from .pairs import Site

ARCHIVES = ("vmlinux.a", "lib/lib.a", "arch/x86/lib/lib.a")
HELPERS = tuple(re.findall(r'"(\w+)",', (CHECKOUT / "c-glue/detect/helpers.h").read_text()))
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
        """A site in another module, in Rust or in an object that has changed keeps its symbol."""
        archives = [name for name in ARCHIVES if (self.objects / name).exists()]
        if not archives:
            say(f"No source lines: {self.objects} lacks the objects of the kernel that was scanned")
        functions = self._functions(*archives) if archives else {}
        wanted = defaultdict(list)
        for symbol in symbols:
            if match := SYMBOL.fullmatch(symbol):
                for function in functions.get(match[1], []):
                    if function.could_be(int(match[3], 16)):
                        wanted[function.file].append(symbol)
        for module in self.modules.files() if self.modules else ():
            tag = f" [{module.stem.replace('-', '_')}]"
            wanted[module] = [symbol for symbol in symbols if symbol.endswith(tag)]

        found = defaultdict(set)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            for sites in pool.map(self._resolve_in, wanted, wanted.values()):
                for symbol, site in sites.items():
                    found[symbol].add(site)
        # Static functions in several files can share a name and a size.
        return {
            symbol: found[symbol].pop()
            if len(found[symbol]) == 1
            else Site(symbol.partition("+")[0], symbol=symbol)
            for symbol in symbols
        }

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
            compiled, linked = Path(scratch, "debug.o"), Path(scratch, "debug")
            try:
                if original.suffix == ".ko":
                    compiled = original
                else:
                    self._compile(original, compiled)
                # Before linking, every section starts at address zero.
                self._run("ld.lld", "--noinhibit-exec", "-o", linked, compiled)
                functions = self._functions(linked)
                sites = {symbol: self._locate(symbol, functions) for symbol in symbols}
            except (Failure, OSError) as error:
                say(f"No lines for {original}: {error}")
                return {}
        return {symbol: site for symbol, site in sites.items() if site}

    def _locate(self, symbol: str, functions: dict[str, list[Function]]) -> Site | None:
        name, offset, size = SYMBOL.findall(symbol)[0]
        # The last function of a module seems to reach to the end of its page.
        fitting = [f for f in functions.get(name, []) if f.size <= int(size, 16)]
        if not fitting or not (symbol.endswith("]") or fitting[0].could_be(int(size, 16))):
            return None
        function = max(fitting, key=lambda each: each.size)
        # A site is a return address, so the call is just before it.
        call = hex(function.address + int(offset, 16) - 1)
        options = ["--output-style=JSON", "--functions=short", f"--obj={function.file}"]
        answer = self._run("llvm-symbolizer", *options, call)
        for frame in json.loads(answer)[0].get("Symbol", []):
            if frame["Line"] and not frame["FunctionName"].lstrip("_").startswith(HELPERS):
                file = os.path.normpath(frame["FileName"]).removeprefix(f"{self.source}/")
                if self.modules:
                    file = file.replace(str(self.modules.copy), str(self.modules.source))
                return Site(frame["FunctionName"], file, frame["Line"])
        return None
