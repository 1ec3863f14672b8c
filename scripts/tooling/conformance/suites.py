# SPDX-License-Identifier: GPL-2.0
"""Read suites.toml, and choose the commands of a run."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from tooling.host import CHECKOUT, Failure


@dataclass(frozen=True)
class Suite:
    """One table of suites.toml, whose header describes the fields."""

    name: str
    minimum: int
    source: str = "kernel"
    directory: str = ""
    packages: Sequence[str] = ()
    needs: Sequence[str] = ()
    run: Sequence[str] = ()
    one_cpu: Sequence[str] = ()
    quick: Sequence[str] = ()
    quick_minimum: int = 0
    left_out: dict[str, Sequence[str]] = field(default_factory=dict)

    def commands(self, programs: Sequence[str]) -> list[str]:
        """Return those of a full run, given the programs that the suite's authors run."""
        covered = [program_of(command) for command in self.run]
        covered += [pattern for patterns in self.left_out.values() for pattern in patterns]
        rest = [name for name in programs if not any(fnmatchcase(name, p) for p in covered)]
        return [*self.run, *sorted(set(rest))]

    def argv(self, command: str) -> tuple[str, ...]:
        prefix = ("taskset", "--cpu-list", "0") if command in self.one_cpu else ()
        return (*prefix, *f"./{command}".split())


def program_of(command: str) -> str:
    return command.split()[0]


def select(names: Sequence[str], quick: bool) -> list[Suite]:
    """Return the named suites, or all of them."""
    tables = tomllib.loads((CHECKOUT / "conformance/suites.toml").read_text())
    suites = [Suite(name, **table) for name, table in tables.items()]
    known = {suite.name: suite for suite in suites if suite.quick or not quick}
    if unknown := [name for name in names if name not in known]:
        kind = "quick suite" if quick else "suite"
        raise Failure(f"no {kind} named {unknown[0]}: choose from {' '.join(known)}")
    return [suite for name, suite in known.items() if name in names or not names]
