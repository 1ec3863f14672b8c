# SPDX-License-Identifier: GPL-2.0
"""Where a hunk lands in a file that has drifted."""

import unittest
from pathlib import Path

from tooling.hunks import Hunk

HOOK = Hunk(Path("a.c"), "sink", ("+hook();",), ("b();", "a();"), ("c();", "d();"), 0)


def landing(hunk, text):
    """Return the line above the hunk's place. The text has a word for each line."""
    lines = text.split()
    place = hunk.place(lines)
    return None if place is None else (lines[place - 1], place)


class PlaceTest(unittest.TestCase):
    def test_it_survives_changes_that_are_not_next_to_it(self):
        for body in ("a(); b(); c(); d();", "X(); b(); c(); X();"):
            self.assertEqual(landing(HOOK, f"sink() {{ {body} }}"), ("b();", 4))

    def test_it_never_lands_in_another_function(self):
        twin = "other() { a(); b(); c(); d(); }"
        self.assertIsNone(landing(HOOK, f"{twin} sink() {{ X(); }}"))
        self.assertEqual(landing(HOOK, f"{twin} sink() {{ a(); b(); c(); }}"), ("b();", 11))

    def test_it_does_not_guess(self):
        for body in ("a(); b(); c(); d(); " * 2, "a(); b(); X(); c(); d();", "X(); c(); d();"):
            self.assertIsNone(landing(HOOK, f"sink() {{ {body} }}"))

    def test_a_replaced_line_must_be_there(self):
        wrap = Hunk(HOOK.path, "sink", ("-get();", "+fresh(get());"), HOOK.above, HOOK.below, 0)
        self.assertIsNone(landing(wrap, "sink() { a(); b(); __get(); c(); d(); X(); get(); }"))

    def test_an_include_needs_no_context(self):
        include = Hunk(HOOK.path, "", ("+#include <linux/ours.h>",), ("gone",), ("gone",), 0)
        self.assertEqual(include.place(["/* a.c */", "#include <linux/mm.h>", "int a;"]), 2)
