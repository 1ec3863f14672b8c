# SPDX-License-Identifier: GPL-2.0
"""Running the host tests one at a time, on a mutant that may loop or allocate without end."""

import os
import re
import resource
import signal
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from planting import NO_MUTANT, Mutant

from tooling.host import Failure, output_of, tail

# The seconds after which a long test is put off. If it catches a mutant, it mostly does by then.
GLANCE = 0.025
MEMORY = 1 << 30


@dataclass(frozen=True)
class Test:
    name: str
    seconds: float
    functions: frozenset[str]

    @property
    def limit(self) -> float:
        """What only a loop exceeds."""
        return 1 + 10 * self.seconds


def attempt(
    program: Path, test: str, seconds: float = 0, mutant: Mutant = NO_MUTANT
) -> subprocess.CompletedProcess[str]:
    """A limit on processor time, unlike a time-out, catches no other mutant on a busy host."""

    def limit() -> None:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        signal.setitimer(signal.ITIMER_PROF, seconds)

    return subprocess.run(
        [program, "--exact", test],
        env=os.environ | {"RUST_BACKTRACE": "0", "MUTANT": str(mutant.number)},
        preexec_fn=limit,
        capture_output=True,
        text=True,
        errors="replace",
    )


def spent() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(program: Path, name: str) -> Test:
    before = spent()
    result = attempt(program, name)
    if result.returncode:
        raise Failure(f"{name} fails without a mutant:\n{tail(result.stdout)}")
    functions = re.findall(r"^reached (.*)$", result.stderr, re.M)
    return Test(name, spent() - before, frozenset(functions))


class Suite:
    """Each way to run it returns how the mutant is caught, if it is."""

    def __init__(self, switched: Path) -> None:
        names = re.findall(r"^(.*): test$", output_of([switched, "--list"]), re.M)
        self.tests = sorted((measure(switched, name) for name in names), key=lambda it: it.seconds)
        self.catches: Counter[tuple[str, str]] = Counter()

    def reaching(self, mutant: Mutant) -> list[Test]:
        """Return the tests that can catch a mutant. Those that have caught its like come first."""
        tests = [it for it in self.tests if not mutant.body or mutant.function in it.functions]
        return sorted(tests, key=lambda it: -self.catches[mutant.file, it.name])

    def run(self, program: Path, mutant: Mutant, test: Test, seconds: float) -> str | None:
        status = attempt(program, test.name, seconds, mutant).returncode
        stopped = status == -signal.SIGPROF
        if not status or (stopped and seconds < test.limit):
            return None
        self.catches[mutant.file, test.name] += not stopped
        return f"{test.name} {'does not end' if stopped else 'fails'}"

    def glance(self, program: Path, mutant: Mutant) -> str | None:
        """Run the short tests, and the start of the others."""
        for test in self.reaching(mutant):
            seconds = test.limit if test.seconds < GLANCE else GLANCE
            if how := self.run(program, mutant, test, seconds):
                return how
        return None

    def glance_unoptimised(self, program: Path, mutant: Mutant) -> str | None:
        """Run the start of each test. Their limits do not hold for such a program."""
        tries = (self.run(program, mutant, test, 8 * GLANCE) for test in self.reaching(mutant))
        return next(filter(None, tries), None)

    def finish(self, program: Path, mutant: Mutant) -> str | None:
        """Run in full what a glance has not."""
        left = (it for it in self.reaching(mutant) if it.seconds >= GLANCE or not mutant.body)
        return next(filter(None, (self.run(program, mutant, it, it.limit) for it in left)), None)
