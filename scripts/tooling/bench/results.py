# SPDX-License-Identifier: GPL-2.0
"""Everything that a run measured, and its JSON form."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field

from tooling.host import Failure

from . import parse, plan
from .plan import Job, Kernel, Mode, Suite
from .stats import Estimate, Histogram
from .store import Store

FORMAT = 1
Series = dict[str, Estimate]
Curve = dict[int, float]


@dataclass
class Results:
    # What was measured, and on what.
    about: dict[str, str]
    # By mode, suite, kernel and operation.
    samples: dict[str, dict[str, dict[str, dict[str, list[float]]]]] = field(default_factory=dict)
    # By suite.
    profiles: dict[str, parse.Profile] = field(default_factory=dict)

    def collect(self, store: Store, jobs: Iterable[Job]) -> None:
        for job in jobs:
            for suite in job.suites:
                if (output := store.output(job, suite)).exists():
                    self._add(job, suite, output.read_text())

    def _add(self, job: Job, suite: Suite, output: str) -> None:
        if job.mode == plan.PROFILE:
            self.profiles[suite.name] = parse.profile(output)
            return
        kernels = self.samples.setdefault(job.mode.name, {}).setdefault(suite.name, {})
        for name, value in suite.parser(output):
            kernels.setdefault(job.kernel.name, {}).setdefault(name, []).append(round(value, 2))

    def series(self, mode: Mode, suite: Suite, kernel: Kernel) -> Series:
        """Return a figure for each operation, or nothing if the suite was not run."""
        operations = self.samples.get(mode.name, {}).get(suite.name, {}).get(kernel.name, {})
        return {name: Estimate.of(samples) for name, samples in operations.items()}

    def curves(self, mode: Mode, suite: Suite, name: str) -> dict[str, Curve]:
        """Return the curve of each kernel that ran the suite, the reference first."""
        return {k.name: curve(self.series(mode, suite, k), name) for k in self.kernels(mode, suite)}

    def has(self, suite: Suite) -> bool:
        return any(suite.name in suites for suites in self.samples.values())

    def kernels(self, mode: Mode, suite: Suite) -> list[Kernel]:
        """List the kernels that ran a suite, with the reference first."""
        ran = [kernel for kernel in suite.kernels if self.series(mode, suite, kernel)]
        if ran[:2] == [plan.DEFAULT, plan.OFF]:
            ran[:2] = [plan.OFF, plan.DEFAULT]
        return ran

    def to_json(self) -> str:
        units = {name: plan.MODES[name].unit for name in self.samples}
        text = json.dumps({"format": FORMAT, "units": units, **asdict(self)}, indent=1)
        # Each list of numbers goes on one line.
        return re.sub(r"\[\n[^]]*]", lambda found: json.dumps(json.loads(found[0])), text) + "\n"

    @staticmethod
    def from_json(text: str) -> "Results":
        data = json.loads(text)
        if data.get("format") != FORMAT:
            raise Failure(f"the results are not in format {FORMAT}: run make bench again")
        profiles = {
            suite: {
                call: {metric: Histogram(**fields) for metric, fields in metrics.items()}
                for call, metrics in calls.items()
            }
            for suite, calls in data["profiles"].items()
        }
        return Results(data["about"], data["samples"], profiles)


def curve(series: Series, name: str) -> Curve:
    """Return the medians of the operations called NAME/X, by X."""
    points = ((key.rpartition("/"), figure.median) for key, figure in series.items())
    return {int(x): median for (prefix, _, x), median in points if prefix == name}
