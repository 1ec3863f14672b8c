# SPDX-License-Identifier: GPL-2.0
"""Read what the workloads, LMBench, divan and the kernel's profile print."""

import re
from collections.abc import Iterator

from tooling.host import Failure

from .stats import Histogram

Samples = Iterator[tuple[str, float]]
# By system call and metric.
Profile = dict[str, dict[str, Histogram]]

NUMBER = r"\d+(?:\.\d+)?"
LMBENCH_LATENCY = re.compile(rf".*: ({NUMBER}) microseconds")
# With no unit, the columns are a size and MB/sec. Both prefixes are decimal.
LMBENCH_BANDWIDTH = re.compile(rf"(?:.* )?({NUMBER})(?: (KB|MB)/sec)?")
DIVAN_ROW = re.compile(r"((?:[│ ]  )*)[├╰]─ (.*?)(?: +[\d.]+ \S?s)? *│[^│]*│([^│]*)│.*")
NANOSECONDS = {"ps": 1e-3, "ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}


def match(pattern: str, line: str) -> re.Match[str]:
    if found := re.fullmatch(pattern, line):
        return found
    raise Failure(f"cannot read this line of a benchmark's output: {line!r}")


def plain(output: str) -> Samples:
    for line in output.splitlines():
        name, value = match(rf"(.+)\t(-?{NUMBER})", line).groups()
        yield name, float(value)


def lmbench(output: str) -> Samples:
    """Yield nanoseconds for an operation or a megabyte, by a clock of the true rate."""
    for line in output.splitlines():
        name, rate, text = match(r"(.+)\t(\d+)\t *(.*?) *", line).groups()
        if not text:
            # Some rows are the difference of two times, and print nothing unless it is positive.
            continue
        if found := LMBENCH_LATENCY.fullmatch(text):
            yield name, float(found[1]) * 1e3 / int(rate)
        elif (found := LMBENCH_BANDWIDTH.fullmatch(text)) and float(found[1]):
            megabytes = float(found[1]) / (1e3 if found[2] == "KB" else 1)
            yield name, 1e9 / megabytes / int(rate)
        else:
            raise Failure(f"LMBench gave no figure for {name}: {text!r}")


def divan(output: str) -> Samples:
    """Yield the median of each leaf of the tree, in nanoseconds, under its path."""
    path: list[str] = []
    for line in output.splitlines():
        if row := DIVAN_ROW.fullmatch(line):
            indent, name, median = row.groups()
            path[len(indent) // 3 :] = [name]
            if median.strip():
                value, unit = median.split()
                yield "/".join(path), float(value) * NANOSECONDS[unit]


def profile(output: str) -> Profile:
    calls: Profile = {}
    for line in output.splitlines():
        call, metric, numbers = match(r"(\S+) (\w+) \d+((?: \d+){3,})", line).groups()
        total, peak, *buckets = map(int, numbers.split())
        calls.setdefault(call, {})[metric] = Histogram(total, peak, buckets)
    return calls
