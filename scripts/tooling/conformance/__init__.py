# SPDX-License-Identifier: GPL-2.0
"""Compare other projects' tests with and without SafeFetch."""
