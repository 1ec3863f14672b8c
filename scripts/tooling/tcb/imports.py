# SPDX-License-Identifier: GPL-2.0
"""Find which files of a crate import from which."""

import re
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# The path of a module from the root of its crate.
Module = tuple[str, ...]

GROUP = re.compile(r"((?:\w+::)+)\{([^{}]*)\}")
PATH = re.compile(r"(?<![\w:])(?<!\(in )(\w+(?:::[\w*]+)*)(?: as (\w+))?")


def module_of(name: Path) -> Module:
    return name.parent.parts if name.stem in ("lib", "mod") else name.with_suffix("").parts


def flattened(code: str) -> str:
    """Write a::{b, c} as a::b, a::c."""

    def spread(match: re.Match[str]) -> str:
        return ", ".join(match[1] + each.strip() for each in match[2].split(",") if each.strip())

    while GROUP.search(code):
        code = GROUP.sub(spread, code)
    return code


def imported(own: Module, code: str, files: Mapping[Module, Path]) -> set[Module]:
    """Return the modules that the paths in a module's code lead to. "mod" is no import."""

    def children(parent: Module) -> dict[str, Module]:
        return {each[-1]: each for each in files if each and each[:-1] == parent}

    names = children(own) | {"crate": (), "self": own, "super": own[:-1]}
    code = flattened(code)
    uses = PATH.findall(" ".join(re.findall(r"\buse ([^;]*);", code)))
    found = set()
    # A "use" can name a module, through which later paths lead.
    for path, alias in uses + [(path, "") for path, _ in PATH.findall(code) if "::" in path]:
        first, *rest = path.removesuffix("::self").split("::")
        if first not in names:
            continue
        module = names[first]
        while rest and (rest[0] == "super" or (*module, rest[0]) in files):
            step = rest.pop(0)
            module = module[:-1] if step == "super" else (*module, step)
        found.add(module)
        if rest == ["*"]:
            names |= children(module)
        elif not rest and module:
            names[alias or module[-1]] = module
    return found - {own}


def faults(top: Path, crate: Mapping[Path, str]) -> Iterator[str]:
    """Yield each import through the crate's root, and one cycle if there is any."""
    files = {module_of(name.relative_to(top)): name for name in crate}
    graph = {}
    for module, name in files.items():
        modules = imported(module, crate[name], files)
        if () in modules:
            yield f"{name}, which imports through the crate's root"
        graph[name] = sorted(files[each] for each in modules if each)
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as cycle:
        yield " -> ".join(map(str, reversed(cycle.args[1])))
