# SPDX-License-Identifier: GPL-2.0
"""The variables of make, in a checkout whose commands do nothing but check their arguments."""

import shutil

from tooling.host import CHECKOUT

from .fixtures import CommandCase, write

COMMANDS = """
    scripts/setup scripts/kernel scripts/guest scripts/kunit scripts/demo scripts/lint
    scripts/bench selftests/run scan/run conformance/run gcc cargo rm
"""
COPIED = "Makefile */*.mk selftests/lib/util.c c-glue/testing/driver.h"
STUB = r"""case " $* " in *" --dry-run "*) cd "{}" && exec {} "$@" ;; esac
printf '%s\0' "$@" >"$HOME/ran/{}" """
TEXT = """a="b  c" d='e' $f $(g `h` \\i; #j,%k"""


class VariablesTest(CommandCase):
    def setUp(self):
        super().setUp()
        self.ran = self.top / "ran"
        for command in COMMANDS.split():
            self.stub(command, STUB.format(CHECKOUT, command, command.replace("/", "-")))
        for path in (path for pattern in COPIED.split() for path in CHECKOUT.glob(pattern)):
            write(self.stubs / path.relative_to(CHECKOUT), path.read_text())
        self.stub("scripts/run-stages", "make test-host kunit conformance-quick")
        write(self.stubs / "my $file's", "")

    def make(self, *arguments, **environment):
        shutil.rmtree(self.ran, ignore_errors=True)
        self.ran.mkdir()
        return self.run_command("make", *arguments, cwd=self.stubs, **environment)

    def test_a_mistake_is_named_before_anything_runs(self):
        for complaint, *arguments in (
            ("make kunit demo would ignore QUICK=1", "kunit", "demo", "QUICK=1"),
            ("ignore TARGETS=", "shell", "TARGETS=lib/"),
            ("ignore CONFIG=debug.* CONFIG=production", "deb", "CONFIG=debug"),
            ("ignore CMD=", "test", "CMD=ls"),
            ("ignore KERNEL=", "clean", "KERNEL=7.3"),
            ("ignore KERNEL_ARG=.* KERNEL_ARGS=", "shell", "KERNEL_ARG=quiet"),
            ("ignore CC=gcc.* TOOLCHAIN=", "kernel", "CC=gcc"),
            ("dbg.*default.*baseline", "test", "CONFIG=dbg"),
            ("QUICK=yes: .*0 or 1", "conformance", "QUICK=yes"),
            ("MINUTES=1h: .*whole number", "stress", "MINUTES=1h"),
            ("rounds: .*whole number", "deb", "demo", "ROUNDS=0"),
            ("jsno.*table.*json", "scan", "CMD=ls", "FORMAT=jsno"),
            ("report: .*all.*changed", "scan-conformance", "REPORT=new"),
            ("no suite named cost", "bench", "conformance", "SUITES=cost"),
            ("count,profile", "bench", "MODES=count kvm"),
            ("rough: .*ruff", "test", "LINTS=rough"),
            ("wrods: .*safefetch_words", "test", "FILTER=wrods"),
            ("x: .*failure_zeroes", "kunit", "FILTER=words.x"),
            ("no selftest .* wrods", "selftests", "FILTER=wrods"),
            ("src matches lost.rs", "mutants", "FILES=lost.rs"),
            ("cpus: invalid int", "scan", "CMD=ls", "GUEST_FLAGS=--cpus x"),
            ("quotation", "shell", "CMD=ls", "GUEST_FLAGS=--env 'a"),
            ("quotation", "scan", "CMD=ls", "GUEST_FLAGS=--env 'a"),
            ("lost: No such file", "scan", "CMD=ls", "SUPPRESSIONS=lost"),
            ("as in make scan CMD=", "scan"),
            ("baseline kernel lacks", "scan", "CMD=ls", "CONFIG=baseline"),
            ("sets safefetch= itself", "demo", "KERNEL_ARGS=safefetch=off"),
        ):
            with self.subTest(arguments):
                result = self.make(*arguments)
                self.assertRegex(result.stderr, complaint)
                self.assertNotIn("Traceback", result.stderr)
                self.assertEqual((result.returncode, list(self.ran.iterdir())), (2, []))

    def test_values_arrive_as_typed(self):
        append, given = f"--append={TEXT}", f"KERNEL_ARGS={TEXT}"
        for command, expected, *arguments in (
            ("scripts-demo", [append, "--rounds=2"], "kunit", "demo", given, "ROUNDS=2"),
            ("selftests-run", [append, "sc*", "/"], "selftests", given, "FILTER=sc* /"),
            ("scan-run", [append, TEXT], "scan", given, f"CMD={TEXT}"),
            ("scripts-guest", [append], "stress", given, "CONFIG=debug"),
            ("scripts-guest", [append, f"{TEXT}\nls"], "shell", given, f"CMD={TEXT}\nls"),
            ("scripts-guest", ["A=$b c"], "shell", "CMD=ls", "GUEST_FLAGS=--env 'A=$b c'"),
            ("scripts-kunit", [append], "test", given, "ROUNDS=2", "SEED=0", "RUST_BACKTRACE=1"),
            ("conformance-run", [append, "--quick", "futex"], "test", given, "SUITES=futex"),
            ("conformance-run", [f"{append} safefetch.report=all"], "scan-conformance", given),
            ("conformance-run", ["--reference=baseline"], "conformance", "CONFIG=", "FORMAT="),
            ("scripts-kernel", ["--extra-config=my $file's"], "deb", "EXTRA_CONFIG=my $file's"),
            ("scripts-kernel", ["--extra-config=b"], "deb", "EXTRA_CONFIG=a b"),
            ("scripts-kernel", ["--for-guest"], "shell", "CMD=ls", "CONFIG=production"),
        ):
            with self.subTest(arguments):
                result = self.make(*arguments)
                self.assertEqual(result.returncode, 0, result.stderr)
                self.assertLess(set(expected), set((self.ran / command).read_text().split("\0")))

    def test_the_environment_counts_only_where_it_is_used(self):
        self.assertEqual(self.make("kunit", FORMAT="pdf", QUICK="yes", CC="cc").returncode, 0)
        self.assertIn("QUICK=yes: ", self.make("conformance", QUICK="yes").stderr)

    def test_an_inner_make_has_the_selection_only_in_its_environment(self):
        probe = 'RUSTC := own\nall: ; @test -e "$$KERNEL_SRC" && echo ok $(RUSTC) $${BINDGEN-unset}'
        write(self.stubs / "rust/ffi/tests/Makefile", probe)
        for bindgen, expected in (("b", "ok own b"), ("", "ok own unset")):
            given = ("KERNEL_SRC=my $file's", "RUSTC=r", f"BINDGEN={bindgen}")
            self.assertIn(expected, self.make("test-ffi", *given).stdout)

    def test_the_check_follows_setup_where_that_installs_python(self):
        self.stub("python3", "exit 127")
        self.stub("scripts/setup", "/bin/rm python3")
        self.assertIn("whole number", self.make("demo", "ROUNDS=0").stderr)

    def test_a_failed_lookup_removes_nothing(self):
        self.stub("scripts/kernel", "exit 1")
        self.assertTrue(self.make("-o", "check-arguments", "scan-conformance").returncode)
        self.assertFalse((self.ran / "rm").exists())
