# SPDX-License-Identifier: GPL-2.0
"""The released targets, variables, commands and paths. More may come, but none may go."""

import os
import re
import subprocess
import unittest

from tooling.host import CHECKOUT

TARGETS = """
    help setup kernel shell kunit test test-host test-tooling test-guest lint patches-edit clean
    distclean bench bench-publish test-bench conformance conformance-quick test-conformance
    coverage test-coverage compile-patched examples fuzz mutants deb test-deb test-ffi scan
    scan-conformance test-detector demo selftests patches test-patches stress tcb test-tcb
"""

# Settings that change each target's commands.
IMAGE = "CONFIG=debug NAME=x"
VARIABLES = {
    "kernel": f"{IMAGE} KEEP_GOING=1 TARGETS=lib/iov_iter.o",
    "kernel NAME=x": "EXTRA_CONFIG=configs/debug.config",
    "kernel CONFIG=production": "BASE_CONFIG=configs/small.config",
    "shell": f"{IMAGE} GUEST_FLAGS=--cpus=1",
    "kunit": f"{IMAGE} FILTER=safefetch_words",
    "selftests": f"{IMAGE} FILTER=monitor/",
    "demo": "ROUNDS=11",
    "lint": "LINTS=ruff",
    "bench": "FULL=1 MODES=count,kvm PREBUILT=1 SUITES=cost,memory",
    "conformance": "KERNEL_ARGS=safefetch.elide=0 QUICK=1 REFERENCE=off SUITES=exec TIMEOUT=60",
    "scan CMD=ls": "FORMAT=json REPORT=changed SUPPRESSIONS=",
    "deb": "BASE_CONFIG=configs/small.config",
    "fuzz": "MINUTES=1",
    "mutants": "ITERATE=1",
    "stress": "KERNEL_ARGS=safefetch=off MINUTES=1",
}

OPTIONS = {
    "scripts/guest": (
        "config image append cpus memory timeout accel qemu disk results env log allow"
    ),
    "scripts/kunit": "config append timeout",
    "conformance/run": "config reference append quick timeout",
    "scan/run": "config format report suppressions guest-flags saved",
    "coverage/check": "tree list",
    "coverage/compile-patched": "help",
    "selftests/run": "config timeout",
}

FILES = """
    .ci/run scripts/setup conformance/suites.toml coverage/patched.config coverage/sites.toml
    kunit-tests/.kunitconfig scan/harmless.supp package/small.config bench/prototype.tsv
    c-glue/abi.h c-glue/include/uapi/linux/safefetch_monitor.h c-glue/patches
    rust/ffi/allowed-symbols
"""

PAGES = """
    architecture building conformance detector guarantee installing monitors parameters
    performance safety testing
"""

# Values that the first release's manual gives to the variables.
SELFTEST_FILTERS = "limits/user monitor/"
BENCH_MODES = "count,profile,kvm,emulated,host,native"
BENCH_SUITES = (
    "cost,memory,lmbench-latency,lmbench-bandwidth,osbench,applications,scaling,threads,core"
)
CONFORMANCE_SUITES = """
    futex rseq exec seccomp openat2 clone3 sigaltstack ptrace splice x86 af_unix mm liburing
    stress-ng
"""


def run(*command, cwd=CHECKOUT):
    """Leave out the variables of the make that runs these tests."""
    kept = ("PATH", "HOME", "XDG_CACHE_HOME")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.run(command, cwd=cwd, env=environment, text=True, **pipes).stdout


def make(*arguments):
    return run("make", "--old-file=setup", *arguments)


class CommandsTest(unittest.TestCase):
    def test_targets(self):
        listed = re.findall(r"^  (\S+)", make("help"), re.M)
        self.assertEqual(set(TARGETS.split()) - set(listed), set())

    def test_variables(self):
        for command, settings in VARIABLES.items():
            dry_run = ["--dry-run", *command.split()]
            dry_run += ["--old-file=kernel"] * ("kernel" not in dry_run)
            plain = make(*dry_run)
            for setting in settings.split():
                with self.subTest(command=command, setting=setting):
                    changed = make(*dry_run, setting)
                    self.assertNotIn("***", changed)
                    self.assertNotEqual(changed, plain)

    def test_cmd_reaches_the_guest_runner(self):
        shell = ["--old-file=kernel", "shell", "NAME=never-built", "GUEST_FLAGS=--accel=tcg"]
        self.assertIn("needs a terminal", make(*shell))
        self.assertIn("no kernel at", make(*shell, "CMD=true"))

    def test_commands_run_from_any_directory(self):
        for command, options in OPTIONS.items():
            with self.subTest(command):
                offered = re.findall(r"--([a-z-]+)", run(CHECKOUT / command, "--help", cwd="/"))
                self.assertEqual(set(options.split()) - set(offered), set())

    def test_files(self):
        names = [*FILES.split(), *(f"docs/{page}.md" for page in PAGES.split())]
        self.assertEqual([name for name in names if not (CHECKOUT / name).exists()], [])

    def test_values_of_the_variables(self):
        self.assertEqual(run("selftests/run", "--dry-run", *SELFTEST_FILTERS.split()), "")
        self.assertEqual(run("conformance/run", "--dry-run", *CONFORMANCE_SUITES.split()), "")
        options = [f"--modes={BENCH_MODES}", f"--suites={BENCH_SUITES}"]
        self.assertEqual(run("scripts/bench", "--dry-run", *options), "")
