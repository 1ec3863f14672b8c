# SPDX-License-Identifier: GPL-2.0
"""The variables of make: which targets take each, and which values are good."""

import difflib
import re
import runpy
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import kconfig, kunit, selection
from .bench import plan
from .conformance import suites
from .host import CHECKOUT, Failure, expanded
from .scan import modules, output, suppressions, verdict

SELECTION = "KERNEL KERNEL_SRC TOOLCHAIN"
IMAGE = "CONFIG NAME EXTRA_CONFIG BASE_CONFIG KEEP_GOING"
GUEST = f"{IMAGE} KERNEL_ARGS SLOWDOWN"
CONFORMANCE = f"{GUEST} SUITES TIMEOUT LIBURING_SRC"
SCAN = "FAIL FORMAT REPORT SUPPRESSIONS"
PACKAGE = "CONFIG=production EXTRA_CONFIG BASE_CONFIG KEEP_GOING"

# What a target takes besides SELECTION. NAME=VALUE is a setting that it always has.
TAKES = {
    "kernel": f"{IMAGE} TARGETS",
    "shell": f"{GUEST} CMD GUEST_FLAGS",
    "scan": f"{GUEST} {SCAN} CMD GUEST_FLAGS MODULE",
    "demo": f"{GUEST} ROUNDS",
    "kunit": f"{GUEST} FILTER",
    "selftests": f"{GUEST} FILTER",
    "conformance": f"{CONFORMANCE} QUICK REFERENCE DETECTOR",
    "conformance-quick": f"{CONFORMANCE} QUICK=1 REFERENCE=off DETECTOR",
    "scan-conformance": f"{CONFORMANCE} {SCAN} QUICK REFERENCE DETECTOR=0",
    "deb": PACKAGE,
    "test-deb": f"{PACKAGE} SLOWDOWN",
    "bench": "FULL PREBUILT MODES SUITES IMAGES SLOWDOWN",
    "stress": "CONFIG=debug MINUTES KERNEL_ARGS SLOWDOWN",
    "fuzz": "MINUTES",
    "mutants": "FILES ITERATE SEED",
    "lint": "LINTS",
    "patches-edit": "CMD",
    "test-host": "SEED",
    "test-guest": f"{IMAGE} SLOWDOWN",
    "test-detector": f"{IMAGE} SLOWDOWN",
    "test-released": IMAGE,
    "test-tracing": "CONFIG=tracing SLOWDOWN",
    "test-patches": "SLOWDOWN",
}
TAKES_NOTHING = ("help", "clean", "distclean")

# The configs that lack what a target needs.
UNFIT = {
    "demo": ("baseline", "production"),
    "kunit": ("production",),
    "scan": ("baseline",),
    "scan-conformance": ("baseline",),
    "test-detector": ("baseline",),
}

# Variables that a kernel developer may try, and that would not reach Kbuild.
KBUILD = ("ARCH", "CC", "CROSS_COMPILE", "KCFLAGS", "LLVM", "O", "V", "W")


@dataclass(frozen=True)
class Use:
    """A value, the target that takes it, and all of the variables that this target takes."""

    value: str
    target: str
    settings: Mapping[str, str]


Check = Callable[[Use], object]


def takes(target: str) -> list[str]:
    return [] if target in TAKES_NOTHING else f"{SELECTION} {TAKES.get(target, '')}".split()


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def script(name: str) -> dict[str, Any]:
    return runpy.run_path(str(CHECKOUT / name))


def one_of(*choices: str) -> Check:
    return lambda use: require(use.value in choices, f"choose from {', '.join(choices)}")


def some_of(choices: Collection[str], use: Use) -> None:
    separator, noun = (",", "commas") if use.target == "bench" else (None, "spaces")
    advice = f"choose from {', '.join(choices)}, and separate them with {noun}"
    for name in use.value.split(separator):
        require(name in choices, f"{name} is unknown: {advice}")


def positive(use: Use) -> None:
    require(re.fullmatch(r"[1-9][0-9]*", use.value), "give a positive whole number")


def exists(use: Use) -> None:
    require(expanded(use.value).exists(), "that does not exist")


def files(use: Use) -> list[Path]:
    """Split a list as the Makefile's function of this name does."""
    return [Path(use.value)] if Path(use.value).exists() else [*map(expanded, use.value.split())]


def config(use: Use) -> None:
    one_of(*kconfig.FRAGMENTS)(use)
    changed = "NAME" in use.settings or "BASE_CONFIG" in use.settings
    unfit = use.value in UNFIT.get(use.target, ()) and not changed
    require(not unfit, f"that kernel lacks what make {use.target} needs")


def variant_name(use: Use) -> None:
    require(kconfig.may_name_variant(use.value), "give one word that is not the name of a config")


def extra_config(use: Use) -> None:
    kconfig.read(files(use))
    if "NAME" in takes(use.target):
        require("NAME" in use.settings, "that needs NAME= for the variant")


def base_config(use: Use) -> None:
    kconfig.read_base(expanded(use.value))
    if "CONFIG" in takes(use.target):
        require(use.settings.get("CONFIG") == "production", "that needs CONFIG=production")


