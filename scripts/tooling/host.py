# SPDX-License-Identifier: GPL-2.0
"""Directories, tools, locks and errors: what every command shares."""

import fcntl
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NoReturn

CHECKOUT = Path(__file__).resolve().parents[2]
BUILD = CHECKOUT / "build"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").resolve() / "safefetch"
TOOLS = CACHE / "tools"


class Failure(Exception):
    """An expected way to fail. The message is all that the user sees."""


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def expanded(path: str) -> Path:
    """Expand a leading ~, as not every shell does after NAME=."""
    return Path(os.path.expanduser(path))


def tail(text: str, lines: int = 30) -> str:
    return "\n".join(text.splitlines()[-lines:])


def run(*command: str | Path, env: Mapping[str, str] | None = None, cwd: Path = CHECKOUT) -> None:
    if subprocess.run(command, env=env, cwd=cwd).returncode:
        raise Failure(f"{command[0]} failed")


def output_of(
    command: Sequence[str | Path],
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    stdin: str | None = None,
) -> str:
    """Run a command quietly, and show the end of what it printed only if it fails."""
    result = subprocess.run(command, env=env, cwd=cwd, input=stdin, capture_output=True, text=True)
    if result.returncode:
        name = " ".join(map(str, command))
        raise Failure(f"{name} failed:\n{tail(result.stdout + result.stderr)}")
    return result.stdout


def rustc_release(rustc: str | Path = "rustc") -> str:
    """Return it as in "1.85"."""
    return output_of([rustc, "--version"]).split()[1].rpartition(".")[0]


def use_tools() -> None:
    """Put the tools that scripts/setup chose ahead of any others."""
    chosen = [str(TOOLS / "bin"), str(TOOLS / "llvm/bin")]
    os.environ["PATH"] = os.pathsep.join([*chosen, os.environ["PATH"]])
    if (TOOLS / "llvm").exists():
        os.environ["LIBCLANG_PATH"] = str(TOOLS / "llvm/lib")


def build_is_running() -> bool:
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "build.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@contextmanager
def build_lock() -> Iterator[None]:
    """Own the cached kernel trees and their object directories."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "build.lock", "w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say("Waiting for another kernel build to finish")
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def run_main(main: Callable[[], int], failure_status: int = 1) -> NoReturn:
    """Run a command, so that SIGTERM cleans up as an interrupt does."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    use_tools()
    try:
        sys.exit(main())
    except (Failure, OSError) as error:
        say(f"{Path(sys.argv[0]).name}: {error}")
        sys.exit(failure_status)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
