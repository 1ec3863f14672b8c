# SPDX-License-Identifier: GPL-2.0
import tempfile
import unittest
from pathlib import Path

from tooling.bench import headline, native, plan, publish
from tooling.bench.results import Results
from tooling.bench.stats import Estimate
from tooling.host import Failure


def run():
    """Return results in which the costliest row of modern I/O differs between the builds."""
    names = headline.prototype().without
    counts = {"baseline": 200, "packaged": 210, "default": 220, "off": 201, "no-elision": 300}
    cost = {kernel: {name: [count] for name in names} for kernel, count in counts.items()}
    io = {
        "baseline": {"ring": [100], "batch": [1000]},
        "packaged": {"ring": [144], "batch": [1000]},
        "default": {"ring": [200], "batch": [4500]},
    }
    growth = {
        "baseline": {"exec/5": [100], "exec/50": [1000]},
        "packaged": {"exec/5": [200], "exec/50": [2500]},
    }
    count = {"cost": cost, "io": io, "growth": growth}
    emulated = {"threads": {"off": {"x": [1]}, "default": {"x": [2]}}}
    return Results({"Commit": "abc"}, {"count": count, "emulated": emulated})


class Headline(unittest.TestCase):
    def test_each_build_has_its_geomean_and_its_own_worst(self):
        rows = {
            title: cells for title, *cells in headline.rows(run(), (plan.PRODUCT, plan.DEFAULT))
        }
        self.assertEqual(rows["A call that touches no user memory"], ["+10", "+20", "+15"])
        self.assertEqual(rows["Modern I/O, geomean of 2"], ["+20.0%", "+200.0%", ""])
        self.assertEqual(rows["Modern I/O, worst"], ["+44.0% (ring)", "+350.0% (batch)", ""])
        self.assertEqual(rows[headline.WORST], ["+150.0% (exec: 50)", "", ""])

    def test_growth_is_the_ratio_of_what_is_added(self):
        self.assertRegex(headline.growth(run()), r"exec .* 5 .*\+100 .*\+1,500 .* 15\.0 \|$")

    def test_copies_are_multiples_of_the_plain_one(self):
        times = {"plain": 10, "one_fetch": 30, "by_pages": 45, "wipe": 5}
        table = native.copies({f"copy/{name}/64": Estimate(ns, 0) for name, ns in times.items()})
        cells = table.splitlines()[-1].replace("|", " ").split()
        self.assertEqual(cells, ["64", "10", "3.0", "4.5", "0.5"])


class Publishing(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.stale = self.root / publish.PUBLISHED / "stale.png"
        self.pages = [self.root / name for name in publish.PAGES]
        for path in (self.stale, *self.pages):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"before\n{publish.BEGIN.format('')}stale\n{publish.END}after\n")

    def test_old_figures_go_and_the_prose_stays(self):
        publish.publish(run(), self.root)
        self.assertFalse(self.stale.exists())
        for page in self.pages:
            self.assertRegex(page.read_text(), r"(?s)\Abefore\n.*\+150\.0% \(exec.*after\n\Z")
            self.assertNotIn("stale", page.read_text())
        self.assertEqual(["|" in page.read_text() for page in self.pages], [False, True])

    def test_emulated_times_are_left_out(self):
        publish.publish(run(), self.root)
        stored = Results.from_json(self.stale.with_name("performance.json").read_text())
        self.assertEqual(stored.samples, {"count": run().samples["count"]})

    def test_a_run_without_the_packaged_options_is_refused(self):
        results = run()
        del results.samples["count"]["io"]["packaged"]
        with self.assertRaisesRegex(Failure, "as packaged"):
            publish.publish(results, self.root)
        self.assertTrue(self.stale.exists())

    def test_nothing_is_written_if_a_page_has_lost_its_comments(self):
        self.pages[-1].write_text("prose\n")
        with self.assertRaisesRegex(Failure, "comments"):
            publish.publish(run(), self.root)
        self.assertTrue(self.stale.exists())
        self.assertIn("stale", self.pages[0].read_text())
