# SPDX-License-Identifier: GPL-2.0
"""The two forms of a scan's result."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from .pairs import UNPROTECTED, Pair
from .reach import Reach
from .suppressions import line_for

# Goes up when a field is removed or changes its meaning.
JSON_VERSION = 1


def split(pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair]]:
    found = [pair for pair in pairs if not pair.suppressed]
    return found, [pair for pair in pairs if pair.suppressed]


def as_json(pairs: Sequence[Pair], lost: int, reach: Reach | None = None) -> str:
    found, suppressed = split(pairs)
    result = {
        "version": JSON_VERSION,
        "lost": lost,
        "pairs": [asdict(pair) for pair in found],
        "suppressed": [asdict(pair) for pair in suppressed],
        "module": reach and asdict(reach),
    }
    return json.dumps(result, indent=1)


def details(pair: Pair) -> list[str]:
    marks = [f"{'':7}NOT PROTECTED: {UNPROTECTED[pair.unprotected]}"] if pair.unprotected else []
    if not (example := pair.example):
        return marks
    line = f"{'':7}first by {example.process}: size {example.size} at offset {example.offset}"
    if pair.aliased == pair.count:
        line += "; the program passed one buffer twice"
    elif pair.aliased:
        line += f"; the program passed one buffer twice in {pair.aliased} of these"
    return [line, *marks]


def columns(pairs: Sequence[Pair]) -> list[str]:
    rows = [("COUNT", "CHANGED", "SYSCALL", "FIRST FETCH", "SECOND FETCH")]
    for pair in pairs:
        calls = ",".join(pair.syscalls)
        rows.append((str(pair.count), str(pair.changed), calls, str(pair.first), str(pair.second)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    template = "{{:>{}}}  {{:>{}}}  {{:{}}}  {{:{}}}  {{}}".format(*widths[:-1])
    header, *lines = (template.format(*row) for row in rows)
    return [
        header,
        *(each for pair, line in zip(pairs, lines, strict=True) for each in (line, *details(pair))),
    ]


def advice(found: Sequence[Pair]) -> list[str]:
    lines = [
        f"Bytes changed, so this is shown despite its suppression: {pair.first} -> {pair.second}"
        for pair in found
        if pair.reason
    ]
    if new := dict.fromkeys(line_for(pair) for pair in found if not pair.reason):
        lines.append("Fetch each byte once. Or, if a pair is harmless, add it to SUPPRESSIONS=:")
        lines += [f"  {line}" for line in new]
    return lines


def limits(reach: Reach) -> list[str]:
    total = len(reach.reached) + len(reach.unreached)
    lines = [f"The workload reached {len(reach.reached)} of the module's {total} fetch sites."]
    if reach.unreached:
        lines += ["Not reached:", *(f"  {site}" for site in reach.unreached)]
    if reach.unseen:
        lines.append("No scan can see a double fetch where the module:")
        lines += [f"  {blind.site}: {blind.what}" for blind in reach.unseen]
    return [*lines, ""]


def as_table(pairs: Sequence[Pair], lost: int, reach: Reach | None = None) -> str:
    found, suppressed = split(pairs)
    lines = [*columns(found), "", *advice(found), ""] if found else []
    if suppressed:
        lines.append("Suppressed as harmless:")
        for pair in suppressed:
            mark = ", not protected" if pair.unprotected else ""
            lines.append(f"  {pair.count} x {pair.first} -> {pair.second}{mark}")
        lines.append("")
    lines += limits(reach) if reach else []
    plural = "" if len(found) == 1 else "s"
    lines.append(f"{len(found)} pair{plural} of sites, {len(suppressed)} more suppressed")
    if lost:
        lines.append(f"Incomplete: the kernel had no room to track {lost} fetches")
    return "\n".join(lines)


FORMATS = {"table": as_table, "json": as_json}
