# SPDX-License-Identifier: GPL-2.0
"""The variables of make, in a checkout whose commands only record their arguments."""

import re
import shutil

from tooling import variables
from tooling.host import CHECKOUT

from .fixtures import CommandCase, write

COMMANDS = """
    scripts/setup scripts/kernel scripts/guest scripts/kunit scripts/demo scripts/lint
    scripts/bench package/test selftests/run scan/run conformance/run
    rust/safefetch/mutants/run gcc cargo
"""
COPIED = """
    Makefile */targets.mk selftests/*/targets.mk scripts/help.awk
    bench/workloads/*.c selftests/lib/util.c c-glue/testing/driver.h
"""
RECORD = r"""printf '%s\0' "$@" >"$HOME/ran/$(echo "${0#"$HOME"/stubs/}" | tr / -)" """
TEXT = """a="b  c" d='e' $f $(g `h` \\i; #j,%k"""


class MakeCase(CommandCase):
    def setUp(self):
        super().setUp()
        self.ran = self.top / "ran"
        self.ran.mkdir()
        for command in COMMANDS.split():
            self.stub(command, RECORD)
        for pattern in COPIED.split():
            for path in CHECKOUT.glob(pattern):
                write(self.stubs / path.relative_to(CHECKOUT), path.read_text())
        self.stub("scripts/check-variables", f'exec "{CHECKOUT}/scripts/check-variables" "$@"')
        self.stub("scripts/kernel-output", 'echo "$HOME/image"')
        self.stub("scripts/run-stages", "make test-host kunit conformance-quick")
        for name in ("scan/harmless.supp", "a.config", "b.config", "my $file's"):
            write(self.stubs / name, "CONFIG_X86_64=y\n" if "." not in name else "")

    def make(self, *arguments, **environment):
        shutil.rmtree(self.ran)
        self.ran.mkdir()
        return self.output("make", *arguments, cwd=self.stubs, **environment)

    def arguments(self, command):
        return (self.ran / command.replace("/", "-")).read_text().split("\0")[:-1]

    def refused(self, complaint, *arguments, **environment):
        with self.subTest(arguments):
            self.assert_refused(complaint, "make", *arguments, cwd=self.stubs, **environment)
            self.assertEqual(list(self.ran.iterdir()), [])


