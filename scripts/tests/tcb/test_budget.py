# SPDX-License-Identifier: GPL-2.0
"""Which limits make tcb applies."""

import os
from unittest import mock

from planting import CopyCase

from tests.fixtures import write
from tooling.selection import LINES
from tooling.tcb.budget import read_limits


class BudgetTest(CopyCase):
    def limits(self, line, release):
        rustc = write(self.copy / "rustc", f"#!/bin/sh\necho rustc {release}.0\n")
        rustc.chmod(0o755)
        with mock.patch.dict(os.environ, KERNEL=line, KERNEL_SRC="", RUSTC=str(rustc)):
            return read_limits()

    def test_the_compiler_that_rustc_names_changes_only_the_stack(self):
        for line in LINES:
            older, newer = self.limits(line, "1.85"), self.limits(line, "1.96")
            self.assertEqual([n for n in older if older[n] != newer[n]], ["stack bytes"])
