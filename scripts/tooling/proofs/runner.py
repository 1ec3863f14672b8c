# SPDX-License-Identifier: GPL-2.0
"""Judge a proof on the real sources, or with one fault planted."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from ..host import Failure
from . import cbmc, exhaustive, models, rust, shims
from .catalogue import Fault, Proof
from .job import Findings, Job

# What a proof may read of the checkout.
SOURCES = ("c-glue", "proofs", "rust")


@dataclass(frozen=True)
class Outcome:
    passed: bool
    text: str
    seconds: float

    def __str__(self) -> str:
        return f"  {'ok' if self.passed else 'FAILED':7}{self.seconds:5.1f} s  {self.text}"


def plant(fault: Fault, top: Path, copy: Path) -> None:
    for name in SOURCES:
        shutil.copytree(top / name, copy / name, ignore=shutil.ignore_patterns("target", "corpus"))
    text = (copy / fault.file).read_text()
    if (count := text.count(fault.old)) != 1:
        raise Failure(f"{fault.file} has {count} places for the fault, not one: {fault.old!r}")
    (copy / fault.file).write_text(text.replace(fault.old, fault.new))


def examine(job: Job) -> Findings:
    match job.proof.engine:
        case "herd":
            return models.herd(job)
        case "spin":
            return models.spin(job)
        case "exhaustive":
            return exhaustive.check(job)
        case "rust":
            return cbmc.check(job, rust.translate(job))
    return cbmc.check(job, shims.inputs(job))


def judge(job: Job) -> str:
    findings = examine(job)
    if job.planted:
        if not findings.violated:
            raise Failure("missed")
        return f"caught by {findings.violated[0]}"
    if findings.violated:
        raise Failure("violated: " + "\n".join(findings.violated[:8]))
    if findings.unreached:
        raise Failure("the assumptions rule out: " + "; ".join(findings.unreached))
    return "holds, and its assumptions can be met"


def attempt(proof: Proof, fault: Fault | None, top: Path, logs: Path) -> Outcome:
    """A process makes one attempt at a time, so its CPU time is the attempt's."""
    label = f"fault-{proof.faults.index(fault) + 1}" if fault else "real"
    work = logs / proof.name / label
    start = sum(os.times()[:4])
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    try:
        if fault:
            plant(fault, top, work / "top")
        passed, text = True, judge(Job(proof, work / "top" if fault else top, bool(fault), work))
        shutil.rmtree(work / "top", ignore_errors=True)
    except (Failure, OSError) as error:
        passed, text = False, f"{error}\nsee {work}".replace("\n", "\n" + " " * 18)
    return Outcome(passed, f"{label}: {text}", sum(os.times()[:4]) - start)
