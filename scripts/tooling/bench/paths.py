# SPDX-License-Identifier: GPL-2.0
"""Where the benchmarks keep things."""

from tooling.host import BUILD, CACHE, CHECKOUT

BENCH = CHECKOUT / "bench"
WORKLOADS = BENCH / "workloads"
PACKAGES = CACHE / "bench-packages"
OUTPUT = BUILD / "bench"
PROGRAMS = OUTPUT / "programs"
RESULTS = OUTPUT / "results.json"
