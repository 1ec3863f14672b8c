# SPDX-License-Identifier: GPL-2.0
"""One run of an engine, on the real sources or on a copy that has a planted fault."""

import shlex
import signal
import subprocess
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ..host import Failure, tail
from .catalogue import Proof


@dataclass(frozen=True)
class Findings:
    """What an engine found when it ran to its end. Anything less raises Failure."""

    violated: list[str]
    unreached: list[str]


@dataclass(frozen=True)
class Job:
    proof: Proof
    # The checkout, or the copy of it.
    top: Path
    planted: bool
    # An empty directory, in which the commands run.
    work: Path

    def run(self, *command: str | Path, statuses: Collection[int] = (0,)) -> str:
        """Run a command under the proof's caps, log it, and return all that it printed."""
        seconds, size = self.proof.seconds, self.proof.megabytes << 20
        caps = ["prlimit", f"--cpu={seconds}:{seconds + 1}", f"--as={size}", "--core=0"]
        result = subprocess.run(
            [*caps, *command],
            cwd=self.work,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        with open(self.work / "log", "a") as log:
            log.write(f"$ {shlex.join(map(str, command))}\n{result.stdout}")
        if result.returncode == -signal.SIGXCPU:
            raise Failure(f"{command[0]} timed out after {seconds} s of CPU time")
        if result.returncode not in statuses:
            ending = tail(result.stdout, 8)
            raise Failure(f"{command[0]} ended with status {result.returncode}:\n{ending}")
        return result.stdout
