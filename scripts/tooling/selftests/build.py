# SPDX-License-Identifier: GPL-2.0
"""Build programs with selftests/Makefile, outside the kernel tree."""

import os
from collections.abc import Iterable

from tooling.host import BUILD, CHECKOUT, run
from tooling.kbuild import environment
from tooling.tree import Tree

SOURCES = CHECKOUT / "selftests"
UAPI = CHECKOUT / "c-glue/include/uapi"
OUTPUT = BUILD / "selftests"


def build(names: Iterable[str]) -> None:
    """Each name is a path from OUTPUT."""
    kselftest = Tree.selected().unpacked() / "tools/testing/selftests"
    command = ["make", "-s", f"-j{os.cpu_count()}", "USERCFLAGS=-Werror"]
    command += [f"KSELFTEST={kselftest}", f"OUTPUT={os.path.relpath(OUTPUT, SOURCES)}"]
    command.append(f"KHDR_INCLUDES=-isystem {os.path.relpath(UAPI, SOURCES)}")
    targets = [os.path.relpath(OUTPUT / name, SOURCES) for name in names]
    run(*command, *targets, env=environment(), cwd=SOURCES)
