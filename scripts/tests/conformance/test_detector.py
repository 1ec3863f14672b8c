# SPDX-License-Identifier: GPL-2.0
"""Plant what the detector might find, and see that the run fails."""

import tempfile
import tomllib
import unittest
from dataclasses import replace
from pathlib import Path

from tooling import patches
from tooling.conformance import boot, detector
from tooling.conformance.boot import Job, Result
from tooling.conformance.suites import Suite
from tooling.host import CHECKOUT
from tooling.scan.pairs import HEADER, Row
from tooling.selection import LINES

SUITE = Suite("net", 1)
JOB = Job("net", "example -x", Path(), ())
CLEAN = Result(0, "", {})

EXEC = Row(4, 0, 32, "execve", "count+0x1/0x9", "copy_strings+0x2/0x9")
CHANGED = replace(EXEC, changed=3)
SINK = Row(2, 0, 8, "writev", "pipe_write+0x1/0x9", "pipe_write.llvm.7+0x2/0x9")


def verdict(*rows: Row, suite: Suite = SUITE, result: Result = CLEAN) -> str:
    watched = {JOB: replace(result, double_fetches=rows)}
    return "\n".join(detector.problems(suite, detector.read_sinks(), watched, {JOB: CLEAN}))


class Verdicts(unittest.TestCase):
    def test_an_unchanged_double_fetch_passes(self) -> None:
        self.assertEqual(verdict(EXEC), "")

    def test_a_changed_fetch_fails(self) -> None:
        self.assertIn("replayed 3 times, in execve: count+0x1/0x9, then copy_", verdict(CHANGED))

    def test_only_a_listed_command_may_race(self) -> None:
        self.assertEqual(verdict(CHANGED, suite=replace(SUITE, races={"Why": ["example*"]})), "")
        self.assertIn("changed", verdict(CHANGED, suite=replace(SUITE, races={"Why": ["other"]})))

    def test_a_second_read_by_a_sink_fails(self) -> None:
        self.assertIn("read again 2 times", verdict(SINK))

    def test_either_read_may_be_the_sinks(self) -> None:
        self.assertIn("read again", verdict(replace(SINK, first=EXEC.first)))
        self.assertIn("read again", verdict(replace(SINK, second=EXEC.second)))

    def test_a_listed_repeat_must_be_seen(self) -> None:
        self.assertIn("no sink read", verdict(EXEC, suite=replace(SUITE, repeats={"Why": ["*"]})))

    def test_each_list_excuses_only_its_own_finding(self) -> None:
        repeats, races = (
            replace(SUITE, repeats={"Why": ["*"]}),
            replace(SUITE, races={"Why": ["*"]}),
        )
        self.assertEqual(verdict(SINK, suite=repeats), "")
        self.assertIn("changed", verdict(replace(SINK, changed=1), suite=repeats))
        self.assertIn("again", verdict(SINK, suite=races))

    def test_lost_fetches_fail(self) -> None:
        self.assertIn("5 fetches were lost", verdict(EXEC, result=replace(CLEAN, lost=5)))

    def test_a_blind_detector_fails(self) -> None:
        self.assertIn("the detector is not working", verdict())

    def test_trouble_fails(self) -> None:
        self.assertIn("WARNING: x", verdict(EXEC, result=replace(CLEAN, report="WARNING: x")))
        self.assertIn("hung or died", verdict(EXEC, result=replace(CLEAN, status=None)))

    def test_an_early_end_is_noted(self) -> None:
        self.assertIn("137 and not 0", "".join(detector.notes(replace(CLEAN, status=137), CLEAN)))
        self.assertEqual([*detector.notes(CLEAN, CLEAN)], [])


class Tables(unittest.TestCase):
    def test_a_job_is_charged_only_with_what_it_added(self) -> None:
        files = {
            "status": "0\n",
            "double_fetches.before": f"lost\t1\n{HEADER}\n5\t2\t9\tx\ta\tb\n1\t1\t1\tx\tc\td\n",
            "double_fetches.after": f"lost\t4\n{HEADER}\n7\t2\t15\tx\ta\tb\n1\t1\t1\tx\tc\td\n"
            "3\t1\t3\ty\ta\tb\n",
        }
        with tempfile.TemporaryDirectory() as directory:
            for suffix, text in files.items():
                Path(directory, f"job.{suffix}").write_text(text)
            result = boot.collect(Path(directory), "job", "")
        added = [Row(2, 0, 6, "x", "a", "b"), Row(3, 1, 3, "y", "a", "b")]
        self.assertEqual((result.double_fetches, result.lost), (added, 3))


class Sinks(unittest.TestCase):
    def test_every_file_that_elides_is_listed(self) -> None:
        eliding = {
            str(hunk.path)
            for line in LINES
            for patch in patches.read(CHECKOUT, line)
            for hunk in patch.hunks
            if "safefetch_iter_elide(" in "".join(hunk.side("+"))
        }
        self.assertIn("fs/pipe.c", eliding)
        self.assertEqual(eliding - tomllib.loads(detector.SINKS.read_text()).keys(), set())
