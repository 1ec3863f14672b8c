# SPDX-License-Identifier: GPL-2.0
"""Turn results into Markdown, with a plot where there are too many figures for a table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from . import fetch_profile, headline, markdown, mechanisms, native, plan, plots, scaling
from .markdown import amount, percent
from .plan import Kernel, Mode, Suite
from .results import Results
from .stats import geomean

PLOTS = "plots"
COMPARISONS = {
    "Modern I/O": plan.IO,
    "LMBench latencies": plan.LATENCY,
    "LMBench bandwidths, for a megabyte": plan.BANDWIDTH,
    "OSBench operations": plan.OSBENCH,
    "Applications": plan.APPLICATIONS,
    "Threads fetching one buffer, for a fetch": plan.THREADS,
}
CLAIM = {
    "The cost table": plan.COST,
    **{title: suite for title, suite in COMPARISONS.items() if suite != plan.THREADS},
}


def comparison(results: Results, mode: Mode, suite: Suite, kernels: Sequence[Kernel]) -> str:
    """Give the first kernel's figures, and the overheads of the others."""
    reference, *others = (results.series(mode, suite, kernel) for kernel in kernels)
    names = [name for name in reference if all(name in side for side in others)]
    overheads = [{name: side[name].overhead(reference[name]) for name in names} for side in others]
    rows = [
        [name, amount(reference[name].median), *(markdown.overhead(s[name]) for s in overheads)]
        for name in names
    ]
    if others:
        means = (geomean(figure.median for figure in side.values()) for side in overheads)
        rows.append(["Geometric mean", "", *map(percent, means)])
    return markdown.table([f"In {mode.unit}", *(kernel.name for kernel in kernels)], rows)


def ablations(results: Results, mode: Mode, kernels: Sequence[Kernel]) -> str:
    reference = results.series(mode, plan.COST, kernels[0])
    groups = list(dict.fromkeys(name.partition("/")[0] for name in reference))
    singles = ("latency/sigaction", "latency/fork")

    def row(kernel: Kernel) -> markdown.Row:
        side = headline.Comparison(reference, results.series(mode, plan.COST, kernel))
        means = (percent(side.geomean(group)) for group in groups)
        return [kernel.name, *means, *(markdown.added(side.added(name)) for name in singles)]

    header = [f"In {mode.unit}, over {kernels[0].name}", *groups, *singles]
    return markdown.table(header, map(row, kernels[1:]))


def kernels_table(results: Results) -> str:
    ran = {k for m in plan.MODES.values() for s in m.suites for k in results.kernels(m, s)}
    rows = ([k.name, k.image, k.arguments and f"`{k.arguments}`"] for k in plan.KERNELS if k in ran)
    return markdown.table(["Kernel", "Image", "Arguments"], rows, numeric=False)


class Report:
    def __init__(self, results: Results, directory: Path) -> None:
        """The text is for a file in directory."""
        self.results = results
        self.directory = directory

    def render(self) -> str:
        """Draw the plots, and return the text."""
        (self.directory / PLOTS).mkdir(parents=True, exist_ok=True)
        return "\n\n".join(self._blocks()) + "\n"

    def _blocks(self) -> Iterator[str]:
        if summary := headline.table(self.results):
            yield summary
        if self.results.kernels(plan.COUNT, plan.COST):
            yield from self._cost()
        if headline.builds(self.results, plan.GROWTH):
            yield "## Ten times the work"
            yield headline.growth(self.results)
        if self.results.kernels(plan.COUNT, plan.TRACERS):
            yield "## With a tracer on one system call"
            yield headline.tracers(self.results)
        for mode in (plan.COUNT, plan.KVM, plan.HOST, plan.EMULATED):
            if mode.name in self.results.samples:
                yield f"## In {mode.unit}"
                yield from self._comparisons(mode)
                if len(self.results.kernels(mode, plan.SCALING)) > 1:
                    yield from self._scaling(mode)
                if len(self.results.kernels(mode, plan.MECHANISMS)) > 1:
                    yield from self._mechanisms(mode)
        if claim := mechanisms.claim(self.results, CLAIM):
            yield "## Caching against snapshots of every fetch"
            yield claim
        if plan.EVENTS.name in self.results.samples:
            yield "## Page faults and TLB shootdowns, on two processors"
            yield from mechanisms.events(self.results)
        if self.results.profiles:
            yield from self._profile()
        if core := self.results.series(plan.NATIVE, plan.CORE, plan.DEFAULT):
            yield "## The core alone, in native time"
            yield native.copies(core)
            yield native.table(core)
            yield self._plot(plan.NATIVE, native.panels(core))
        yield "## This run"
        yield markdown.table(["What", "Value"], self.results.about.items(), numeric=False)
        yield kernels_table(self.results)
        if absent := [suite.name for suite in plan.FULL if not self.results.has(suite)]:
            yield f"Suites that were not run: {', '.join(absent)}."

    def _cost(self) -> Iterator[str]:
        yield "## The cost table"
        yield headline.operations(self.results)
        yield headline.further(self.results)

    def _comparisons(self, mode: Mode) -> Iterator[str]:
        kernels = self.results.kernels(mode, plan.COST)
        if kernels and mode != plan.COUNT:
            yield "### The operations of the cost table"
            yield comparison(self.results, mode, plan.COST, [k for k in kernels if k in plan.PLAIN])
        if set(kernels) & set(plan.ABLATIONS):
            yield "### Ablations on the cost table"
            yield ablations(self.results, mode, kernels)
        for title, suite in COMPARISONS.items():
            if kernels := self.results.kernels(mode, suite):
                yield f"### {title}"
                yield comparison(self.results, mode, suite, kernels)

    def _scaling(self, mode: Mode) -> Iterator[str]:
        yield "### Large fetches"
        yield scaling.pages_table(self.results, mode)
        yield "### Many ranges"
        yield self._plot(mode, scaling.range_panels(self.results, mode))
        yield scaling.ranges_table(self.results, mode)

    def _mechanisms(self, mode: Mode) -> Iterator[str]:
        for shape in mechanisms.SHAPES:
            yield f"### Copies, fingerprints and snapshots: {shape}"
            yield mechanisms.overheads(self.results, mode, shape)

    def _profile(self) -> Iterator[str]:
        profiles = self.results.profiles
        yield "## The fetch profile"
        yield fetch_profile.totals(profiles)
        yield "### Memory for a scope that cached"
        yield fetch_profile.memory(profiles)
        yield "### The calls that cache most often"
        yield fetch_profile.busiest_calls(profiles)
        yield "### Double fetches"
        yield fetch_profile.double_fetches(profiles)

    def _plot(self, mode: Mode, panels: plots.Panels) -> str:
        name = f"{PLOTS}/{mode.name}-ranges.png"
        plots.curves(self.directory / name, f"added {mode.unit} for a range", panels)
        return f"![Cost by ranges]({name})"
