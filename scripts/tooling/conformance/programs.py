# SPDX-License-Identifier: GPL-2.0
"""Build the programs of the suites, in the cache directory."""

import fcntl
import os
import shutil
from collections.abc import Sequence
from pathlib import Path

from tooling.host import CHECKOUT, Failure, output_of, run, say
from tooling.selftests import build as selftests
from tooling.tree import Tree

from .boot import Job
from .suites import Suite, program_of

# The programs are only a means to enter the kernel, so build them fast.
CFLAGS = "-O1 -g0 -fno-sanitize=all -w"


def quietly(*command: str | Path) -> str:
    """Return the output. Our own make variables mean something else to other makefiles."""
    kept = ("PATH", "HOME", "TMPDIR", "LIBURING_SRC", "http_proxy", "https_proxy", "no_proxy")
    environment = {name: os.environ[name] for name in kept if name in os.environ}
    environment |= {"USERCFLAGS": CFLAGS, "EXTRA_CFLAGS": CFLAGS}
    return output_of(["nice", *command], environment)


def make(directory: Path, *arguments: str) -> str:
    return quietly("make", "-s", f"-j{len(os.sched_getaffinity(0))}", "-C", directory, *arguments)


def commands_of(suite: Suite, quick: bool, directory: Path, variables: str) -> Sequence[str]:
    """A full run has the programs in these variables of the suite's own makefile."""
    if quick:
        return suite.quick
    listed = make(directory, f"--eval=list-programs: ; @echo {variables}", "list-programs")
    return suite.commands([Path(program).name for program in listed.split()])


def jobs_in(directory: Path, suite: Suite, commands: Sequence[str], *options: str) -> list[Job]:
    """Build the programs of the commands, and no others."""
    for name, old, new in suite.edits:
        source = directory / name
        if source.exists() and old in (text := source.read_text()):
            source.write_text(text.replace(old, new))
    names = sorted({*map(program_of, commands), *suite.needs})
    # The kernel's makefiles name their targets by absolute path.
    targets = [str(directory / name) for name in names] if suite.source == "kernel" else names
    make(directory, *options, *targets)
    return [Job(suite.name, command, directory, suite.argv(command)) for command in commands]


def kernel(suite: Suite, quick: bool, home: Path) -> list[Job]:
    """Build in a partial copy of the kernel's source, as some selftests write to theirs."""
    top = home / "linux"
    if not top.exists():
        pristine, partial = Tree.selected().pristine, home / "linux.partial"
        shutil.rmtree(partial, ignore_errors=True)
        make(pristine, f"O={partial}/headers", "headers")
        (partial / "headers/usr").rename(partial / "usr")
        for name in ("arch", "include", "net", "scripts", "testing/selftests"):
            source, copy = (each / "tools" / name for each in (pristine, partial))
            shutil.copytree(source, copy, ignore_dangling_symlinks=True)
        # The netlink code generator looks for MAINTAINERS in each parent, and never gives up.
        for name in ("Documentation", "MAINTAINERS", "arch", "include", "mm", "samples", "scripts"):
            (partial / name).symlink_to(pristine / name)
        partial.rename(top)
    directory = top / "tools/testing/selftests" / (suite.directory or suite.name)
    commands = commands_of(suite, quick, directory, "$(TEST_GEN_PROGS) $(TEST_PROGS)")
    return jobs_in(directory, suite, commands, f"KHDR_INCLUDES=-isystem {top}/usr/include")


def liburing(suite: Suite, quick: bool, home: Path) -> list[Job]:
    top = home / "liburing-current"
    if not top.exists():
        quietly(CHECKOUT / "conformance/fetch-liburing", top)
    for name in suite.quick:
        if not (top / "test" / name).with_suffix(".c").exists():
            raise Failure(f"{top} is too old to have {name}: remove it, and get a newer liburing")
    make(top / "src", f"CFLAGS={CFLAGS}", "liburing.a")
    commands = commands_of(suite, quick, top / "test", "$(test_targets)")
    return jobs_in(top / "test", suite, commands, f"CFLAGS={CFLAGS}")


def safefetch(suite: Suite, quick: bool, home: Path) -> list[Job]:
    """Our own selftests. They get a directory to themselves, as the guest copies all of it."""
    commands = suite.quick if quick else suite.run
    selftests.build(map(program_of, commands))
    directory = selftests.OUTPUT / "conformance"
    directory.mkdir(exist_ok=True)
    for command in commands:
        shutil.copy(selftests.OUTPUT / program_of(command), directory)
    return [Job(suite.name, command, directory, suite.argv(command)) for command in commands]


def stress_ng(suite: Suite, quick: bool, home: Path) -> list[Job]:
    """There is nothing to build. Two workers share each stressor's operations."""
    program = shutil.which("stress-ng")
    if not program:
        raise Failure("stress-ng is not installed")
    directory = home / "stress-ng"
    directory.mkdir(exist_ok=True)
    jobs = []
    for command in suite.quick if quick else suite.run:
        name, operations, *options = command.split()
        argv = (program, "--verify", f"--{name}", "2", f"--{name}-ops", operations, *options)
        jobs.append(Job(suite.name, command, directory, argv))
    return jobs


SOURCES = {"kernel": kernel, "liburing": liburing, "safefetch": safefetch, "stress-ng": stress_ng}


def build(suites: Sequence[Suite], quick: bool, home: Path) -> list[Job]:
    run("scripts/setup", *sorted({package for suite in suites for package in suite.packages}))
    Tree.selected().unpacked()

    say(f"Building the suites in {home}")
    home.mkdir(parents=True, exist_ok=True)
    with open(home / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        return [job for suite in suites for job in SOURCES[suite.source](suite, quick, home)]
