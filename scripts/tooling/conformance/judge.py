# SPDX-License-Identifier: GPL-2.0
"""Compare the tested kernel with the reference."""

import signal
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from . import cases
from .boot import Job, Result
from .cases import PASS, Case

RERUNS = 3
KILLED = 128 + signal.SIGKILL
# Any program moves these: execve() alone fetches each argument twice.
MUST_MOVE = ("fetches", "bytes", "hits")
ABSENT = Case("the program ended first", "absent")


@dataclass
class Record:
    """Every run of one job, on each kernel."""

    job: Job
    reference: list[Result] = field(default_factory=list)
    tested: list[Result] = field(default_factory=list)

    def differences(self) -> Iterator[tuple[int, Case, Case, int]]:
        """Yield each case whose first outcome on the tested kernel the reference never had.

        With it go its number, the reference's case, and how many runs had that outcome.
        Cases are matched by position, as titles can hold addresses and process IDs.
        """
        theirs = [cases.of(self.job, result) for result in self.reference]
        ours = [cases.of(self.job, result) for result in self.tested]
        for index in range(max(len(theirs[0]), len(ours[0]))):
            expected, found = column(theirs, index), column(ours, index)
            outcome = found[0].outcome
            if all(case.outcome != outcome for case in expected):
                times = sum(case.outcome == outcome for case in found)
                yield index + 1, found[0], expected[0], times

    def differs(self) -> bool:
        return any(self.differences())


def column(runs: Sequence[Sequence[Case]], index: int) -> list[Case]:
    return [run[index] if index < len(run) else ABSENT for run in runs]


def settle(records: Sequence[Record], rerun: Callable[[Sequence[Record]], None]) -> None:
    """Have the jobs that differ run again on both kernels."""
    for _ in range(RERUNS):
        if differing := [record for record in records if record.differs()]:
            rerun(differing)


def tally(job: Job, results: Sequence[Result]) -> Counter[str]:
    """Count the outcomes of the run with the most passes."""
    counts = (Counter(case.outcome for case in cases.of(job, result)) for result in results)
    return max(counts, key=lambda count: count[PASS])


def moved(results: Sequence[Result]) -> Counter[str]:
    return sum((Counter(result.counters) for result in results), Counter())


def trouble(reference: Sequence[Result], tested: Sequence[Result]) -> Iterator[str]:
    """Yield what is never put down to chance."""
    reports = [result.report for result in tested if result.report]
    if reports and not any(result.report for result in reference):
        yield f"the kernel reported trouble:\n{reports[0]}"
    lost = any(result.status is None for result in tested)
    if lost and all(result.status is not None for result in reference):
        yield "the guest hung or died"
    if moved(tested)["broken"]:
        yield "SafeFetch found one of its invariants broken"


def job_problems(record: Record) -> Iterator[str]:
    for number, found, expected, times in record.differences():
        if times > 1:
            yield (
                f"case {number}: {found.outcome} in {times} of {len(record.tested)} runs"
                f" ({found.title}), but {expected.outcome} on the reference ({expected.title})"
            )
    yield from trouble(record.reference, record.tested)


def problems(suite: str, minimum: int, records: Sequence[Record]) -> Iterator[str]:
    """Yield each reason why a suite fails."""
    for record in records:
        yield from (f"{record.job}: {problem}" for problem in job_problems(record))
    passes = sum(tally(record.job, record.tested)[PASS] for record in records)
    if passes < minimum:
        yield f"{suite}: {passes} passes, and the minimum is {minimum}"
    counters = moved([result for record in records for result in record.tested])
    if still := [name for name in MUST_MOVE if not counters[name]]:
        yield f"{suite}: these counters did not move: {', '.join(still)}"
    if moved([result for record in records for result in record.reference])["fetches"]:
        yield f"{suite}: SafeFetch was on in the reference"


def notes(record: Record) -> Iterator[str]:
    """Yield what the user should know of a job, even if it is no failure."""
    for name, count in moved(record.tested).items():
        if name.startswith(("refused_", "broken")):
            yield f"{name} moved by {count}"
    if len(record.tested) > 1 and all(times == 1 for *_, times in record.differences()):
        yield "differed by chance"
    if any(result.status == KILLED for result in [*record.reference, *record.tested]):
        yield "was killed, as at its time-out, so its later cases were not compared"
    if any(result.report or result.status is None for result in record.reference):
        yield "the reference kernel hung or reported trouble"
