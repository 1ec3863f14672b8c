# SPDX-License-Identifier: GPL-2.0
"""The kernel line and the compilers: KERNEL, KERNEL_SRC, TOOLCHAIN, RUSTC and BINDGEN."""

import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

from .host import BUILD, Failure, expanded

# The first of each is the default. A line has a directory of that name in c-glue/patches/.
LINES = ("6.12", "7.3")
TOOLCHAINS = ("clang", "gcc")

KNOWN_RELEASES = """\
The series is known to fit Debian's Linux 6.12.95, 6.12.117, 6.12.122 and 7.3.8. To get the first:
  scripts/fetch-debian ~/linux bookworm-backports linux-source-6.12
Then add KERNEL_SRC=~/linux/usr/src/linux-source-6.12.tar.xz to your command."""


def chosen(variable: str, choices: tuple[str, ...]) -> str:
    value = os.environ.get(variable) or choices[0]
    if value not in choices:
        raise Failure(f"{variable}={value} is not supported: choose {' or '.join(choices)}")
    return value


def own_source() -> Path | None:
    source = os.environ.get("KERNEL_SRC")
    return expanded(source) if source else None


@functools.cache
def line_of(source: Path) -> str:
    """Read the line from the Makefile of a tree or a tarball."""
    supported = "the supported lines are " + " and ".join(f"{each}.y" for each in LINES)
    if not source.exists():
        raise Failure(f"no {source}: KERNEL_SRC names a tarball or tree, and {supported}")
    if source.is_dir():
        command = ["cat", f"{source}/Makefile"]
    else:
        command = ["tar", "-xOf", str(source.resolve()), "--occurrence", "--wildcards"]
        command += ["--no-wildcards-match-slash", "*/Makefile"]
    read = subprocess.run(command, capture_output=True, text=True, errors="replace")
    match = re.search(r"^VERSION = (\d+)\nPATCHLEVEL = (\d+)$", read.stdout, re.MULTILINE)
    if not match:
        raise Failure(f"{source} is not Linux source: {supported}\n{read.stderr}".strip())
    found = ".".join(match.groups())
    if found not in LINES:
        raise Failure(f"{source} is Linux {found}: {supported}")
    return found


def line() -> str:
    asked, source = chosen("KERNEL", LINES), own_source()
    if not source:
        return asked
    found = line_of(source)
    if os.environ.get("KERNEL") and found != asked:
        raise Failure(f"KERNEL={asked}, but KERNEL_SRC={source} is Linux {found}")
    return found


def toolchain() -> str:
    return chosen("TOOLCHAIN", TOOLCHAINS)


def programs() -> dict[str, Path]:
    """Return the Rust tools that replace those of scripts/setup, by Kbuild's names for them."""
    found = {}
    for name in ("RUSTC", "BINDGEN"):
        if value := os.environ.get(name):
            if not (path := shutil.which(expanded(value))):
                raise Failure(f"{name}={value}: there is no such program")
            found[name] = Path(path).absolute()
            if re.search(r"[^\w/.+@-]", str(found[name])):
                raise Failure(f"{name}={value}: Kbuild cannot run a program at {found[name]}")
    return found | ({"HOSTRUSTC": found["RUSTC"]} if "RUSTC" in found else {})


def suffix() -> str:
    """Return what sets this selection's results apart from the default's, such as -7.3-gcc."""
    defaults = (LINES[0], TOOLCHAINS[0])
    return "".join(f"-{each}" for each in (line(), toolchain()) if each not in defaults)


def without_suffix(name: str) -> str:
    """Take off what any selection would add to a name."""
    for each in (*TOOLCHAINS[1:], *LINES[1:]):
        name = name.removesuffix(f"-{each}")
    return name


def output(name: str) -> Path:
    """Return the directory for an image, or for other results that depend on the selection."""
    return BUILD / (name.removesuffix(suffix()) + suffix())
