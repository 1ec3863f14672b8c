# SPDX-License-Identifier: GPL-2.0
"""Put the last full run's figures into the manual. Start this with "make bench-publish"."""

import shutil

from harness import plan
from harness.paths import RESULTS
from harness.report import Report
from harness.results import Results

from tooling.host import CHECKOUT, Failure, run_main, say

PAGE = CHECKOUT / "docs/performance.md"
BEGIN = '<!-- "make bench-publish" writes from here. -->\n'
END = '<!-- "make bench-publish" writes up to here. -->\n'


def main() -> int:
    results = Results.from_json(RESULTS.read_text())
    counted = all(results.kernels(plan.COUNT, suite) for suite in plan.COUNT.suites)
    if not (counted and results.profiles and plan.NATIVE.name in results.samples):
        raise Failure("the last run was not complete: run make bench FULL=1")
    before, _, rest = PAGE.read_text().partition(BEGIN)
    _, found, after = rest.partition(END)
    if not found:
        raise Failure(f"{PAGE} has lost the comments that enclose its figures")

    PAGE.write_text(f"{before}{BEGIN}\n{Report(results, PAGE.parent).render()}\n{END}{after}")
    shutil.copy(RESULTS, PAGE.with_suffix(".json"))
    say(f"Updated {PAGE}. Check its prose, and the README's headline, against the new figures.")
    return 0


if __name__ == "__main__":
    run_main(main)
