# SPDX-License-Identifier: GPL-2.0
import os
import re
import subprocess
import unittest
from pathlib import Path
from unittest import mock

from tooling import letters, submission
from tooling.host import CHECKOUT, Failure, use_tools
from tooling.patch_editor import BASE_TAG, PatchEditor
from tooling.patches import PARTS, patched_files, read, series
from tooling.selection import LINES
from tooling.tree import OUR_DIR

from .fixtures import TreeCase, write

KBUILD = "obj-y += c-glue/x.o\nobj-$(CONFIG_AB) += c-glue/extra/y.o\n"
CODE = "one\n#ifdef CONFIG_AB\ntwo\n#endif\nthree\n"


def setUpModule():
    subprocess.run([CHECKOUT / "scripts/setup", "unifdef"], check=True)
    use_tools()


class SubmissionTest(TreeCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, KERNEL="6.12", KERNEL_SRC=""))
        write(self.checkout / "Kbuild", KBUILD)
        for name in ("x.c", "extra/y.c", "demo.c"):
            write(self.checkout / "c-glue" / name, CODE)
        for number, part, name in ((1, "required", "a.c"), (2, "demo", "b.c")):
            self.patch(number, name, "old", "new", part)
        self.extra = {"files": ["c-glue/extra/*"], "options": ["AB"], "message": "extra"}
        least = [
            {"files": ["Kbuild"], "patches": ["required/*"]},
            {"files": ["c-glue/*"], "message": "code"},
        ]
        self.plan = submission.read_plan() | {
            "left_out": ["c-glue/patches/*", "c-glue/demo.c"],
            "series": {"least": {"step": least}, "more": {"step": [self.extra]}},
        }
        self.editor = PatchEditor(self.checkout, self.top / "series")
        self.editor.create(self.tree.pristine)

    def commit(self):
        return list(submission.commit_all(self.editor, self.plan, self.tree.pristine))

    def changed(self, commit):
        names = self.editor.git("show", "--name-only", "--format=", commit).split()
        return [name.removeprefix(f"{OUR_DIR}/") for name in names]

    def text(self, commit, name):
        return self.editor.git("show", f"{commit}:{OUR_DIR / name}")

    def test_each_file_comes_with_its_line_in_kbuild_and_the_demo_is_left_out(self):
        self.assertEqual(self.commit(), ["least", "more"])
        self.assertEqual(self.changed("HEAD~2"), ["a.c", "Kbuild"])
        self.assertEqual(self.changed("HEAD~1"), ["Kbuild", "c-glue/x.c"])
        self.assertEqual(self.changed("HEAD"), ["Kbuild", "c-glue/extra/y.c", "c-glue/x.c"])
        self.assertEqual(self.text("HEAD~1", "Kbuild"), "obj-y += c-glue/x.o\n")

    def test_what_an_option_guards_comes_with_it(self):
        self.extra["before"] = {"c-glue/x.c": ["three\n", ["one", "first"]]}
        self.commit()
        self.assertEqual(self.text("HEAD~1", "c-glue/x.c"), "first\n")
        self.assertEqual(self.text("HEAD", "c-glue/x.c"), CODE)
        self.assertEqual(self.text("HEAD", "Kbuild"), KBUILD)

    def test_text_that_has_gone_from_its_file_is_named(self):
        self.extra["before"] = {"c-glue/x.c": ["four"]}
        with self.assertRaisesRegex(Failure, "nothing in c-glue/x.c matches four"):
            self.commit()

    def test_a_patch_that_no_step_takes_is_named(self):
        self.patch(3, "a.c", "new", "newer", "opt-outs")
        with self.assertRaisesRegex(Failure, "no step .* takes .*0003-edit.patch"):
            self.commit()

    def test_an_entry_for_maintainers_is_put_in_order(self):
        text = "Preface\n\nS390\nM:\tx\n\nsched\nL:\ty\n"
        entered = submission.with_entry(text, "SAFE\nL:\tz\n")
        self.assertEqual(entered, text.replace("sched", "SAFE\nL:\tz\n\nsched"))

    def test_a_series_has_its_own_numbers_and_a_cover_letter_with_its_line_s_figures(self):
        self.commit()
        ours = submission.read_plan()["series"]["least"]
        with mock.patch.dict(os.environ, KERNEL="7.3"):
            mails = letters.write(self.editor, BASE_TAG, ours, 2, self.top)
            cost = letters.figures()["cost"]
        self.assertEqual([mail.name[:4] for mail in mails], ["0201", "0202", "0203"])
        letter = (self.top / "0200-cover-letter.txt").read_text()
        self.assertNotRegex(letter, r"\*\*\*|[{}]|@\w+@")
        for text in (f"Subject: [PATCH 0/3] {ours['subject']}\n", "Linux 7.3.y", cost):
            self.assertIn(text, letter)
        self.assertNotEqual(cost, letters.figures()["cost"])

    def test_a_cover_letter_is_the_same_whatever_the_sender_s_compiler(self):
        cover, written = submission.read_plan()["series"]["least"]["cover"], set()
        for release in ("1.85", "1.96"):
            write(self.top / "bin/rustc", f"#!/bin/sh\necho rustc {release}.0\n").chmod(0o755)
            with mock.patch.dict(os.environ, PATH=str(self.top / "bin")):
                written.add(cover.format(**letters.figures()))
        self.assertEqual(len(written), 1)
        self.assertRegex(written.pop(), r"stack[^.]*rustc 1\.85")

    def review(self, name, lines, checkpatch="true"):
        write(self.top / "scripts/checkpatch.pl", f"#!/bin/sh\n{checkpatch}\n").chmod(0o755)
        patch = write(self.top / "x.patch", f"+++ b/{name}\n" + "+\n" * (lines - 1))
        return letters.review(patch, self.top)

    def test_only_tests_may_be_long(self):
        self.assertEqual(self.review("a.c", 1200), ([], []))
        self.assertRegex(self.review("a.c", 1201)[0][0], "1201 lines")
        self.assertEqual(self.review(OUR_DIR / "kunit-tests/a.c", 1201), ([], []))

    def test_warnings_are_shown_and_errors_and_crashes_fail(self):
        report = "echo 1: WARNING:A: a; echo 2: ERROR:B: b; echo total: 1 errors; exit 1"
        self.assertEqual(self.review("a.c", 1, report), (["2: ERROR:B: b"], ["1: WARNING:A: a"]))
        self.assertEqual(self.review("a.c", 1, "exit 2"), (["checkpatch did not finish"], []))


