# SPDX-License-Identifier: GPL-2.0
"""Replace the published results with one run's, and put its headline into the pages."""

import shutil
from dataclasses import replace
from pathlib import Path

from tooling.host import Failure
from tooling.selection import suffix

from . import headline, plan
from .report import Report
from .results import Results

PUBLISHED = "bench/results"
PAGES = ("README.md", "docs/performance.md")
BEGIN = '<!-- "make bench-publish" writes bench/results{} from here. -->\n'
END = '<!-- "make bench-publish" writes up to here. -->\n'
PREFACE = """\
# Benchmark results

`make bench-publish` wrote this directory from one run, of commit {commit}.
[The manual](../../docs/performance.md) gives the method, and
[performance.json](performance.json) has every sample.

"""


def with_headline(page: Path, text: str) -> str:
    begin = BEGIN.format(suffix())
    before, _, rest = page.read_text().partition(begin)
    _, found, after = rest.partition(END)
    if not found:
        raise Failure(f"{page} lacks the comments that enclose its figures: {begin.strip()}")
    return f"{before}{begin}\n{text}\n\n{END}{after}"


def publish(results: Results, checkout: Path) -> list[Path]:
    """Return what was written."""
    for suite in headline.SUITES:
        if plan.PRODUCT not in results.kernels(plan.COUNT, suite):
            raise Failure(f"the last run did not count {suite.name} as packaged: run make bench")
    # Emulated times spread more widely than the kernels differ.
    samples = {mode: runs for mode, runs in results.samples.items() if mode != plan.EMULATED.name}
    results = replace(results, samples=samples)

    commit = results.about["Commit"]
    texts = (
        headline.sentence(results),
        f"{headline.table(results, 1)}\n\nMeasured at commit {commit}.",
    )
    paths = [checkout / name for name in PAGES]
    pages = {path: with_headline(path, text) for path, text in zip(paths, texts, strict=True)}
    directory = checkout / (PUBLISHED + suffix())
    shutil.rmtree(directory, ignore_errors=True)
    figures = Report(results, directory).render()
    (directory / "README.md").write_text(PREFACE.format(commit=commit) + figures)
    (directory / "performance.json").write_text(results.to_json())
    for page, content in pages.items():
        page.write_text(content)
    return [directory, *pages]
