# SPDX-License-Identifier: GPL-2.0
"""The raw output of finished workloads, kept so that an interrupted run can resume."""

import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path

from .plan import Job, Suite


def digest(paths: Iterable[Path]) -> str:
    """Hash the contents of files, and of the files below directories."""
    state = hashlib.sha256()
    for top in sorted(paths):
        for path in [top, *sorted(top.rglob("*"))]:
            if path.is_file():
                state.update(path.read_bytes())
    return state.hexdigest()[:16]


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root

    def output(self, job: Job, suite: Suite) -> Path:
        """Name the file that exists once the suite has succeeded."""
        return self.root / job.mode.name / job.kernel.name / suite.name / str(job.round)

    def is_done(self, job: Job, suite: Suite, inputs: str) -> bool:
        """Look for an output, after discarding every round that had other inputs."""
        output = self.output(job, suite)
        stamp = output.with_name("inputs")
        if not stamp.exists() or stamp.read_text() != inputs:
            shutil.rmtree(output.parent, ignore_errors=True)
            output.parent.mkdir(parents=True)
            stamp.write_text(inputs)
        return output.exists()
