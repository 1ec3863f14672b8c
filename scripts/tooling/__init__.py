# SPDX-License-Identifier: GPL-2.0
"""Build and guest tooling, shared by the commands in the directory above."""
