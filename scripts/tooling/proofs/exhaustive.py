# SPDX-License-Identifier: GPL-2.0
"""A test in Rust that runs every case up to a size, where a property is out of CBMC's reach."""

import re

from ..host import Failure, tail
from .job import Findings, Job

RUSTC = ("rustc", "--edition=2021", "--test", "-Copt-level=2", "-Cdebug-assertions")
PANIC = re.compile(r"panicked at \S*?([^/\s]+:\d+):\d+:\n(.*)")


def check(job: Job) -> Findings:
    """A test whose cases leave something out says so with a panic that starts "unreached: "."""
    job.run(*RUSTC, *job.proof.options, job.top / job.proof.harness, "-o", "search")
    output = job.run("./search", "--exact", job.proof.entry, statuses=(0, 101))
    if "test result: ok. 1 passed;" in output:
        return Findings([], [])
    if not (panic := PANIC.search(output)):
        raise Failure(f"the test {job.proof.entry} did not run:\n{tail(output, 4)}")
    if label := panic[2].partition("unreached: ")[2]:
        return Findings([], [label])
    return Findings([f"{panic[1]}: {panic[2]}"], [])
