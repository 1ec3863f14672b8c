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

# Options that rule out Rust when all of them are on, and what to say of the first.
RUST_CONFLICTS = {
    ("MODVERSIONS",): "cannot be combined with Rust: turn it off in the base config.",
    ("RANDSTRUCT",): "cannot be combined with Rust: choose CONFIG_RANDSTRUCT_NONE.",
    ("DEBUG_INFO_BTF", "LTO"): "cannot be combined with both Rust and LTO.",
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


def dropped(base: Options, resolved: Options) -> Options:
    """Return the options that were on, and no longer are."""
    on = {name: value for name, value in base.items() if value in ("y", "m")}
    return {name: value for name, value in on.items() if resolved.get(name, "n") == "n"}


def check(wanted: Options, resolved: Options) -> None:
    changed = [
        f"  CONFIG_{name}={value} became {resolved.get(name, 'n')}"
        for name, value in wanted.items()
        if resolved.get(name, "n") != value
    ]
    if not changed:
        return
    if wanted.get("RUST") == "y" and resolved.get("RUST") != "y":
        changed += rust_obstacles(resolved)
    raise Failure("Kconfig dropped or changed these options:\n" + "\n".join(changed))


def rust_obstacles(resolved: Options) -> list[str]:
    obstacles = [
        f"CONFIG_{name} {reason}"
        for (name, *others), reason in RUST_CONFLICTS.items()
        if all(resolved.get(each) == "y" for each in (name, *others))
    ]
    if resolved.get("RUST_IS_AVAILABLE") != "y":
        obstacles.append("The Rust toolchain is unusable: see make kernel TARGETS=rustavailable.")
    return obstacles
