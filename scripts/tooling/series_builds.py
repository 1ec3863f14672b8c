# SPDX-License-Identifier: GPL-2.0
"""Build and boot a tree that has some of the series. Each check raises Failure if it fails."""

import re
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

from . import kconfig, kernel_log, kunit
from .coverage.compiled import left_out, object_for
from .host import BUILD, CHECKOUT, Failure, output_of, run
from .kbuild import Kbuild, compiler_variables, environment
from .patches import patched_files
from .qemu import slowdown
from .selection import output
from .submission import DATA, SELFTESTS
from .tree import OUR_DIR, Tree

GCC = ["LLVM=", "CC=ccache gcc"]
# clang is a cross compiler as it comes, so it serves under either TOOLCHAIN.
ARM64 = ["ARCH=arm64", "LLVM=1", "CC=ccache clang"]
# arm64 uses neither the generic code for system calls nor the generic user unwinder.
NOT_FOR_ARM64 = ("arch/", "drivers/", "kernel/entry/", "kernel/unwind/")
# The name under which the image is left for the guests.
IMAGE = "series"


def fragments(path: Path) -> kconfig.Options:
    return kconfig.read(kconfig.for_line(path))


def objects(paths: Iterable[Path], *without: str) -> list[str]:
    """Return the objects that compile these files of the kernel. A header may need none."""
    found = {str(name) for path in paths if (name := object_for(path))}
    return sorted(name for name in found if not name.startswith((str(OUR_DIR), "tools/", *without)))


def symbols(kbuild: Kbuild, which: str, names: Iterable[str]) -> set[str]:
    listing = output_of(["llvm-nm", "--just-symbol-name", which, *names], cwd=kbuild.objects)
    return set(re.findall(r"^\w*safefetch\w*$", listing, re.M))


class Builds:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        # The files that the patches so far have added or edited.
        self.edited: set[Path] = set()
        self.builds: dict[str, tuple[kconfig.Options, Kbuild]] = {}
        self.drivers = fragments(CHECKOUT / "coverage/patched.config")

    def configured(self, name: str, wanted: kconfig.Options, flags: Sequence[str] = ()) -> Kbuild:
        """Leave out those of our options that the tree does not offer yet."""
        offered = (self.tree.path / OUR_DIR / "Kconfig").read_text()
        wanted = {
            option: value
            for option, value in wanted.items()
            if not option.startswith("SAFEFETCH") or f"config {option}\n" in offered
        }
        if name not in self.builds or self.builds[name][0] != wanted:
            kbuild = Kbuild(self.tree, name, BUILD / f"logs/series-{name}.log", flags)
            kbuild.configure(wanted, None)
            self.builds[name] = wanted, kbuild
        kbuild = self.builds[name][1]
        # A warning counts against the check that caused it, and no later one.
        kbuild.log.write_text("")
        return kbuild

    def make(self, kbuild: Kbuild, names: Sequence[str], *flags: str) -> None:
        # Kbuild hands such a target to both arch/x86 and arch/x86/lib, which would race.
        if serial := [name for name in names if name.startswith("arch/x86/lib/")]:
            kbuild.build(["-j1", *flags, *serial], self.edited)
        if parallel := [name for name in names if name not in serial]:
            kbuild.build([*flags, *parallel], self.edited)

    def compile(self, patch: Path) -> None:
        """The patch's code must be read, and find all that it calls.

        Every option is on but inlining, so that each object shows its own symbols.
        """
        files = patched_files([patch])
        self.edited |= files
        code = [p for p in files if p.parts[0] not in ("Documentation", "tools")]
        if not code:
            return
        options = {"SAFEFETCH_INLINE": "n", "SAFEFETCH_ABLATIONS": "y"}
        kbuild = self.configured("on", kconfig.requested("default", []) | self.drivers | options)
        # Each edit to a header would remake the kernel's own crates, which ours do not use.
        crates = any(path.parts[0] == "rust" for path in code)
        skip = (kbuild.objects / "rust/kernel.o").exists() and not crates
        self.make(kbuild, [*objects(code), f"{OUR_DIR}/"], *(["CONFIG_RUST="] if skip else []))

        sources = [path for path in code if path.suffix in (".c", ".h", ".rs")]
        if unread := left_out(sources, [kbuild.objects]):
            raise Failure(f"nothing compiles {', '.join(map(str, unread))}")
        ours = [str(OUR_DIR / "built-in.a")]
        needed = symbols(kbuild, "--undefined-only", ours + objects(code))
        if missing := needed - symbols(kbuild, "--defined-only", ours):
            raise Failure(f"nothing defines {', '.join(sorted(missing))}")

    def without(self, touched: Collection[Path]) -> None:
        """Link a small kernel with GCC, and compile each file that the series has edited."""
        self.configured("gcc", fragments(DATA / "tiny.config"), GCC).build(["vmlinux"], self.edited)
        options = kconfig.requested("baseline", []) | self.drivers | {"RUST": "n"}
        self.make(self.configured("off", options), objects(touched))

    def kunit(self) -> None:
        (output(IMAGE) / "bzImage").unlink(missing_ok=True)
        kbuild = self.configured("default", kconfig.requested("default", []))
        kbuild.build(["bzImage"], self.edited)
        kbuild.publish(output(IMAGE))
        run("scripts/kunit", f"--config={IMAGE}")

    def selftests(self, touched: Collection[Path]) -> None:
        """The guests run the checkout's copy of each test, which is the same."""
        headers = self.tree.objects("default") / "usr/include"
        self.configured("default", kconfig.requested("default", [])).make(["headers"])
        flags = [f"KHDR_INCLUDES=-isystem {headers}", "USERCFLAGS=-Werror"]
        run("make", "-s", "-C", SELFTESTS, *flags, env=environment(), cwd=self.tree.path)
        tests = [
            str(p.relative_to(SELFTESTS).with_suffix("")) for p in touched if p.match("*_test.c")
        ]
        if tests := [name for name in tests if not name.endswith("_debug_test")]:
            run("selftests/run", f"--config={IMAGE}", *tests)

    def arm64(self) -> None:
        kbuild = self.configured("arm64", fragments(DATA / "arm64.config"), ARM64)
        kbuild.build(objects(self.edited, *NOT_FOR_ARM64), self.edited)

    def upstream_kunit(self) -> None:
        """Use upstream's own command, but emulated."""
        directory = self.tree.objects("kunit")
        command = [
            "tools/testing/kunit/kunit.py",
            "run",
            "--arch=x86_64",
            f"--build_dir={directory}",
        ]
        command += [f"--kunitconfig={OUR_DIR}/kunit-tests", f"--timeout={900 * slowdown()}"]
        command += [f"--make_options={variable}" for variable in compiler_variables()]
        variables = environment()
        variables["PATH"] = f"{DATA}/emulated:{variables['PATH']}"
        run(*command, env=variables, cwd=self.tree.path)
        log = (directory / "test.log").read_text(errors="replace")
        cases = kunit.judge(kunit.suites(kunit.extract(log)), list(kunit.our_cases()))
        trouble = kernel_log.first_trouble(log, kunit.OWN_TROUBLE) or ", ".join(cases["failed"])
        if trouble:
            raise Failure(f"KUnit failed: {trouble}")
