# SPDX-License-Identifier: GPL-2.0
"""The proofs that proofs/*/proofs.toml list."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..host import Failure

ENGINES = ("cbmc", "rust", "herd", "spin", "exhaustive")


@dataclass(frozen=True)
class Fault:
    """A replacement in a real source file, which the proof must catch."""

    file: str
    old: str
    new: str


@dataclass(frozen=True)
class Tie:
    """A macro that a model sees only while a real source file matches the pattern."""

    file: str
    pattern: str


@dataclass(frozen=True)
class Proof:
    """One [[proof]] table. Every path is relative to the checkout."""

    name: str
    claim: str
    bounds: str
    engine: str
    harness: str
    quick: bool
    faults: Sequence[Fault]
    # The cap on each process, in CPU time and address space.
    seconds: int = 120
    megabytes: int = 4096
    # For CBMC, or for rustc in an exhaustive test: the function to start from, and more arguments.
    entry: str = ""
    options: Sequence[str] = ()
    # For the route from Rust.
    rust: Mapping[str, Any] = field(default_factory=dict)
    # For herd7 and spin.
    ties: Mapping[str, Tie] = field(default_factory=dict)
    # For herd7: the outcomes that must be possible, such as "0:r1=1 1:r2=0".
    covers: Sequence[str] = ()


def parse(group: str, table: dict[str, Any]) -> Proof:
    table["name"] = f"{group}.{table['name']}"
    table["harness"] = f"proofs/{group}/{table['harness']}"
    table["faults"] = [Fault(**fault) for fault in table["faults"]]
    table["ties"] = {name: Tie(**tie) for name, tie in table.get("ties", {}).items()}
    proof = Proof(**table)
    if proof.engine not in ENGINES:
        raise ValueError(f"the engine of {proof.name} is not one of {', '.join(ENGINES)}")
    if not proof.faults:
        raise ValueError(f"{proof.name} has no planted fault")
    return proof


def load(path: Path) -> list[Proof]:
    """Each proof starts from the keys in [defaults]."""
    try:
        tables = tomllib.loads(path.read_text())
        proofs = [parse(path.parent.name, tables.get("defaults", {}) | t) for t in tables["proof"]]
    except KeyError as error:
        raise Failure(f"{path}: the key {error} is missing") from None
    except (TypeError, ValueError) as error:
        raise Failure(f"{path}: {error}") from None
    if len({proof.name for proof in proofs}) != len(proofs):
        raise Failure(f"{path}: two proofs have the same name")
    return proofs


def select(top: Path, filters: Sequence[str], quick: bool) -> list[Proof]:
    chosen: dict[str, Proof] = {}
    lists = sorted(top.glob("proofs/*/proofs.toml"))
    for wanted in filters or ["*"]:
        group, _, name = wanted.partition(".")
        matches = {
            proof.name: proof
            for path in lists
            if fnmatchcase(path.parent.name, group)
            for proof in load(path)
            if fnmatchcase(proof.name, f"{group}.{name or '*'}") and (proof.quick or not quick)
        }
        if not matches:
            groups = ", ".join(path.parent.name for path in lists)
            raise Failure(f"no proof matches {wanted}: give SET or SET.NAME, from {groups}")
        chosen |= matches
    return list(chosen.values())
