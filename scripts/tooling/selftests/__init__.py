# SPDX-License-Identifier: GPL-2.0
"""Build, boot and judge the selftests."""
