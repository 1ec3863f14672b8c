# SPDX-License-Identifier: GPL-2.0
"""The detector and scan/run, on unmodified kernel code in the kernel named by GUEST_CONFIG."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from tooling.host import BUILD, CHECKOUT, build_lock
from tooling.selftests.build import build
from tooling.tree import Tree

CONFIG = os.environ.get("GUEST_CONFIG", "default")
WORKLOAD = BUILD / "selftests/detect/workload"
TITLE = "BUG: SafeFetch: double fetch in "


def setUpModule():
    build(["detect/workload"])


def run(program, *arguments):
    command = [CHECKOUT / program, "--config", CONFIG, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def scan(steps, *options):
    result = run("scan/run", "--format=json", *options, f"{WORKLOAD} forget {steps}")
    if result.returncode:
        raise AssertionError(result.stderr)
    return json.loads(result.stdout)


def source_of(site):
    if not site["line"]:
        raise AssertionError(f"no line for {site}")
    return (Tree.selected().path / site["file"]).read_text().splitlines()[site["line"] - 1]


class KnownDoubleFetchTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.result = scan("dedupe dedupe dedupe sched sched adjacent overlap pwritev2 overlap exec")

    def check(self, first, second, syscalls, count, size):
        """The sites are given as a file, a function, and some text of the line."""
        [pair] = [
            pair
            for pair in self.result["pairs"]
            if (pair["first"]["function"], pair["second"]["function"]) == (first[1], second[1])
        ]
        for site, (file, _, text) in ((pair["first"], first), (pair["second"], second)):
            self.assertEqual(site["file"], file)
            self.assertIn(text, source_of(site))
        self.assertEqual(pair["syscalls"], syscalls.split())
        self.assertEqual((pair["count"], pair["bytes"], pair["changed"]), (count, size, 0))

    def test_dedupe_ioctl(self):
        place = ("fs/ioctl.c", "ioctl_file_dedupe_range")
        self.check((*place, "get_user(count"), (*place, "memdup_user("), "ioctl", 3, 3 * 2)

    def test_sched_copy_attr(self):
        place = ("kernel/sched/syscalls.c", "sched_copy_attr")
        second = (*place, "copy_struct_from_user(")
        self.check((*place, "get_user(size"), second, "sched_setattr", 2, 2 * 4)

    def test_exec_pointers(self):
        first = ("fs/exec.c", "count", "get_user_arg_ptr(")
        self.check(first, ("fs/exec.c", "copy_strings", "get_user_arg_ptr("), "execve", 3, 3 * 8)

    def test_exec_strings(self):
        place = ("fs/exec.c", "copy_strings")
        size = len("zero\0one\0two\0")
        self.check((*place, "strnlen_user("), (*place, "copy_from_user("), "execve", 3, size)

    def test_one_shared_byte_of_data_that_is_otherwise_elided(self):
        site = ("fs/pipe.c", "pipe_write", "")
        self.check(site, site, "pwritev2 writev", 2, 2)

    def test_nothing_else_is_found_or_lost(self):
        self.assertEqual(len(self.result["pairs"]), 5)
        self.assertEqual((self.result["version"], self.result["lost"]), (1, 0))


class ScanTest(unittest.TestCase):
    def test_adjacent_fetches_yield_nothing_and_failure_is_passed_on(self):
        result = run("scan/run", f"echo noise; {WORKLOAD} forget adjacent && exit 3")
        self.assertEqual(result.stdout, "0 pairs of sites, 0 more suppressed\n")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"(?s)noise\n.*with status 3")

    def test_shipped_suppressions_leave_only_the_race(self):
        result = scan("dedupe sched race exec", f"--suppressions={CHECKOUT}/scan/harmless.supp")
        found = [(pair["second"]["function"], pair["changed"]) for pair in result["pairs"]]
        self.assertEqual(found, [("pipe_write", 1)])
        self.assertEqual(len(result["suppressed"]), 4)

    def test_ordinary_programs_give_no_unexplained_pair(self):
        options = ["--fail=new", f"--suppressions={CHECKOUT}/scan/harmless.supp"]
        result = run("scan/run", *options, "scripts/tests/scan/ordinary")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertIn("perf_copy_attr", result.stdout)

    def test_a_futex_beside_its_timeout_is_no_pin_of_that(self):
        wait = "$m = qq(\\0) x 32; $a = unpack(Q, pack(P, $m)); syscall(202, $a, 0, 0, $a + 16)"
        result = run("scan/run", f"perl -e '{wait}; exit !$!{{ETIMEDOUT}}'")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("futex", result.stdout)

    def test_an_argument_that_blinds_the_detector_is_named(self):
        for argument, cause in (
            ("debugfs=off", "debugfs=off"),
            ("stack_depot_disable=1", "stack_depot_disable="),
            ("safefetch=off", "safefetch=off"),
            ("initcall_blacklist=safefetch_report_init", "initcall_blacklist=.*No such file"),
        ):
            with self.subTest(argument):
                result = run("scan/run", f"--append={argument}", "true")
                self.assertEqual((result.returncode, result.stdout), (1, ""))
                self.assertRegex(result.stderr, f"the detector is blind: .*{cause}")

    def test_exempt_calls_are_named(self):
        result = run("scan/run", "--append=safefetch.exempt=ioctl", "true")
        self.assertIn("safefetch.exempt hides these calls: ioctl", result.stderr)

    def test_a_guest_boots_without_debugfs(self):
        result = run("scripts/guest", "--append=debugfs=off", "test ! -e /sys/kernel/debug")
        self.assertEqual(result.returncode, 0, result.stderr)


class ModuleTest(unittest.TestCase):
    def setUp(self):
        scratch = self.enterContext(tempfile.TemporaryDirectory())
        self.driver = shutil.copytree(CHECKOUT / "docs/examples/driver", Path(scratch, "my driver"))

    def scan(self, device):
        command = rf"printf '\5hello' >/dev/{device}"
        return run("scan/run", f"--module={self.driver}", "--fail=new", "--format=json", command)

    def test_the_planted_bug_is_found_by_line_during_another_build(self):
        before = sorted(self.driver.iterdir())
        with build_lock():
            result = self.scan("racy")
        self.assertEqual(result.returncode, 1, result.stderr)
        [pair] = json.loads(result.stdout)["pairs"]
        self.assertEqual(pair["first"]["file"], f"{self.driver}/racy.c")
        self.assertIn("get_user(length", source_of(pair["first"]))
        self.assertIn("copy_from_user(&greeting", source_of(pair["second"]))
        self.assertEqual(pair["example"], {"offset": 0, "size": 1, "process": "bash"})
        self.assertEqual(pair["aliased"], 0)
        self.assertEqual(sorted(self.driver.iterdir()), before)

    def test_its_twin_passes(self):
        result = self.scan("fixed && test -c /dev/fixed")
        self.assertEqual(result.returncode, 0, result.stderr)

    def test_a_compiler_error_names_its_line(self):
        (self.driver / "fixed.c").write_text("\nnonsense\n")
        result = self.scan("fixed")
        self.assertEqual(result.returncode, 1)
        self.assertRegex(result.stderr, r"fixed\.c:2:\d+: error")


class AdviceTest(unittest.TestCase):
    def test_a_field_and_a_buffer_that_is_passed_twice(self):
        rename = "cd /tmp; : >f; perl -e '$f = q(f); syscall(82, $f, $f)'"
        result = run("scan/run", f"{WORKLOAD} forget dedupe overlap; {rename}")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(result.stdout, r"dedupe_range\n +first by workload: size 2 at offset 16\n")
        self.assertRegex(result.stdout, r"pipe_write\n.*passed one buffer twice\n")
        self.assertRegex(result.stdout, r"rename.*\n +first by perl.*passed one buffer twice\n")
        self.assertIn("\n  pipe_write -> pipe_write: REASON\n", result.stdout)


class WaitTest(unittest.TestCase):
    def test_a_current_image_needs_no_lock(self):
        command = [CHECKOUT / "scripts/kernel"]
        subprocess.run(command, capture_output=True, check=True)
        with build_lock():
            result = subprocess.run(command, capture_output=True, text=True, timeout=120)
        self.assertIn("is up to date", result.stderr)

    def test_saved_tables_warn_of_missing_objects(self):
        table = CHECKOUT / "scripts/tests/released/stored/double_fetches"
        result = run("scan/run", "--config=absent", f"--saved={table}")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertIn("No source lines", result.stderr)
        self.assertIn("copy_strings+0x", result.stdout)


class BootTest(unittest.TestCase):
    def boot(self, arguments, command):
        log = Path(self.enterContext(tempfile.TemporaryDirectory()), "kernel.log")
        options = ["--log", log, "--allow", f"^{TITLE}", "--append", arguments]
        return run("scripts/guest", *options, command), log.read_text()

    def test_all_logs_once_traces_always_and_never_panics(self):
        events = "/sys/kernel/tracing/events/safefetch"
        result, log = self.boot(
            "safefetch.report=all panic_on_warn=1",
            f"echo 1 >{events}/enable; {WORKLOAD} race race pwritev2 race; "
            "cat /sys/kernel/tracing/trace",
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(log.count(f"{TITLE}pipe_write+"), 1)
        self.assertRegex(log, r"System call writev fetched 1 byte at (\w+)-\1 twice \(1 changed")
        event = r"syscall=writev addr=0x\w+ len=1 changed=1 first=pipe_write\S+ second=pipe_write"
        self.assertEqual(len(re.findall(event, result.stdout)), 2)

    def test_changed_panics_on_a_race_and_not_before(self):
        result, log = self.boot(
            "safefetch.report=changed panic_on_warn=1",
            f"{WORKLOAD} dedupe sched overlap && echo calm >/dev/kmsg && {WORKLOAD} race",
        )
        self.assertEqual(result.returncode, 125)
        before, after = log.split("] calm\n")
        self.assertNotIn(TITLE, before)
        self.assertRegex(after, rf"(?s){TITLE}pipe_write\+.*SafeFetch: panic_on_warn set")

    def test_bad_boot_value_leaves_it_off(self):
        result, log = self.boot(
            "safefetch.report=everything",
            f"{WORKLOAD} race && cat /sys/module/safefetch/parameters/report",
        )
        self.assertEqual(result.stdout, "off\n", result.stderr)
        self.assertIn("invalid for parameter `safefetch.report'", log)
        self.assertNotIn(TITLE, log)