def kernel_arguments(use: Use) -> None:
    switch = any(word.startswith("safefetch=") for word in use.value.split())
    require(not (switch and use.target == "demo"), "the demo sets safefetch= itself")


def guest_flags(use: Use) -> None:
    parser = script("scripts/guest")["argument_parser"]()
    parser.error = lambda message: require(False, f"{message}: see scripts/guest --help")
    parser.parse_args(shlex.split(use.value))


def test_filter(use: Use) -> None:
    if use.target == "selftests":
        image = use.settings.get("NAME") or use.settings.get("CONFIG", "default")
        script("selftests/run")["select"](use.value.split(), image)
        return
    require(len(use.value.split()) == 1, "KUnit takes one glob")
    # A kernel of the user's own may have any suite.
    if "NAME" not in use.settings and "BASE_CONFIG" not in use.settings:
        kunit.check_filter(use.value)


def suite_names(use: Use) -> None:
    if use.target == "bench":
        some_of([suite.name for suite in plan.FULL], use)
    else:
        quick = use.target == "conformance-quick" or use.settings.get("QUICK") == "1"
        some_of([suite.name for suite in suites.select([], quick)], use)


def core_files(use: Use) -> None:
    top = "rust/safefetch/src"
    for glob in use.value.split():
        require(any(CHECKOUT.glob(f"{top}/{glob}")), f"nothing in {top} matches {glob}")


CHECKS: dict[str, Check] = {
    "KERNEL": one_of(*selection.LINES),
    # Setup reads the line from it, once there are tools to unpack it.
    "KERNEL_SRC": exists,
    "TOOLCHAIN": one_of(*selection.TOOLCHAINS),
    "CONFIG": config,
    "NAME": variant_name,
    "EXTRA_CONFIG": extra_config,
    "BASE_CONFIG": base_config,
    "TARGETS": lambda use: shlex.split(use.value),
    "CMD": lambda use: None,
    "KERNEL_ARGS": kernel_arguments,
    "GUEST_FLAGS": guest_flags,
    "FILTER": test_filter,
    "SUITES": suite_names,
    "MODES": lambda use: some_of(plan.MODES, use),
    "IMAGES": lambda use: some_of(plan.IMAGES, use),
    "LINTS": lambda use: some_of(script("scripts/lint")["LINTERS"], use),
    "FILES": core_files,
    "FAIL": one_of(*verdict.RULES),
    "MODULE": lambda use: modules.check_source(expanded(use.value)),
    "FORMAT": one_of(*output.FORMATS),
    "REPORT": one_of("all", "changed"),
    "REFERENCE": one_of("baseline", "off"),
    "SUPPRESSIONS": lambda use: [suppressions.read(path) for path in files(use)],
    "LIBURING_SRC": exists,
    "SEED": lambda use: require(re.fullmatch(r"[0-9]+", use.value), "give a whole number"),
    **dict.fromkeys(("MINUTES", "ROUNDS", "SLOWDOWN", "TIMEOUT"), positive),
    **dict.fromkeys(
        ("DETECTOR", "FULL", "ITERATE", "KEEP_GOING", "PREBUILT", "QUICK"), one_of("0", "1")
    ),
}


def unused(name: str, goals: Sequence[str]) -> str | None:
    """Explain a variable that no target takes, unless it may be meant for some tool."""
    if name in CHECKS:
        others = [target for target in TAKES if name in takes(target)]
        users = (
            "every target that uses a kernel" if name in SELECTION.split() else ", ".join(others)
        )
        return f"make {' '.join(goals)} would ignore it. It is for {users}"
    if name in KBUILD:
        return "that would not reach Kbuild: see TOOLCHAIN= and TARGETS= in docs/building.md"
    similar = difflib.get_close_matches(name.upper(), CHECKS, n=1, cutoff=0.8)
    return f"there is no such variable: did you mean {similar[0]}?" if similar else None


def problems(
    goals: Sequence[str],
    stages: Sequence[str],
    given: Mapping[str, str],
    environment: Mapping[str, str],
) -> Iterator[str]:
    """The environment includes what is given. The rest may have our names by chance."""
    values = {name: value for name, value in environment.items() if value.strip()}
    targets = [target for goal in goals for target in (stages if goal == "test" else [goal])]
    taken = {entry for target in targets for entry in takes(target)}
    for name in given:
        setting = f"{name}={given[name]}"
        if name in values and not {name, setting} & taken and (reason := unused(name, goals)):
            yield f"{setting}: {reason}"

    for target in targets:
        settings = {name: values[name] for name in takes(target) if name in values}
        if target == "scan" and "CMD" not in settings:
            yield "make scan needs CMD=, as in make scan CMD='ls /'"
        for name, value in settings.items():
            try:
                CHECKS[name](Use(value, target, settings))
            except (Failure, OSError, ValueError, re.error) as error:
                origin = "" if name in given else ", from the environment"
                yield f"{name}={value}{origin}: {error}"