class RefusalTest(MakeCase):
    def test_an_ignored_variable(self):
        self.refused("QUICK=1: make kunit would ignore it.* conformance", "kunit", "QUICK=1")
        self.refused("make shell would ignore", "shell", "TARGETS=lib/")
        self.refused("make deb would ignore", "deb", "NAME=x")
        self.refused("make deb would ignore", "deb", "CONFIG=debug")
        self.refused("make conformance-quick would ignore", "conformance-quick", "QUICK=0")
        self.refused("make kunit demo would ignore", "kunit", "demo", "MINUTES=1")
        self.refused("make test would ignore", "test", "CMD=ls")
        self.refused("make clean would ignore", "clean", "KERNEL=7.3")
        self.refused("make help would ignore", "CONFIG=debug")

    def test_a_misspelt_variable_or_one_of_kbuild(self):
        self.refused("did you mean KERNEL_ARGS", "shell", "KERNEL_ARG=quiet")
        self.refused("did you mean CONFIG", "kernel", "config=debug")
        self.refused("CC=gcc: .*TOOLCHAIN=", "kernel", "CC=gcc")

    def test_a_bad_value(self):
        for complaint, *arguments in (
            ("QUICK=yes: .*0, 1", "conformance", "QUICK=yes"),
            ("FULL=true: .*0, 1", "bench", "FULL=true"),
            ("FORMAT=jsno: .*table, json", "scan", "CMD=ls", "FORMAT=jsno"),
            ("REPORT=new: .*all, changed", "scan-conformance", "REPORT=new"),
            ("KERNEL=6.18: .*6.12, 7.3", "setup", "KERNEL=6.18"),
            ("TOOLCHAIN=icc: .*clang, gcc", "deb", "TOOLCHAIN=icc"),
            ("CONFIG=dbg: .*default, baseline", "kunit", "CONFIG=dbg"),
            ("REFERENCE=on: .*baseline, off", "conformance", "REFERENCE=on"),
            ("SUITES=futex cost: cost .*futex", "conformance", "SUITES=futex cost"),
            ("SUITES=cost,futex: futex .*cost", "bench", "SUITES=cost,futex"),
            ("MODES=count kvm: .*commas", "bench", "MODES=count kvm"),
            ("LINTS=rough: .*ruff", "test", "LINTS=rough"),
            ("MINUTES=1h: .*whole number", "stress", "MINUTES=1h"),
            ("ROUNDS=0: .*whole number", "demo", "ROUNDS=0"),
            ("FILTER=wrods: .*safefetch_words", "kunit", "FILTER=wrods"),
            ("FILTER=words.x: .*failure_zeroes", "kunit", "FILTER=words.x"),
            ("FILTER=wrods: no selftest", "selftests", "FILTER=wrods"),
            ("FILES=lost.rs: .*rust/safefetch/src", "mutants", "FILES=lost.rs"),
            ("GUEST_FLAGS=--cpus x: .*invalid int", "shell", "GUEST_FLAGS=--cpus x"),
            ("No closing quotation", "scan", "CMD=ls", "GUEST_FLAGS=--env 'a"),
            ("SUPPRESSIONS=lost: .*No such file", "scan", "CMD=ls", "SUPPRESSIONS=lost"),
            ("EXTRA_CONFIG=lost: .*No such file", "deb", "EXTRA_CONFIG=lost"),
            ("BASE_CONFIG=a.config: .*sets no option", "deb", "BASE_CONFIG=a.config"),
            ("KERNEL_SRC=lost: .*does not exist", "demo", "KERNEL_SRC=lost"),
            ("NAME=a b: ", "kernel", "NAME=a b"),
        ):
            self.refused(complaint, *arguments)

    def test_a_bad_combination(self):
        self.refused("needs NAME=", "kunit", "EXTRA_CONFIG=a.config")
        self.refused("needs CONFIG=production", "shell", "BASE_CONFIG=my $file's")
        self.refused("needs CMD=", "scan")
        self.refused("CONFIG=baseline: .* make scan needs", "scan", "CMD=ls", "CONFIG=baseline")
        self.refused("sets safefetch= itself", "demo", "KERNEL_ARGS=safefetch=off")
        self.refused("SUITES=cost: ", "bench", "conformance", "SUITES=cost")

    def test_the_environment_counts_only_where_it_is_used(self):
        self.make("kunit", FORMAT="pdf", QUICK="yes", TIMEOUT="30s", CC="cc")
        self.assertEqual(self.arguments("scripts/kunit"), ["--config=default"])
        for path in self.ran.iterdir():
            path.unlink()
        self.refused("QUICK=yes, from the environment: ", "conformance", QUICK="yes")

    def test_the_check_follows_setup_where_that_installs_python(self):
        self.stub("python3", "exit 127")
        self.stub("scripts/setup", "rm python3")
        self.refused("QUICK=yes: ", "conformance", "QUICK=yes")


