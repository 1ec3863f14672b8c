# SPDX-License-Identifier: GPL-2.0
"""Where the benchmarks keep things."""

from pathlib import Path

from tooling.host import BUILD, CACHE, CHECKOUT
from tooling.selection import output

BENCH = CHECKOUT / "bench"
WORKLOADS = BENCH / "workloads"
PACKAGES = CACHE / "bench-packages"
PROGRAMS = BUILD / "bench/programs"


def run_directory() -> Path:
    return output("bench")
