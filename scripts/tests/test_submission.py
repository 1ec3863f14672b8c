# SPDX-License-Identifier: GPL-2.0
import os
import re
import unittest
from pathlib import Path
from unittest import mock

from tooling import submission
from tooling.host import CHECKOUT, Failure
from tooling.patch_editor import PatchEditor
from tooling.patches import PARTS, patched_files, series
from tooling.selection import LINES
from tooling.tree import OUR_DIR, our_files

from .fixtures import TreeCase, write

KCONFIG = "config A\n\tbool\n\n%sconfig AB_C\n\tbool\n"
OPTION = "config AB\n\tbool\n\thelp\n\t  One.\n\n\t  Two.\n\n"


class SubmissionTest(TreeCase):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, KERNEL="6.12", KERNEL_SRC=""))
        write(self.checkout / "Kconfig", KCONFIG % OPTION)
        write(self.checkout / "Kbuild", "obj-y += x.o\nobj-$(CONFIG_AB) += extra/\n")
        for name in ("x.c", "extra/y.c", "demo.c"):
            write(self.checkout / "c-glue" / name, "code\n")
        for number, part, name in ((1, "required", "a.c"), (2, "demo", "b.c")):
            self.patch(number, name, "old", "new", part)
        self.plan = submission.read_plan() | {
            "left_out": ["c-glue/patches/*", "c-glue/demo.c"],
            "least": [
                {"files": ["c-glue/*"], "message": "code"},
                {"files": ["Kbuild", "Kconfig"], "patches": ["required/*"]},
            ],
            "rest": [{"files": ["c-glue/extra/*"], "options": ["AB"], "message": "extra"}],
        }
        self.editor = PatchEditor(self.checkout, self.top / "series")
        self.editor.create(self.tree.pristine)

    def changed(self, commit):
        names = self.editor.git("show", "--name-only", "--format=", commit).split()
        return [name.removeprefix(f"{OUR_DIR}/") for name in names]

    def test_optional_files_follow_the_least_set_and_the_demo_is_left_out(self):
        self.assertEqual(submission.commit_all(self.editor, self.plan), 2)
        self.assertEqual(self.changed("HEAD~2"), ["c-glue/x.c"])
        self.assertEqual(self.changed("HEAD~1"), ["a.c", "Kbuild", "Kconfig"])
        self.assertEqual(self.changed("HEAD"), ["Kbuild", "Kconfig", "c-glue/extra/y.c"])

    def test_an_option_comes_with_its_code(self):
        submission.commit_all(self.editor, self.plan)
        for name, before in (("Kconfig", KCONFIG % ""), ("Kbuild", "obj-y += x.o\n")):
            self.assertEqual(self.editor.git("show", f"HEAD~1:{OUR_DIR / name}"), before)
            after = self.editor.git("show", f"HEAD:{OUR_DIR / name}")
            self.assertEqual(after, (self.checkout / name).read_text())

    def test_a_patch_that_no_step_takes_is_named(self):
        self.patch(3, "a.c", "new", "newer", "opt-outs")
        with self.assertRaisesRegex(Failure, "no step .* takes .*0003-edit.patch"):
            submission.commit_all(self.editor, self.plan)

    def test_the_cover_letter_is_filled_in(self):
        least = submission.commit_all(self.editor, self.plan)
        with mock.patch.dict(os.environ, KERNEL="7.3"):
            submission.export(self.editor, self.plan, least, self.top / "out")
        letter = (self.top / "out/0000-cover-letter.txt").read_text()
        self.assertNotIn("***", letter)
        self.assertIn(f"Subject: [PATCH 0/3] {self.plan['subject']}\n", letter)
        self.assertIn("Patches 1 to 2 are the least", letter)
        self.assertIn("Linux 7.3.y", letter)
        self.assertEqual(len(list((self.top / "out").glob("*.patch"))), 3)


class OurSeriesTest(unittest.TestCase):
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
            self.assertEqual(parts - {"docs"}, {"optional"})

    def test_the_least_set_has_nothing_optional_and_no_step_has_the_demo(self):
        plan = submission.read_plan()
        patterns = [step.get("files", []) for step in plan["least"] + plan["rest"]]
        files = set(our_files(CHECKOUT).values())
        shares = submission.share_out(files, CHECKOUT, patterns, plan["left_out"])
        names = [[str(p.relative_to(CHECKOUT)) for p in shares[n]] for n in range(len(patterns))]
        least = "\n".join(name for step in names[: len(plan["least"])] for name in step)
        self.assertIn("c-glue/arch/x86/Kbuild.include", least)
        self.assertNotRegex(least, r"detect|monitor|observers|pin|snapshot|frozen|check\.rs|test")
        self.assertEqual([name for step in names for name in step if "demo" in name], [])

    def test_the_least_set_offers_only_its_own_options(self):
        later = [
            name for step in submission.read_plan()["rest"] for name in step.get("options", [])
        ]
        kconfig = submission.without_options(CHECKOUT / "Kconfig", later)
        kbuild = submission.without_options(CHECKOUT / "Kbuild", later)
        offered = set(re.findall(r"^config (SAFEFETCH\w*)", kconfig, re.M))
        self.assertEqual(offered, {"SAFEFETCH", "SAFEFETCH_INLINE", "SAFEFETCH_STATS"})
        self.assertLessEqual(set(re.findall(r"-\$\(CONFIG_(SAFEFETCH\w*)", kbuild)), offered)
