# SPDX-License-Identifier: GPL-2.0
"""Real bpftrace, and lockdown, on the tracing kernel."""

import functools
import re
import shlex
import subprocess
import unittest

from tooling.host import BUILD, CHECKOUT
from tooling.selection import output
from tooling.selftests.build import build

MANUAL = (CHECKOUT / "docs/monitors.md").read_text()
RACER = BUILD / "selftests/tracing/racer"


def setUpModule():
    build(["tracing/racer", "tracing/kfunc", "tracing/hooked"])


def guest(command, *options):
    run = [CHECKOUT / "scripts/guest", "--config=tracing", "--timeout=900", *options, command]
    result = subprocess.run(run, capture_output=True, text=True, errors="replace")
    if result.returncode:
        raise AssertionError(result.stderr)
    return result.stdout


@functools.cache
def btf_ids():
    dump = ["bpftool", "btf", "dump", "file", output("tracing") / "vmlinux"]
    types = subprocess.run(dump, capture_output=True, text=True, check=True).stdout
    return {name: number for number, name in re.findall(r"^\[(\d+)\] FUNC '(\w+)'", types, re.M)}


class HookTest(unittest.TestCase):
    def test_security_modules_and_function_hooks_are_fooled_only_without_safefetch(self):
        for kind, function in (
            ("lsm", "bpf_lsm_file_ioctl"),
            ("lsm.s", "bpf_lsm_file_ioctl"),
            ("fentry", "__x64_sys_ioctl"),
            ("fexit", "__x64_sys_ioctl"),
        ):
            with self.subTest(kind):
                printed = guest(f"{RACER.with_name('hooked')} {kind} {btf_ids()[function]}")
                self.assertRegex(printed, r"^off [1-9]\d* of \d+\s+on 0 of")


class BpftraceTest(unittest.TestCase):
    def race(self, probe, call):
        """Run the manual's one-liner. It must tell the truth, and lie with SafeFetch off."""
        programs = re.findall(r"^bpftrace -e '(.*?)'$", MANUAL, re.M | re.S)
        [program] = [each for each in programs if probe in each.split("tracepoint:")[-1]]
        trace = shlex.join(["bpftrace", "-e", program, "-c", f"{RACER} {call} /tmp/used"])
        printed = guest(f"{trace} && cat /tmp/used", "--memory=2G")
        used = re.findall(r"^(on|off) ([yn])$", printed, re.M)
        traced = re.findall(r"/tmp/raced-([yn])$", printed, re.M)
        self.assertEqual(len(traced), len(used))
        fooled = {mode for (mode, letter), seen in zip(used, traced, strict=True) if seen != letter}
        self.assertEqual(fooled, {"off"})

    def test_openat(self):
        self.race("sys_enter_openat", "openat")

    def test_execve(self):
        self.race("sys_enter_execve", "execve")

    def test_openat_at_its_exit(self):
        self.race("sys_exit_openat", "openat")


class KernelTest(unittest.TestCase):
    def test_a_program_that_reads_only_by_a_kfunc_is_tied(self):
        number = btf_ids()["bpf_copy_from_user_str"]
        self.assertEqual(guest(f"{RACER.with_name('kfunc')} {number}").strip(), "1")

    def test_pahole_is_quiet(self):
        log = (output("tracing") / "build.log").read_text()
        self.assertEqual(re.findall(r".*(?:WARN|couldn't find|tag__recode).*", log)[:3], [])

    def test_the_counters_can_be_read_under_lockdown(self):
        printed = guest(
            "! cat /sys/kernel/debug/safefetch/stats && cat /sys/kernel/safefetch/fetches",
            "--append=lockdown=confidentiality",
        )
        self.assertGreater(int(printed), 0)

    def test_lockdown_refuses_what_weakens_and_allows_the_rest(self):
        weakens = ["exempt=ioctl", "strict=N", "elide=Y", "compare=N", "observe=Y", "enabled=N"]
        changes = ["observe=N", "strict=Y", "elide=N", "exempt=futex", "exempt_cgroup=/"]
        changes += [*weakens, "exempt_cgroup=", "exempt="]
        printed = guest(
            f"cd /sys/module/safefetch/parameters; for change in {' '.join(changes)}; do "
            "echo ${change#*=} >${change%=*} || echo refused $change; done; dmesg",
            "--append=lockdown=integrity safefetch=observe safefetch.exempt=futex,write",
        )
        self.assertEqual(re.findall(r"^refused (\S+)", printed, re.M), [*weakens, "exempt_cgroup="])
        self.assertIn("may not weaken the protection: safefetch.exempt=ioctl", printed)
