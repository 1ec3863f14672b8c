# SPDX-License-Identifier: GPL-2.0
"""Debian's packages from other suites than the host's, such as the source of a kernel line."""

import subprocess
from collections.abc import Sequence
from pathlib import Path

from .host import CACHE, CHECKOUT, Failure, say

# scripts/setup installs the default line. The others come from these suites.
SUITES = {"7.3": "trixie-backports"}


def fetched(name: str, suite: str, packages: Sequence[str], advice: str) -> Path:
    """Return the directory into which the packages are unpacked on first use."""
    directory = CACHE / "debian" / name
    if not directory.exists():
        say(f"Fetching {name} from Debian's {suite} into {directory}")
        subprocess.run([CHECKOUT / "scripts/fetch-debian", directory, suite, *packages])
    if not directory.exists():
        raise Failure(f"cannot fetch {name}, which Debian may have dropped from {suite}: {advice}")
    return directory


def kernel_source(line: str, suite: str | None = None) -> Path:
    """Return the tarball. One that is fetched has Debian's configs beside it."""
    top = Path("/")
    if suite or line in SUITES:
        packages = [f"linux-source-{line}", f"linux-config-{line}"]
        advice = "set KERNEL_SRC to a tarball or tree of it"
        top = fetched(f"linux-{line}", suite or SUITES[line], packages, advice)
    return top / f"usr/src/linux-source-{line}.tar.xz"
