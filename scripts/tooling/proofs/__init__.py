# SPDX-License-Identifier: GPL-2.0
"""What "make prove" is made of."""
