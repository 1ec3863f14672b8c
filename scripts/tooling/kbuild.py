# SPDX-License-Identifier: GPL-2.0
"""Drive the kernel's build system in one object directory."""

import os
import re
import shutil
import signal
import subprocess
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from . import kconfig, selection
from .diagnostics import our_warnings
from .host import CACHE, Failure, say
from .tree import Tree, copy_if_different

# Options that allnoconfig must not turn off, so that tests see what production gets.
KEEP_DEFAULTS = ("SAFEFETCH", "RUST_OVERFLOW_CHECKS")
PROGRESS_SECONDS = 20
# A quiet Kbuild step, such as "  CC      mm/slub.o".
STEP = re.compile(r"  [A-Z][A-Z0-9_]+ +(?:\S+ +)?\S+")


def environment() -> dict[str, str]:
    """Leave out our own make variables, some of which mean something else to Kbuild."""
    kept = ("PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "LIBCLANG_PATH", "RUST_LIB_SRC")
    return {
        "LC_ALL": "C",
        "CCACHE_DIR": str(CACHE / "ccache"),
        # A miss then costs no extra run of the preprocessor.
        "CCACHE_DEPEND": "1",
        "CCACHE_NOHASHDIR": "1",
        "KBUILD_BUILD_USER": "safefetch",
        "KBUILD_BUILD_HOST": "safefetch",
    } | {
        name: value
        for name, value in os.environ.items()
        if name in kept or name.startswith(("CCACHE_", "RUSTUP_"))
    }


def compiler_variables() -> list[str]:
    variables = [f"{name}={program}" for name, program in selection.programs().items()]
    return ["LLVM=1", *variables] if selection.toolchain() == "clang" else variables


class Kbuild:
    """An object directory. Using one takes the build lock."""

    def __init__(self, tree: Tree, name: str, log: Path, variables: Sequence[str] = ()) -> None:
        self.tree = tree
        self.variables = variables
        self.name = name
        self.objects = tree.objects(name)
        self.log = log
        log.parent.mkdir(parents=True, exist_ok=True)
        log.write_text("")

    def seed(self, name: str) -> None:
        """Start as a copy of another object directory, unless this one exists."""
        donor = self.tree.objects(name)
        if self.objects.exists() or not donor.exists():
            return
        partial = self.tree.objects(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        subprocess.run(["cp", "-a", "--reflink=auto", donor, partial], check=True)
        # These saved command lines name the directory, and a changed one rebuilds.
        for saved in [*partial.glob("rust/**/.*.cmd"), *partial.glob("tools/**/.*.cmd")]:
            saved.write_text(saved.read_text().replace(str(donor), str(self.objects)))
        partial.rename(self.objects)

    def configure(
        self, wanted: kconfig.Options, base: Path | None, yielding: Collection[str] = ()
    ) -> None:
        """Set the wanted options on top of a base config, or of allnoconfig."""
        self.objects.mkdir(parents=True, exist_ok=True)
        # Kconfig hides x32 from llvm-objcopy, and with IBT, lld rejects what GNU's makes of it.
        if wanted.get("X86_X32_ABI") == "y":
            self.variables = [*self.variables, "OBJCOPY=objcopy"]
        if base:
            given = kconfig.read([base])
            start = self._resolve(given, "olddefconfig")
            wanted = {name: wanted[name] for name in wanted if name not in given.keys() & yielding}
        else:
            start = self._resolve(wanted, "allnoconfig")
            given = {name: start[name] for name in start if not name.startswith(KEEP_DEFAULTS)}
        resolved = self._resolve(given | wanted, "olddefconfig")
        lost = [name for name in wanted if name in yielding and resolved.get(name, "n") == "n"]
        kconfig.check({name: wanted[name] for name in wanted if name not in lost}, resolved)
        for name in lost:
            say(f"CONFIG_{name} is left out, since it needs {kconfig.needs(name)}")
        kconfig.check_certificates(resolved, (self.objects, self.tree.path))
        if base:
            self._report(kconfig.differences(start | given, resolved), base)
        copy_if_different(self.objects / "draft.config", self.objects / ".config")

    def _resolve(self, options: kconfig.Options, target: str) -> kconfig.Options:
        """Work in another file, so that .config changes only when its content does."""
        draft = self.objects / "draft.config"
        kconfig.write(draft, options)
        self.make([target, f"KCONFIG_CONFIG={draft}", f"KCONFIG_ALLCONFIG={draft}"])
        return kconfig.read([draft])

    def _report(self, changes: dict[str, tuple[str, str]], base: Path) -> None:
        dropped = {name: old for name, (old, new) in changes.items() if new == "n"}
        added = {name: new for name, (_, new) in changes.items() if new != "n"}
        kconfig.write(self.log.with_name("dropped.config"), dropped)
        kconfig.write(self.log.with_name("added.config"), added)
        say(f"These differ from {base}, as listed in {self.log.parent}/{{added,dropped}}.config:")
        say("\n".join(f"  CONFIG_{name}: {old} -> {new}" for name, (old, new) in changes.items()))

    def make(self, arguments: Sequence[str]) -> None:
        """Run make. Diagnostics and progress go to the terminal, and everything to the log."""
        command = ["make", "-C", str(self.tree.path), f"O={self.objects}", *compiler_variables()]
        command += ["--no-print-directory", f"-j{len(os.sched_getaffinity(0))}"]
        if shutil.which("ccache"):
            command.append(f"CC=ccache {selection.toolchain()}")
        with subprocess.Popen(
            [*command, *self.variables, *arguments],
            env=environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            process_group=0,
        ) as make:
            try:
                self._follow(make)
            except BaseException:
                os.killpg(make.pid, signal.SIGTERM)
                raise
        if make.returncode:
            raise Failure(f"the {self.name} build failed: see {self.log}")

    def _follow(self, make: "subprocess.Popen[str]") -> None:
        assert make.stdout
        start = shown = time.monotonic()
        steps = 0
        with self.log.open("a", buffering=1) as log:
            for line in make.stdout:
                log.write(line)
                if not STEP.match(line):
                    if not line.startswith("#"):
                        say(line.rstrip().replace(f"{self.tree.path}/", ""))
                    continue
                steps += 1
                if time.monotonic() - shown >= PROGRESS_SECONDS:
                    shown = time.monotonic()
                    minutes, seconds = divmod(int(shown - start), 60)
                    say(f"  {self.name}: {minutes}:{seconds:02}, step {steps}, {line.split()[-1]}")

    def build(self, arguments: Sequence[str], patched: Collection[Path]) -> None:
        """Run make, and fail on a warning from our code until it is fixed."""
        try:
            self.make(arguments)
        finally:
            warnings = our_warnings(self.log.read_text(), self.tree.path, patched)
            for path in warnings:
                if path.suffix == ".o":
                    (self.objects / path).unlink(missing_ok=True)
                elif (self.tree.path / path).exists():
                    (self.tree.path / path).touch()
        if warnings:
            raise Failure("our code must build without warnings:\n" + "\n".join(warnings.values()))

    def publish(self, directory: Path) -> None:
        """Copy the results out by rename, the image last, so that guests can keep booting."""
        for name in (".config", "System.map", "vmlinux", "arch/x86/boot/bzImage"):
            copy_if_different(self.objects / name, directory / Path(name).name)

    def package(self, directory: Path) -> list[Path]:
        """Make Debian packages, and return those that are now in the directory."""
        # xz takes minutes over the debug information that BTF needs.
        self.make(["bindeb-pkg", "KDEB_COMPRESS=zstd"])
        shutil.rmtree(directory, ignore_errors=True)
        directory.mkdir(parents=True)
        for path in self.objects.parent.glob("linux-*_*"):
            # This one would replace the distribution's headers for user space.
            if path.suffix == ".deb" and not path.name.startswith("linux-libc-dev"):
                shutil.copy(path, directory)
            path.unlink()
        return sorted(directory.iterdir())
