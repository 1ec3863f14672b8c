# SPDX-License-Identifier: GPL-2.0
"""Run jobs on one kernel, in as many boots as it takes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tooling import kernel_log
from tooling.host import CHECKOUT, Failure, say, tail
from tooling.qemu import RETRIES, STALE_BREAKPOINT, Guest, slowdown
from tooling.scan.pairs import Row, read_table

IN_GUEST = CHECKOUT / "conformance/in-guest"
# A guest starts no job after this long, which bounds the wait for one that has hung.
BATCH_SECONDS = 300
BOOT_SECONDS = 120
DISK_MIB = 2048
# With safefetch.report=, these are findings about the kernel, and no fault of a test.
DETECTOR = [re.compile(r"^BUG: SafeFetch: double fetch in ")]
MARKER = re.compile(r"^.*conformance: (\S+)$", re.M)


@dataclass(frozen=True)
class Job:
    suite: str
    command: str
    directory: Path
    argv: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.suite}: {self.command}"

    @property
    def name(self) -> str:
        return f"{self.suite}.{re.sub('[ /]', '_', self.command)}"


@dataclass(frozen=True)
class Result:
    # None if the guest died or hung.
    status: int | None
    output: str
    # How far each of SafeFetch's counters moved.
    counters: dict[str, int]
    # An oops, BUG or WARNING in the kernel log.
    report: str | None = None
    # What it added to the detector's table, and the fetches that the detector lost.
    double_fetches: Sequence[Row] = ()
    lost: int = 0


@dataclass(frozen=True)
class Kernel:
    name: str
    image: Path
    arguments: Sequence[str]
    # For each job, in seconds, before SLOWDOWN multiplies it.
    timeout: int


def read(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


def counters(path: Path) -> dict[str, int]:
    return {name: int(value) for name, value in map(str.split, read(path).splitlines())}


def detected(before: Path, after: Path) -> tuple[list[Row], int]:
    """Subtract two copies of the table. Clearing it would have every job log execve's pairs."""
    if not after.exists():
        return [], 0
    (old_rows, old_lost), (rows, lost) = read_table(before), read_table(after)
    # The kernel adds rows only at the end.
    for index, old in enumerate(old_rows):
        new = rows[index]
        rows[index] = replace(
            new,
            count=new.count - old.count,
            changed=new.changed - old.changed,
            bytes=new.bytes - old.bytes,
        )
    return [row for row in rows if row.count], lost - old_lost


def collect(directory: Path, name: str, log: str) -> Result:
    def copies(file: str) -> tuple[Path, Path]:
        return directory / f"{name}.{file}.before", directory / f"{name}.{file}.after"

    trouble = kernel_log.first_trouble(log, DETECTOR)
    output = read(directory / f"{name}.output")
    if not (status := read(directory / f"{name}.status")):
        return Result(None, output, {}, trouble)
    before, after = map(counters, copies("stats"))
    moved = {counter: after[counter] - before[counter] for counter in after}
    return Result(int(status), output, moved, trouble, *detected(*copies("double_fetches")))


def boot(kernel: Kernel, jobs: Sequence[Job], directory: Path) -> dict[Job, Result]:
    """Return the results of the jobs that started."""
    directory.mkdir(parents=True)
    lines = ("\t".join([job.name, str(job.directory), *job.argv]) + "\n" for job in jobs)
    (directory / "jobs").write_text("".join(lines))
    limits = f"{kernel.timeout * slowdown()} {BATCH_SECONDS * slowdown()}"
    guest = Guest(
        image=kernel.image,
        log=directory / "kernel.log",
        command=f"conformance/in-guest {limits} 2>$RESULTS/errors",
        append=kernel.arguments,
        memory="2G",
        timeout=BOOT_SECONDS + BATCH_SECONDS + kernel.timeout,
        disk=DISK_MIB,
        results=directory,
        # Each report is charged to its job below.
        allow=[re.compile("")],
    )
    for _ in range(1 + RETRIES):
        try:
            if guest.run():
                say(f"The guest gave up:\n{tail(read(directory / 'errors'))}")
        except Failure as failure:
            say(str(failure))
        early, *rest = MARKER.split(read(guest.log))
        if STALE_BREAKPOINT not in early:
            break

    if trouble := kernel_log.first_trouble(early, DETECTOR):
        raise Failure(f"{kernel.name} reported trouble before any test, in {guest.log}:\n{trouble}")
    logs = dict(zip(rest[::2], rest[1::2], strict=True))
    if not logs:
        raise Failure(f"{kernel.name} started no test: see {directory}")
    return {job: collect(directory, job.name, logs[job.name]) for job in jobs if job.name in logs}


def run(kernel: Kernel, jobs: Sequence[Job], directory: Path) -> dict[Job, Result]:
    """A job that takes its guest down fails, and the rest go on in a new one."""
    results: dict[Job, Result] = {}
    excused: set[Job] = set()
    while left := [job for job in jobs if job not in results]:
        number = len(list(directory.glob("boot-*"))) + 1
        say(f"-- {kernel.name}, boot {number}: {len(left)} to run")
        for job, result in boot(kernel, left, directory / f"boot-{number}").items():
            if STALE_BREAKPOINT in (result.report or "") and job not in excused:
                say(f"{job}: trying once more, as the emulator can cause that oops")
                excused.add(job)
            else:
                results[job] = result
    return results
