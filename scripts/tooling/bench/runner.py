# SPDX-License-Identifier: GPL-2.0
"""Run jobs: in a guest, on the host's own kernel, or under cargo."""

import os
import shlex
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

from tooling.host import CHECKOUT, Failure, output_of, run, say
from tooling.qemu import Guest

from . import plan
from .paths import PACKAGES, PROGRAMS, WORKLOADS, run_directory
from .plan import Job, Kernel, Suite
from .store import Store, digest

# One nanosecond of the guest's clock is then one instruction.
COUNTING_QEMU = ("-icount", "shift=0,sleep=off", "-cpu", "qemu64")
MAX_CPUS = 8
BOOT_SECONDS = 3600
PARAMETERS = Path("/sys/module/safefetch/parameters")
DRIVER = Path("/sys/kernel/debug/safefetch_bench")
CORE = CHECKOUT / "rust/safefetch"
CORE_SOURCES = (CORE / "benches", CORE / "src", CHECKOUT / "Cargo.toml")
DIVAN = (
    "cargo bench -q -p safefetch-bench -- --max-time 0.05",
    "cargo bench -q -p safefetch-bench --features long-list -- --max-time 0.05 index",
)


def host_kernel() -> Kernel:
    if not PARAMETERS.exists():
        return plan.BASELINE
    return plan.DEFAULT if (PARAMETERS / "enabled").read_text().strip() == "Y" else plan.OFF


def runnable(job: Job) -> Sequence[Suite]:
    """Leave out what needs another kernel than the one that the host is running."""
    if job.mode != plan.HOST:
        return job.suites
    if job.kernel != host_kernel():
        return ()
    return [s for s in job.suites if DRIVER.exists() or s not in plan.DRIVEN]


def environment(job: Job, suite: Suite) -> list[str]:
    return [
        f"PROGRAMS={PROGRAMS}",
        f"PACKAGES={PACKAGES}",
        f"SAMPLES={job.samples(suite)}",
        f"SCALE={job.mode.scale}",
        *(["COUNTING=1"] if job.mode.counting else []),
        *(["EVENTS=1"] if job.mode == plan.EVENTS else []),
    ]


def workload_sources(suite: Suite) -> list[Path]:
    """Return every file that does not belong to another suite."""
    others = {other.name for other in plan.FULL} - {suite.name}
    return [path for path in WORKLOADS.iterdir() if path.stem not in others]


class Runner:
    def __init__(self, store: Store, images: dict[str, Path]) -> None:
        self.store = store
        self.images = images
        self.digests = {name: digest([image]) for name, image in images.items()}

    def run(self, jobs: Sequence[Job]) -> None:
        jobs = [job for job in jobs if runnable(job)]
        pending = [rest for rest in map(self._unfinished, jobs) if rest.suites]
        say(f"Running {len(pending)} of {len(jobs)} jobs. Results are kept in {run_directory()}.")
        # A count does not depend on the host's load, so those guests run side by side.
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(self._run, (job for job in pending if job.mode.counting)))
        for job in pending:
            if not job.mode.counting:
                self._run(job)

    def _run(self, job: Job) -> None:
        start = time.monotonic()
        if job.mode.accel:
            self._in_guest(job, job.mode.accel)
        elif job.mode == plan.HOST:
            run("bash", "-c", self._script(job))
        else:
            output = "".join(output_of(command.split(), cwd=CHECKOUT) for command in DIVAN)
            self.store.output(job, plan.CORE).write_text(output)
        say(f"{job}: {time.monotonic() - start:.0f} s")

    def _unfinished(self, job: Job) -> Job:
        left = [s for s in runnable(job) if not self.store.is_done(job, s, self._inputs(job, s))]
        return replace(job, suites=left)

    def _inputs(self, job: Job, suite: Suite) -> str:
        if job.mode == plan.NATIVE:
            return digest(CORE_SOURCES)
        if job.mode == plan.HOST:
            kernel = digest([Path("/proc/version"), PARAMETERS])
        else:
            kernel = f"{self.digests[job.kernel.image]} {job.kernel.arguments}"
        return "\n".join([kernel, digest(workload_sources(suite)), *environment(job, suite)])

    def _script(self, job: Job) -> str:
        steps = []
        for suite in job.suites:
            script = WORKLOADS / suite.name
            command = [
                *("env", *environment(job, suite), WORKLOADS / "isolate"),
                *(["--profile"] if job.mode == plan.PROFILE else []),
                self.store.output(job, suite),
                script if script.exists() else PROGRAMS / suite.name,
            ]
            steps.append(shlex.join(map(str, command)))
        return " && ".join(steps)

    def _in_guest(self, job: Job, accel: str) -> None:
        counting = job.mode.counting
        logs = run_directory() / "logs"
        guest = Guest(
            image=self.images[job.kernel.image],
            log=logs / f"{job.mode.name}-{job.kernel.name}-{job.suites[0].name}.log",
            command=self._script(job),
            append=[job.kernel.arguments, "quiet", "mitigations=off" if counting else ""],
            cpus=1 if counting else min(len(os.sched_getaffinity(0)), MAX_CPUS),
            timeout=BOOT_SECONDS,
            accel=accel,
            qemu=COUNTING_QEMU if counting else (),
            results=self.store.root,
        )
        try:
            status = guest.run()
        except Failure:
            # Figures from a kernel in trouble must not be resumed from.
            for suite in job.suites:
                self.store.output(job, suite).unlink(missing_ok=True)
            raise
        if status:
            raise Failure(f"a workload failed: {job}")
