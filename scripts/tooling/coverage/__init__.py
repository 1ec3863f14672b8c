# SPDX-License-Identifier: GPL-2.0
"""Find the kernel's raw user reads, and check them against the reviewed list."""
