# SPDX-License-Identifier: GPL-2.0
"""Read a guest's kernel log."""

import re
from collections.abc import Sequence

PREFIX = re.compile(r"^\[ *\d+\.\d+\](?:\[ *[CT]\d+\])? ?")
TROUBLE = re.compile(
    r"(?:watchdog: |rcu: )?(?:BUG|WARNING|Oops|UBSAN):"
    r"|kernel BUG at |Kernel panic |rust_kernel: panicked"
    r"|(?:rcu: )?INFO: .*(?:stall|blocked for|non-static key)"
    r"|kmemleak: \d+ new suspected"
)


def messages(log: str) -> list[str]:
    """Return the lines without their time stamps."""
    return [PREFIX.sub("", line) for line in log.splitlines()]


def first_trouble(log: str, allowed: Sequence[re.Pattern[str]] = ()) -> str | None:
    """Return the start of the first oops, BUG or WARNING whose title is not allowed."""
    lines = messages(log)
    for number, line in enumerate(lines):
        if TROUBLE.match(line) and not any(pattern.search(line) for pattern in allowed):
            return "\n".join(lines[max(number - 3, 0) : number + 40])
    return None
