# SPDX-License-Identifier: GPL-2.0
"""Get the kernels and the third-party programs ready."""

import subprocess
from pathlib import Path

from tooling.host import BUILD, CHECKOUT, Failure
from tooling.tree import copy_if_different

from .paths import BENCH, OUTPUT, PACKAGES


def run(*command: str | Path) -> None:
    if subprocess.run(command, cwd=CHECKOUT).returncode:
        raise Failure(f"{command[0]} failed")


def image(name: str, prebuilt: bool) -> Path:
    """Return a copy of an image, which no build during the run can change."""
    built = BUILD / name / "bzImage"
    fragment = BENCH / f"configs/{name}.config"
    if not (prebuilt and built.exists()):
        if fragment.exists():
            run("scripts/kernel", "--name", name, "--extra-config", fragment)
        else:
            run("scripts/kernel", "--config", name)
    copy = OUTPUT / "images" / name
    copy_if_different(built, copy)
    return copy


def packages() -> None:
    run(BENCH / "unpack-packages", PACKAGES)
