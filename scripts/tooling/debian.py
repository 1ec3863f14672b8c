# SPDX-License-Identifier: GPL-2.0
"""Debian's source and configs for each kernel line."""

import subprocess
from pathlib import Path

from .host import CACHE, CHECKOUT, Failure, say

# scripts/setup installs the default line. The others come from these suites.
SUITES = {"7.3": "trixie-backports"}


def kernel_source(line: str) -> Path:
    """Return the tarball, which is fetched on first use, with the configs beside it."""
    if line not in SUITES:
        return Path(f"/usr/src/linux-source-{line}.tar.xz")
    directory = CACHE / f"debian/linux-{line}"
    if not directory.exists():
        say(f"Fetching Linux {line} from Debian's {SUITES[line]} into {directory}")
        packages = [f"linux-source-{line}", f"linux-config-{line}"]
        fetch = CHECKOUT / "scripts/fetch-debian"
        failed = subprocess.run([fetch, directory, SUITES[line], *packages]).returncode
        # Another command may have fetched it meanwhile.
        if failed and not directory.exists():
            raise Failure(
                f"cannot fetch Linux {line}, which Debian drops from {SUITES[line]} some time "
                "after a newer line arrives: set KERNEL_SRC to a tarball or tree of it"
            )
    return directory / f"usr/src/linux-source-{line}.tar.xz"
