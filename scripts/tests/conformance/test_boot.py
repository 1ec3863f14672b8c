# SPDX-License-Identifier: GPL-2.0
"""What becomes of a boot that ends before its first job."""

import tempfile
import unittest
from pathlib import Path
from unittest import mock

from tooling.conformance import boot
from tooling.host import Failure

JOB = boot.Job("suite", "program", Path("/"), ("program",))
STALE = "[    1.0] Oops: int3: 0000 [#1] SMP NOPTI\n"
STARTED = f"[    2.0] conformance: {JOB.name}\n"


class EarlyTrouble(unittest.TestCase):
    def run_with(self, *logs):
        left = list(logs)

        def run(guest):
            guest.log.write_text(left.pop(0))
            return 0

        scratch = Path(self.enterContext(tempfile.TemporaryDirectory()))
        with mock.patch.object(boot.Guest, "run", run):
            return boot.run(boot.Kernel("tested", Path("image"), [], 1), [JOB], scratch)

    def test_a_stale_breakpoint_boots_again(self):
        self.assertIsNone(self.run_with(STALE, STARTED)[JOB].report)

    def test_but_not_for_ever(self):
        self.assertRaisesRegex(Failure, "int3", self.run_with, STALE, STALE, STALE, STARTED)

    def test_another_oops_ends_the_run(self):
        oops = STALE.replace("int3", "general protection fault")
        self.assertRaisesRegex(Failure, "general protection", self.run_with, oops, STARTED)
