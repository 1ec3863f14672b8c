# SPDX-License-Identifier: GPL-2.0
"""Bounded model checking of C with CBMC."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..host import CHECKOUT, Failure
from .job import Findings, Job

MAIN = """#include "cover.h"
void {entry}(void);
int main(void) {{ {entry}(); cover(1, "the end of the harness"); return 0; }}
"""
RESULT = re.compile(r"^\[(\S+)\] (.*): ([A-Z]+)$", re.M)
COUNTEREXAMPLE = re.compile(r"^Violated property:\n.*?(?:function (\S+ line \d+).*)?\n +(.*)", re.M)


def check(job: Job, inputs: Sequence[str | Path]) -> Findings:
    """The inputs are C files, and any options that they need."""
    (job.work / "main.c").write_text(MAIN.format(entry=job.proof.entry))
    command: list[str | Path] = ["cbmc", "main.c", *inputs, "-I", job.top, *job.proof.options]
    command += ["-I", CHECKOUT / "proofs", "--drop-unused-functions"]
    command += ["--verbosity", "6", *(["-DPLANTED", "--stop-on-fail"] if job.planted else [])]
    output = job.run(*command, "--unwinding-assertions", statuses=(0, 10))
    # A fault must break a property within the bounds: to exceed them is not enough.
    if any("unwinding assertion" in what for _, what in COUNTEREXAMPLE.findall(output)):
        output = job.run(*command, "--no-unwinding-assertions", statuses=(0, 10))

    if not re.search(r"^VERIFICATION (SUCCESSFUL|FAILED)$", output, re.M):
        raise Failure("cbmc gave no verdict")
    if missing := re.search(r"no body for callee \S+(?=$|: FAILURE)", output, re.M):
        raise Failure(f"there is {missing[0]}")
    if job.planted:
        return Findings([f"{at}: {what}" for at, what in COUNTEREXAMPLE.findall(output)], [])

    results = RESULT.findall(output)
    if not re.search(rf"^\*\* \d+ of {len(results)} failed", output, re.M):
        raise Failure("some of cbmc's results cannot be read")
    violated = []
    reached = {"the end of the harness": False}
    for name, text, status in results:
        if label := text.partition("cover: ")[2]:
            reached[label] = reached.get(label, False) or status == "FAILURE"
        elif status != "SUCCESS":
            violated.append((status != "FAILURE", f"{name} {text}: {status}"))
    # One failure leaves the properties after it unknown.
    return Findings(
        [text for _, text in sorted(violated)], [label for label in reached if not reached[label]]
    )
