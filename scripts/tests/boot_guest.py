# SPDX-License-Identifier: GPL-2.0
"""Tests that boot the kernel named by GUEST_CONFIG."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from tooling.host import CHECKOUT
from tooling.qemu import slowdown


class GuestTest(unittest.TestCase):
    def setUp(self):
        self.top = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.log = self.top / "kernel.log"

    def guest(self, *arguments):
        config = os.environ.get("GUEST_CONFIG", "default")
        command = [CHECKOUT / "scripts/guest", "--config", config, "--log", self.log, *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    def test_streams_and_status_stay_apart(self):
        script = "seq 50000; echo e >/dev/stderr; echo k >/dev/kmsg; sleep 999 & exit 7"
        result = self.guest("--cpus", "1", script)
        self.assertEqual(result.returncode, 7, result.stderr)
        self.assertEqual(result.stdout, "".join(f"{n}\n" for n in range(1, 50001)))
        self.assertEqual(result.stderr, "e\n")
        self.assertIn("] k\n", self.log.read_text())

    def test_only_results_reach_the_host(self):
        name = f"guest-test-{os.getpid()}"
        script = f'touch {name} "$RESULTS/kept" && test -b /dev/vda && unshare -Urn true'
        result = self.guest("--results", self.top / "a, b", "--disk", "8", script)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertTrue((self.top / "a, b/kept").exists())
        self.assertFalse((CHECKOUT / name).exists())

    def test_hang(self):
        result = self.guest("--timeout", "3", "sleep 999")
        self.assertEqual(result.returncode, 124)
        self.assertIn(f"no end after {3 * slowdown()} s", result.stderr)

    def test_warning_fails_a_command_that_succeeded(self):
        result = self.guest("echo '<4>WARNING: planted' >/dev/kmsg")
        self.assertEqual(result.returncode, 125)
        self.assertIn("WARNING: planted", result.stderr)

    def test_a_stale_breakpoint_is_retried_but_not_for_ever(self):
        result = self.guest("--accel", "tcg", "echo '<4>Oops: int3: planted' >/dev/kmsg")
        self.assertEqual(result.returncode, 125)
        self.assertEqual(result.stderr.count("Booting again"), 2)
        self.assertIn("Oops: int3", result.stderr)

    def test_early_stop(self):
        result = self.guest("busybox reboot -f")
        self.assertEqual(result.returncode, 125)
        self.assertIn("stopped before its command", result.stderr)

    def test_bad_qemu_option(self):
        result = self.guest("--qemu=-no-such-option", "true")
        self.assertEqual(result.returncode, 125)
        self.assertIn("QEMU failed", result.stderr)
