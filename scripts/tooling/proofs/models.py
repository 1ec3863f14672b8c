# SPDX-License-Identifier: GPL-2.0
"""Models of ordering: litmus tests for herd7, and Promela for spin."""

import re
from pathlib import Path

from ..host import Failure
from ..tree import Tree
from .job import Findings, Job


def tied(job: Job) -> Path:
    """Preprocess the model, with a macro for each of its ties that the source bears out."""
    macros = []
    for name, tie in job.proof.ties.items():
        if re.search(tie.pattern, (job.top / tie.file).read_text()):
            macros.append(f"-D{name}")
        elif not job.planted:
            raise Failure(f"{tie.file} no longer has what the model calls {name}: {tie.pattern}")
    harness = job.top / job.proof.harness
    model = job.work / harness.name
    job.run("gcc", "-E", "-P", "-undef", "-nostdinc", "-x", "c", *macros, harness, "-o", model)
    return model


def herd(job: Job) -> Findings:
    """The test's "exists" clause names the outcome that must never happen."""
    if not job.proof.covers:
        raise Failure("a litmus test needs covers")
    memory_model = Tree.selected().unpacked() / "tools/memory-model"
    output = job.run("herd7", "-I", memory_model, "-conf", "linux-kernel.cfg", tied(job))
    observed = re.search(r"^Condition (exists .*)\nObservation \S+ (\w+)", output, re.M)
    if not observed:
        raise Failure(f"herd7 gave no verdict:\n{output}")

    violated = re.findall(r"^Flag .*", output, re.M)
    if observed[2] != "Never":
        violated.append(observed[1])
    states = [set(line.replace(";", "").split()) for line in re.findall(r"^.*;$", output, re.M)]
    covers = job.proof.covers
    return Findings(violated, [c for c in covers if not any(set(c.split()) <= s for s in states)])


def spin(job: Job) -> Findings:
    """Every statement of the model must be reachable."""
    job.run("spin", "-a", tied(job).name)
    # Partial-order reduction is unsound with the "provided" clauses that model priorities.
    job.run("gcc", "-w", "-DSAFETY", "-DNOREDUCE", "pan.c", "-o", "pan")
    output = job.run("./pan", "-w16")
    violated = re.findall(r"^pan:\d+: (assertion violated .*) \(at depth", output, re.M)
    incomplete = re.search("too small|not completed|out of memory", output)
    if not violated and (incomplete or ", errors: 0\n" not in output):
        raise Failure("spin did not search every state")
    unreached = re.findall(r'^\t\S+, state \d+, "(?!-end-)(.*)"$', output, re.M)
    return Findings(violated, unreached)
