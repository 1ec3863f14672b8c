# SPDX-License-Identifier: GPL-2.0
import re
import unittest

from tooling.kernel_log import first_trouble


class KernelLogTest(unittest.TestCase):
    def test_reports_are_found(self):
        for title in (
            "WARNING: CPU: 0 PID: 1 at mm/slub.c:1 kfree+0x1/0x2",
            "BUG: KASAN: slab-use-after-free in f+0x1/0x2",
            "Oops: general protection fault: 0000 [#1] SMP",
            "kernel BUG at mm/usercopy.c:102!",
            "UBSAN: shift-out-of-bounds in x.c:1:2",
            "rcu: INFO: rcu_sched self-detected stall on CPU",
            "watchdog: BUG: soft lockup - CPU#0 stuck for 22s!",
            "rust_kernel: panicked at lib.rs:1:2:",
            "Kernel panic - not syncing: Attempted to kill init!",
        ):
            with self.subTest(title):
                self.assertIn(title, first_trouble(f"booting\n[   12.345678] {title}\n"))

    def test_harmless_lines_are_not(self):
        log = "[    0.1] RETBleed: WARNING: Spectre v2 mitigation leaves CPU vulnerable\n"
        self.assertIsNone(first_trouble(log + "[    1.0] traps: a[7] general protection fault\n"))

    def test_allowed_report_hides_no_other(self):
        allowed = [re.compile("BUG: SafeFetch:")]
        self.assertIsNone(first_trouble("BUG: SafeFetch: double fetch\n", allowed))
        self.assertIsNotNone(first_trouble("BUG: SafeFetch: double fetch\nOops: 0\n", allowed))
