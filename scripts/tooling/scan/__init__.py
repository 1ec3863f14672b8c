# SPDX-License-Identifier: GPL-2.0
"""Read, filter and print the detector's table of double fetches."""
