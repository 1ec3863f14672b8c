# SPDX-License-Identifier: GPL-2.0
"""Read suites.toml, and choose the commands of a run."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import reduce
from typing import Any

from tooling.host import CHECKOUT, Failure
from tooling.kconfig import for_line

ONE_CPU = ("taskset", "--cpu-list", "0")
SMALL_MTU = ("unshare", "--net", "sh", "-c", 'busybox ip link set lo up mtu 16436 && "$@"', "sh")

# Each reason, with globs for what it applies to.
Reasons = dict[str, Sequence[str]]


def listed(name: str, reasons: Reasons) -> bool:
    return any(fnmatchcase(name, glob) for globs in reasons.values() for glob in globs)


@dataclass(frozen=True)
class Suite:
    """One table of suites.toml, whose header describes the fields."""

    name: str
    minimum: int
    source: str = "kernel"
    directory: str = ""
    packages: Sequence[str] = ()
    needs: Sequence[str] = ()
    edits: Sequence[Sequence[str]] = ()
    run: Sequence[str] = ()
    one_cpu: Sequence[str] = ()
    small_mtu: Sequence[str] = ()
    quick: Sequence[str] = ()
    quick_minimum: int = 0
    left_out: Reasons = field(default_factory=dict)
    races: Reasons = field(default_factory=dict)
    repeats: Reasons = field(default_factory=dict)

    def commands(self, programs: Sequence[str]) -> list[str]:
        """Return those of a full run, given the programs that the suite's authors run."""
        rest = set(programs) - {program_of(command) for command in self.run}
        return [*self.run, *sorted(name for name in rest if not listed(name, self.left_out))]

    def argv(self, command: str) -> tuple[str, ...]:
        return (
            *(ONE_CPU if command in self.one_cpu else ()),
            *(SMALL_MTU if command in self.small_mtu else ()),
            *f"./{command}".split(),
        )


def program_of(command: str) -> str:
    return command.split()[0]


def merged(table: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return table | {
        key: merged(table.get(key, {}), value) if isinstance(value, dict) else value
        for key, value in changes.items()
    }


def select(names: Sequence[str], quick: bool) -> list[Suite]:
    """Return the named suites, or all of them."""
    files = for_line(CHECKOUT / "conformance/suites.toml")
    tables = reduce(merged, (tomllib.loads(file.read_text()) for file in files))
    suites = [Suite(name, **table) for name, table in tables.items()]
    known = {suite.name: suite for suite in suites if suite.quick or not quick}
    if unknown := [name for name in names if name not in known]:
        kind = "quick suite" if quick else "suite"
        raise Failure(f"no {kind} named {unknown[0]}: choose from {' '.join(known)}")
    return [suite for name, suite in known.items() if name in names or not names]
