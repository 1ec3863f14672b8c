# SPDX-License-Identifier: GPL-2.0
"""Keep the reference kernel's results for as long as nothing that led to them changes."""

import functools
import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from tooling.qemu import slowdown

from . import boot
from .boot import Job, Kernel, Result


@functools.cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def key(kernel: Kernel, job: Job) -> str:
    files = [digest(path) for path in (kernel.image, boot.IN_GUEST, *job.files) if path.is_file()]
    inputs = [files, kernel.arguments, kernel.timeout * slowdown(), job.argv]
    return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()


def run(kernel: Kernel, jobs: Sequence[Job], directory: Path, store: Path) -> dict[Job, Result]:
    """Do as boot.run() does, but run only the jobs whose results are not in the store."""
    store.mkdir(parents=True, exist_ok=True)
    paths = {job: store / key(kernel, job) for job in jobs}
    missing = [job for job in jobs if not paths[job].exists()]
    for job, result in boot.results(kernel, missing, directory):
        partial = store / f"partial.{os.getpid()}"
        partial.write_text(json.dumps(asdict(result)))
        partial.replace(paths[job])
    return {job: Result(**json.loads(path.read_text())) for job, path in paths.items()}
