# SPDX-License-Identifier: GPL-2.0
"""Judge a run with the detector on, which sees what a program does not check for itself."""

import tomllib
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace

from tooling.host import CHECKOUT
from tooling.scan.pairs import Row

from . import judge
from .boot import Job, Kernel, Result
from .suites import Suite, listed

# Each source file that elides, with the functions that copy its data.
SINKS = CHECKOUT / "conformance/sinks.toml"


def watching(kernel: Kernel) -> Kernel:
    """The mode "all" counts the changed fetches too."""
    arguments = [*kernel.arguments, "safefetch.report=all"]
    return replace(kernel, name=f"{kernel.name} with the detector", arguments=arguments)


def read_sinks() -> set[str]:
    return {name for names in tomllib.loads(SINKS.read_text()).values() for name in names}


def function_of(site: str) -> str:
    """Drop the offset, and the suffix that a compiler gives to its copy of a function."""
    return site.partition("+")[0].partition(".")[0]


def describe(row: Row) -> str:
    return f"{row.syscall}: {row.first}, then {row.second}"


def job_problems(suite: Suite, sinks: Set[str], job: Job, result: Result) -> Iterator[str]:
    rows = [row for row in result.double_fetches if not row.unprotected]
    if not listed(job.command, suite.races):
        for row in rows:
            if row.changed:
                yield f"changed bytes were replayed {row.changed} times, in {describe(row)}"
    at_sinks = [row for row in rows if {function_of(row.first), function_of(row.second)} & sinks]
    if not listed(job.command, suite.repeats):
        for row in at_sinks:
            yield f"data that a sink elides was read again {row.count} times, in {describe(row)}"
    elif not at_sinks:
        # These commands show that the detector still names the sinks as the list does.
        yield "no sink read anything twice, though the command is listed under repeats"
    if result.lost:
        yield f"{result.lost} fetches were lost"


def problems(
    suite: Suite, sinks: Set[str], watched: Mapping[Job, Result], theirs: Mapping[Job, Result]
) -> Iterator[str]:
    """Yield each reason why a suite fails. Cases are not compared: the detector is too slow."""
    ours = {job: result for job, result in watched.items() if job.suite == suite.name}
    for job, result in ours.items():
        trouble = judge.trouble([theirs[job]], [result])
        for problem in (*job_problems(suite, sinks, job, result), *trouble):
            yield f"{job}: with the detector, {problem}"
    if not any(result.double_fetches for result in ours.values()):
        yield f"{suite.name}: the detector is not working: it saw no double fetch, even in execve"


def notes(watched: Result, tested: Result) -> Iterator[str]:
    if watched.status != tested.status:
        yield (
            f"with the detector, its exit status was {watched.status} and not {tested.status},"
            " so it may not have run to its end"
        )