class OurPatchesTest(unittest.TestCase):
    def test_every_patch_is_in_a_part(self):
        for line in LINES:
            self.assertEqual({path.parent.name for path in series(CHECKOUT, line)}, set(PARTS))

    def test_only_the_demo_part_has_the_demo(self):
        for line in LINES:
            demo = [p for p in series(CHECKOUT, line) if re.search(r"demo\.[ho]", p.read_text())]
            self.assertEqual([patch.parent.name for patch in demo], ["demo"])
            self.assertIn(Path("fs/ioctl.c"), patched_files(demo))

    def test_only_the_optional_part_has_the_edits_for_options(self):
        hooks = re.compile(r"^\+.*safefetch_(unseen_write|pinnable|monitor)", re.M)
        for line in LINES:
            parts = {p.parent.name for p in series(CHECKOUT, line) if hooks.search(p.read_text())}
            self.assertEqual(parts, {"optional"})

    def test_both_lines_number_their_patches_alike(self):
        older, newer = ([patch.name for patch in read(CHECKOUT, line)] for line in LINES)
        self.assertEqual(older, newer[: len(older)])


class OurSourcesTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        plan = submission.read_plan()
        steps = [step for each in plan["series"].values() for step in each["step"]]
        states = submission.sources_after(CHECKOUT, steps, plan["left_out"])
        cls.least, cls.whole = states[len(plan["series"]["least"]["step"]) - 1], states[-1]

    def test_the_least_set_has_no_optional_code(self):
        names = [str(path) for path in self.least if path.parts[0] != "tools"]
        self.assertIn(f"{OUR_DIR}/kunit-tests/guarantee_kunit.c", names)
        self.assertNotRegex("\n".join(names), r"detect|monitor|/pin|snapshot|frozen|elide|elision")
        optional = (
            r"def\w*[ (]CONFIG_SAFEFETCH_(PIN|SNAP|DETECT|MON)|feature = \"(pin|snap|detect|mon)"
        )
        self.assertNotRegex(
            "\n".join(self.least.values()), rf"{optional}|safefetch\w*_elide|_pinnable\(\S+,"
        )

    def test_the_least_set_offers_only_its_own_options(self):
        offered = re.findall(r"^config SAFEFETCH_(\w+)", self.least[OUR_DIR / "Kconfig"], re.M)
        tests = ["TEST", "PROFILE", "ABLATIONS", "LIST_CAPACITY", "KUNIT_TEST"]
        self.assertEqual(offered, ["INLINE", "STATS", *tests])

    def test_nothing_tests_the_version_or_is_only_for_this_repository(self):
        self.assertNotRegex("\n".join(self.whole.values()), r"LINUX_VERSION|linux/version\.h")
        self.assertNotRegex("\n".join(map(str, self.whole)), "demo|targets.mk")
