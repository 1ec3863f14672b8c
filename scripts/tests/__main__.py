# SPDX-License-Identifier: GPL-2.0
"""Run unittest, and close with the line that "make test" counts."""

import sys
import unittest

result = unittest.main(module=None, exit=False, buffer=True).result
# A test with several failing subtests has failed once.
failed = len({getattr(test, "test_case", test) for test, _ in result.failures + result.errors})
passed = max(result.testsRun - failed - len(result.skipped), 0)
print(f"tooling: {passed} passed, {failed} failed, {len(result.skipped)} skipped")
sys.exit(1 if failed or not passed else 0)
