# SPDX-License-Identifier: GPL-2.0
"""Get the kernels and the third-party programs ready."""

from collections.abc import Iterable
from pathlib import Path

from tooling.host import run
from tooling.selection import output
from tooling.tree import copy_if_different

from .paths import BENCH, run_directory


def image(name: str, prebuilt: bool) -> Path:
    """A fragment of the image's name makes it a variant of the default one."""
    fragment = BENCH / f"configs/{name}.config"
    built = output(name) / "bzImage"
    if not (prebuilt and built.exists()):
        if fragment.exists():
            run("scripts/kernel", "--name", name, "--extra-config", fragment)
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
