# SPDX-License-Identifier: GPL-2.0
"""Describe a run: its sources, images, tools and machine."""

import datetime
import os
import re
import subprocess
from pathlib import Path

from tooling.host import CHECKOUT
from tooling.selection import toolchain

from .paths import PACKAGES

NAMED_PACKAGES = ("apache2-bin", "lmbench", "nginx", "redis-server", "wrk")


def first_line(*command: str) -> str:
    output = subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True).stdout
    return output.partition("\n")[0] or "unknown"


def banner(image: Path) -> str:
    """Return the release and the time of the build, from the setup header of a bzImage."""
    data = image.read_bytes()
    start = int.from_bytes(data[0x20E:0x210], "little") + 0x200
    return data[start : data.index(0, start)].decode()


def describe(images: dict[str, Path], digests: dict[str, str], packaged: bool) -> dict[str, str]:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.M)
    about = {
        "Date": datetime.date.today().isoformat(),
        "Commit": first_line("git", "describe", "--always", "--dirty"),
        "Host": f"{model[1] if model else 'unknown'}, {os.cpu_count()} processors",
        "Load average at the start": f"{os.getloadavg()[1]:.1f}",
    }
    if images:
        banners = {name: banner(image).split() for name, image in images.items()}
        about["Linux"] = ", ".join(sorted({words[0] for words in banners.values()}))
        about["Images, built"] = ", ".join(f"{n} {' '.join(w[-6:])}" for n, w in banners.items())
        about["Images, SHA-256"] = ", ".join(f"{name} {digests[name]}" for name in images)
        about["Emulator"] = first_line("qemu-system-x86_64", "--version")
        about["Compilers"] = f"{first_line(toolchain(), '--version')}; {first_line('rustc', '-V')}"
    if packaged:
        versions = dict(map(str.split, (PACKAGES / "versions").read_text().splitlines()))
        about["Packages"] = ", ".join(f"{name} {versions[name]}" for name in NAMED_PACKAGES)
    return about
