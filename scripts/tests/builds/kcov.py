# SPDX-License-Identifier: GPL-2.0
"""In a guest: print the functions that KCOV sees in a write of one buffer twice."""

import bisect
import ctypes
import fcntl
import mmap
import os
from pathlib import Path

INIT_TRACE, ENABLE, DISABLE = 0x80086301, 0x6364, 0x6365
WORDS = 1 << 18

kcov = os.open("/sys/kernel/debug/kcov", os.O_RDWR)
fcntl.ioctl(kcov, INIT_TRACE, WORDS)
# Python's own mmap refuses a file whose size is 0.
map_file = ctypes.CDLL(None).mmap
map_file.restype = ctypes.POINTER(ctypes.c_uint64)
trace = map_file(None, 8 * WORDS, mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_SHARED, kcov, 0)
_, pipe = os.pipe()
fcntl.ioctl(kcov, ENABLE, 0)
os.writev(pipe, [b"twice"] * 2)
fcntl.ioctl(kcov, DISABLE, 0)

lines = Path("/proc/kallsyms").read_text().splitlines()
symbols = sorted((int(line.split()[0], 16), line.split()[2]) for line in lines)
names = {symbols[bisect.bisect(symbols, (pc,)) - 1][1] for pc in trace[1 : trace[0] + 1]}
print(*(f"covered {name}" for name in sorted(names) if "safefetch" in name), sep="\n")
