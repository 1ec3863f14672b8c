# SPDX-License-Identifier: GPL-2.0
"""Get the kernels and the third-party programs ready."""

import subprocess
from collections.abc import Iterable
from pathlib import Path

from tooling.host import CHECKOUT, Failure
from tooling.selection import output
from tooling.tree import copy_if_different

from .paths import BENCH, PACKAGES, run_directory


def run(*command: str | Path) -> None:
    if subprocess.run(command, cwd=CHECKOUT).returncode:
        raise Failure(f"{command[0]} failed")


def fragment(name: str) -> Path:
    """Name the file that makes an image a variant of the default one, if it exists."""
    return BENCH / f"configs/{name}.config"


def image(name: str, prebuilt: bool) -> Path:
    built = output(name) / "bzImage"
    if not (prebuilt and built.exists()):
        if fragment(name).exists():
            run("scripts/kernel", "--name", name, "--extra-config", fragment(name))
        else:
            run("scripts/kernel", "--config", name)
    return built


def images(names: Iterable[str], prebuilt: bool) -> dict[str, Path]:
    """Return copies of the images, which no build during the run can change."""
    built = {name: image(name, prebuilt) for name in names}
    copies = {name: run_directory() / "images" / name for name in built}
    for name, path in built.items():
        copy_if_different(path, copies[name])
    return copies


def packages() -> None:
    run(BENCH / "unpack-packages", PACKAGES)
