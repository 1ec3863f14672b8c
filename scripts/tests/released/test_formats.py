# SPDX-License-Identifier: GPL-2.0
"""Open the files of stored/, which the first release wrote. Never write them again."""

import json
import unittest
from pathlib import Path

from tooling.bench import plan
from tooling.bench.results import Results
from tooling.scan import output, pairs, suppressions
from tooling.scan.pairs import Pair, Site

STORED = Path(__file__).with_name("stored")
SCAN = json.loads((STORED / "scan.json").read_text())
PAIRS = SCAN["pairs"] + SCAN["suppressed"]


def restricted(new, old):
    """Return new without the fields that have been added since old was written."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: restricted(new[key], old[key]) for key in new if key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(restricted, new, old))
    return new


class FormatsTest(unittest.TestCase):
    def test_the_table_holds_what_its_scan_reported(self):
        rows, lost = pairs.read_table(STORED / "double_fetches")
        self.assertEqual(lost, SCAN["lost"])
        for name in ("count", "changed", "bytes"):
            self.assertEqual(sum(getattr(row, name) for row in rows), sum(p[name] for p in PAIRS))
        calls = {call for pair in PAIRS for call in pair["syscalls"]}
        self.assertEqual({row.syscall for row in rows}, calls)

    def test_the_same_pairs_and_suppressions_give_the_same_json(self):
        found = [
            Pair(
                **pair | {end: Site(**pair[end]) for end in ("first", "second")} | {"reason": None}
            )
            for pair in PAIRS
        ]
        suppressions.apply(suppressions.read(STORED / "harmless.supp"), found)
        self.assertEqual(restricted(json.loads(output.as_json(found, SCAN["lost"])), SCAN), SCAN)

    def test_benchmark_results_are_read_and_written_back(self):
        text = (STORED / "benchmark.json").read_text()
        results, stored = Results.from_json(text), json.loads(text)
        self.assertEqual(restricted(json.loads(results.to_json()), stored), stored)
        series = results.series(plan.COUNT, plan.COST, plan.DEFAULT)
        self.assertEqual(series.keys(), stored["samples"]["count"]["cost"]["default"].keys())