class HonouredTest(MakeCase):
    def test_kernel_arguments_arrive_as_typed(self):
        for target, command, *more in (
            ("shell", "scripts/guest"),
            ("kunit", "scripts/kunit"),
            ("demo", "scripts/demo"),
            ("selftests", "selftests/run"),
            ("scan", "scan/run", "CMD=ls"),
            ("stress", "scripts/guest"),
            ("conformance", "conformance/run"),
            ("conformance-quick", "conformance/run"),
            ("test", "scripts/kunit"),
            ("test", "conformance/run"),
        ):
            with self.subTest(target):
                self.make(target, f"KERNEL_ARGS={TEXT}", *more)
                self.assertIn(f"--append={TEXT}", self.arguments(command))
        self.make("scan-conformance", KERNEL_ARGS=TEXT)
        self.assertIn(f"--append=safefetch.report=all {TEXT}", self.arguments("conformance/run"))

    def test_a_command_and_guest_flags_arrive_as_typed(self):
        self.make("shell", f"CMD={TEXT}\nls", "GUEST_FLAGS=--env A=$b --qemu='-cpu max'")
        expected = ["--env", "A=$b", "--qemu=-cpu max", "--", f"{TEXT}\nls"]
        self.assertEqual(self.arguments("scripts/guest")[1:], expected)

    def test_paths_arrive_as_typed(self):
        self.make("deb", "BASE_CONFIG=my $file's", "EXTRA_CONFIG=my $file's")
        expected = {"--base-config=my $file's", "--extra-config=my $file's", "--deb"}
        self.assertLess(expected, set(self.arguments("scripts/kernel")))
        self.make("kernel", "NAME=x", "EXTRA_CONFIG=a.config b.config")
        expected = {"--extra-config=a.config", "--extra-config=b.config"}
        self.assertLess(expected, set(self.arguments("scripts/kernel")))

    def test_the_source_is_found_from_the_ffi_tests(self):
        probe = 'all: ; @echo ok $(shell test -e "$$KERNEL_SRC" && echo found)\n'
        write(self.stubs / "rust/ffi/tests/Makefile", probe)
        self.assertIn("ok found", self.make("test-ffi", "KERNEL_SRC=my $file's"))

    def test_a_glob_is_not_expanded(self):
        self.make("selftests", "FILTER=sc* monitor/")
        self.assertEqual(self.arguments("selftests/run")[1:], ["sc*", "monitor/"])

    def test_one_goal_that_takes_a_variable_is_enough(self):
        self.make("kunit", "demo", "ROUNDS=2", "FILTER=words")
        self.assertIn("--rounds=2", self.arguments("scripts/demo"))
        self.assertIn("words", self.arguments("scripts/kunit"))

    def test_each_stage_gets_the_variables_of_the_others(self):
        self.make("test", "ROUNDS=2", "SUITES=futex", "SEED=0", "RUST_BACKTRACE=1")
        self.assertLess({"--quick", "futex"}, set(self.arguments("conformance/run")))

    def test_an_empty_value_is_the_default(self):
        self.make("conformance", "CONFIG=", "REFERENCE=", "QUICK=", "FORMAT=")
        expected = ["--config=default", "--reference=baseline"]
        self.assertEqual(self.arguments("conformance/run"), expected)
        self.make("scan", "CMD=ls", "SUPPRESSIONS=")
        self.assertNotIn("harmless", "".join(self.arguments("scan/run")))

    def test_a_failed_lookup_removes_nothing(self):
        self.stub("scripts/kernel-output", "exit 1")
        self.stub("rm", RECORD)
        self.assertTrue(self.run_command("make", "scan-conformance", cwd=self.stubs).returncode)
        self.assertFalse((self.ran / "rm").exists())

    def test_the_table_names_the_variables_that_change_a_targets_commands(self):
        def commands(target, names):
            given = [f"{name}={'0' if name == 'DETECTOR' else '1'}" for name in names]
            dry_run = ("make", "-n", target, "SAFEFETCH_CHECKED=1", *given)
            return self.output("sh", "-c", '"$@" 2>&1', "sh", *dry_run, cwd=self.stubs)

        def without_guest(text):
            """Every run of unit tests is told the image, though few of them boot it."""
            return re.sub(r"GUEST_CONFIG=\S+", "", text)

        exported = {*variables.SELECTION.split(), "CMD", "LIBURING_SRC", "SEED", "SLOWDOWN"}
        visible = set(variables.CHECKS) - exported
        write(self.stubs / "rust/ffi/tests/Makefile", "all: ; ok build\n")
        listed = set(re.findall(r"^  (\S+)", self.make("help"), re.M))
        self.assertLess(set(variables.TAKES), listed)
        for target in listed - {"test"}:
            taken = {entry.split("=")[0] for entry in variables.takes(target)}
            plain = commands(target, [])
            with self.subTest(target):
                others = commands(target, visible - taken)
                self.assertEqual(without_guest(others), without_guest(plain))
                for name in visible.intersection(variables.takes(target)):
                    self.assertNotEqual(commands(target, [name]), plain, name)
