# SPDX-License-Identifier: GPL-2.0
import tempfile
import unittest
from pathlib import Path

from tooling.bench import headline, mechanisms, plan
from tooling.bench.results import Results
from tooling.bench.stats import Histogram
from tooling.bench.store import Store
from tooling.host import Failure


class Plans(unittest.TestCase):
    def test_timed_rounds_take_turns_to_go_first(self):
        order = [job.kernel for job in plan.jobs(plan.EMULATED, [plan.THREADS])]
        self.assertEqual(order[:4], [plan.OFF, plan.DEFAULT, plan.DEFAULT, plan.OFF])
        self.assertEqual(order.count(plan.OFF), plan.TIMED_ROUNDS)

    def test_the_quick_run_has_both_builds_and_no_ablation(self):
        images = {job.kernel.image for job in plan.jobs(plan.COUNT, plan.QUICK)}
        self.assertEqual(images, {"baseline", "packaged", "default", "no-inline"})

    def test_one_timer_tick_cannot_move_the_median_of_a_mechanism(self):
        jobs = plan.jobs(plan.COUNT, [plan.MECHANISMS])
        self.assertGreaterEqual(min(job.samples(plan.MECHANISMS) for job in jobs), 3)

    def test_a_suite_on_fewer_images_still_runs(self):
        suite = plan.within(plan.SCALING, ["default"])
        kernels = [job.kernel for job in plan.jobs(plan.COUNT, [suite])]
        self.assertEqual(kernels, [plan.OFF, plan.DEFAULT, plan.TREE_ONLY])


class Resuming(unittest.TestCase):
    def setUp(self):
        self.store = Store(Path(self.enterContext(tempfile.TemporaryDirectory())))
        self.jobs = [j for j in plan.jobs(plan.KVM, [plan.THREADS]) if j.kernel == plan.OFF][:2]
        for job in self.jobs:
            self.assertFalse(self.store.is_done(job, plan.THREADS, "old"))
            self.store.output(job, plan.THREADS).write_text(f"x\t{job.round}\n")

    def test_the_same_inputs_resume_and_rounds_are_pooled(self):
        self.assertTrue(self.store.is_done(self.jobs[0], plan.THREADS, "old"))
        results = Results({})
        results.collect(self.store, self.jobs)
        self.assertEqual(results.samples, {"kvm": {"threads": {"off": {"x": [0, 1]}}}})

    def test_other_inputs_discard_every_round(self):
        for job in self.jobs:
            self.assertFalse(self.store.is_done(job, plan.THREADS, "new"))


class Json(unittest.TestCase):
    def test_round_trip(self):
        results = Results(
            {"Host": "[a]"},
            {"count": {"cost": {"off": {"x": [1.5, 2]}}}},
            {"osbench": {"read": {"calls": Histogram(0, 0, [2])}}},
        )
        self.assertEqual(Results.from_json(results.to_json()), results)

    def test_another_format_is_refused(self):
        with self.assertRaises(Failure):
            Results.from_json('{"format": 0}')


class Mechanisms(unittest.TestCase):
    def test_the_claim_is_a_ratio_of_overheads(self):
        kernels = {"baseline": 100, "default": 105, "snapshots": 150}
        results = Results({}, {"count": {"cost": {k: {"x": [v]} for k, v in kernels.items()}}})
        table = mechanisms.claim(results, {"Calls": plan.COST, "Absent": plan.OSBENCH})
        self.assertEqual(table.splitlines()[-1].replace(" ", ""), "|Calls|+5.0%|+50.0%|0.10|")
        self.assertIsNone(mechanisms.claim(results, {"Absent": plan.OSBENCH}))


class Headline(unittest.TestCase):
    def test_the_prototype_has_its_known_geomeans(self):
        means = [headline.prototype().geomean(group) for group in ("latency", "ranges", "64 KiB")]
        self.assertEqual([round(100 * mean, 1) for mean in means], [13.1, 171.7, 14.1])
