# SPDX-License-Identifier: GPL-2.0
"""Measure what SafeFetch adds to the trusted code."""
