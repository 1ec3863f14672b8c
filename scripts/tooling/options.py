# SPDX-License-Identifier: GPL-2.0
"""The options that several commands share."""

import argparse
import os
import shlex
from collections.abc import Collection


def parser(description: str) -> argparse.ArgumentParser:
    """Make tries each command with --dry-run before it builds anything."""
    made = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    made.add_argument("--dry-run", action="store_true", help="only check the arguments")
    return made


def boot_parser(description: str, unfit: Collection[str] = ()) -> argparse.ArgumentParser:
    """Begin the options of a command that boots a kernel, and cannot use the unfit configs."""

    def config(name: str) -> str:
        # A base config can bring what is lacking.
        if name in unfit and not os.environ.get("BASE_CONFIG"):
            raise argparse.ArgumentTypeError(f"the {name} kernel lacks what this command needs")
        return name

    made = parser(description)
    add = made.add_argument
    add("--config", type=config, default="default", metavar="NAME", help="boot build/NAME/bzImage")
    add("--append", action="append", default=[], metavar="ARGS", help="more kernel arguments")
    return made


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"give a positive whole number, not {text}")
    return int(text)


def words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{error} in {text}") from None
