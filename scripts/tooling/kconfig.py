# SPDX-License-Identifier: GPL-2.0
"""The named configurations, and the check that Kconfig kept what they ask for."""

import re
from collections.abc import Iterable
from pathlib import Path

from .host import CHECKOUT, Failure

# Symbol, without CONFIG_, to value. "n" stands for "is not set".
Options = dict[str, str]

# Files in configs/. A later one overrides an earlier one.
FRAGMENTS = {
    "default": ("small", "guest", "safefetch", "test"),
    "baseline": ("small", "guest", "safefetch", "test"),
    "debug": ("small", "guest", "safefetch", "test", "debug"),
    "production": ("guest", "safefetch", "production"),
}


def read(paths: Iterable[Path]) -> Options:
    options = {}
    for path in paths:
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if match := re.fullmatch(r"CONFIG_(\w+)=(.*)", line):
                options[match[1]] = match[2]
            elif match := re.fullmatch(r"# CONFIG_(\w+) is not set", line):
                options[match[1]] = "n"
            elif line.strip() and not line.startswith("#"):
                raise Failure(f"{path}:{number}: not a config option: {line}")
    return options


def write(path: Path, options: Options) -> None:
    lines = (
        f"# CONFIG_{name} is not set\n" if value == "n" else f"CONFIG_{name}={value}\n"
        for name, value in options.items()
    )
    path.write_text("".join(lines))


def requested(config: str, extra: Iterable[Path]) -> Options:
    options = read(CHECKOUT / f"configs/{name}.config" for name in FRAGMENTS[config])
    if config == "baseline":
        options |= {name: "n" for name in options if name.startswith("SAFEFETCH")}
    return options | read(extra)


def check(wanted: Options, resolved: Options) -> None:
    dropped = [
        f"  CONFIG_{name}={value} became {resolved.get(name, 'n')}"
        for name, value in wanted.items()
        if resolved.get(name, "n") != value
    ]
    if not dropped:
        return
    if wanted.get("RUST") == "y" and resolved.get("RUST") != "y":
        dropped += rust_obstacles(resolved)
    raise Failure("Kconfig dropped or changed these options:\n" + "\n".join(dropped))


def rust_obstacles(resolved: Options) -> list[str]:
    obstacles = [
        f"CONFIG_{name} cannot be combined with Rust."
        for name in ("MODVERSIONS", "RANDSTRUCT")
        if resolved.get(name) == "y"
    ]
    if resolved.get("RUST_IS_AVAILABLE") != "y":
        obstacles.append("The Rust toolchain is unusable: see make kernel TARGETS=rustavailable.")
    return obstacles
