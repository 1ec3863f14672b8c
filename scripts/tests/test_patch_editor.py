# SPDX-License-Identifier: GPL-2.0
import os
from unittest import mock

from tooling.host import Failure
from tooling.patch_editor import PatchEditor
from tooling.patches import TOP, read, series

from .fixtures import TreeCase, write


class PatchEditorTest(TreeCase):
    def setUp(self):
        super().setUp()
        self.patch(1, "a.c", "old", "new")
        self.editor = PatchEditor(self.checkout, self.top / "series")
        self.editor.create(self.tree.pristine)
        self.editor.load()

    def test_round_trip(self):
        write(self.editor.repository / "b.c", "edited\n")
        self.editor.git("commit", "-am", "b: edit it")
        self.editor.save()
        saved = {path.name: path.read_text() for path in series(self.checkout)}
        self.assertEqual(list(saved), ["0001-edit.patch", "0002-b-edit-it.patch"])
        self.assertRegex(saved["0001-edit.patch"], r"^Subject: edit\n\nThe reason.\n\ndiff --git")
        self.tree.update(self.checkout)
        self.assertEqual((self.tree.path / "b.c").read_text(), "edited\n")

        self.editor.load()
        self.editor.save()
        self.assertEqual({path.name: path.read_text() for path in series(self.checkout)}, saved)

    def saved(self):
        return [str(patch.name) for patch in read(self.checkout)]

    def add_commit(self, *paragraphs):
        write(self.editor.repository / "b.c", f"{paragraphs[0]}\n")
        self.editor.git("commit", "--all", *(f"--message={each}" for each in paragraphs))

    def test_each_patch_stays_in_the_part_that_its_commit_names(self):
        self.add_commit("two", "Why.", "Part: optional")
        self.add_commit("three", "Part: demo")
        self.add_commit("four")
        wanted = [
            "required/0001-edit",
            "optional/0002-two",
            "demo/0003-three",
            "required/0004-four",
        ]
        for _ in range(2):
            self.editor.save()
            self.assertEqual(self.saved(), [f"{name}.patch" for name in wanted])
            self.assertRegex(series(self.checkout)[1].read_text(), r"^Subject: two\n\nWhy.\n\ndiff")
            self.editor.load()

    def test_patch_that_changes_its_part_leaves_the_old_one(self):
        self.editor.save()
        self.editor.load()
        self.editor.git("commit", "--amend", "--message=edit", "--message=Part: opt-outs")
        self.editor.save()
        self.assertEqual(self.saved(), ["opt-outs/0001-edit.patch"])

    def test_unknown_or_double_part_is_refused_and_can_be_corrected(self):
        self.add_commit("two")
        for trailer in ("Part: ../elsewhere", "Part: optional\n\nPart: demo"):
            self.editor.git("commit", "--amend", "--message=two", f"--message={trailer}")
            with self.assertRaisesRegex(Failure, "0002-two.patch must name one of required, "):
                self.editor.save()
            self.assertEqual(self.saved(), ["required/0001-edit.patch"])
        self.editor.load()
        self.editor.git("commit", "--amend", "--message=two", "--message=Part: demo")
        self.editor.save()
        self.assertEqual(self.saved()[1], "demo/0002-two.patch")

    def test_an_edit_is_stored_once_when_both_lines_have_it(self):
        def edit(line, text):
            with mock.patch.dict(os.environ, KERNEL=line):
                self.editor.load()
                self.editor.git("reset", "--hard", "pristine")
                write(self.editor.repository / "c.c", text)
                self.editor.commit("add")
                self.editor.save()
            return sorted(path.parts[-3] for path in (self.checkout / TOP).rglob("*.patch"))

        self.assertEqual(edit("6.12", "one\n"), ["6.12"])
        self.assertEqual(edit("7.3", "one\n"), ["common"])
        self.assertEqual(edit("7.3", "two\n"), ["6.12", "7.3"])
        self.assertEqual(read(self.checkout, "6.12")[0].hunks[0].change, ("+one",))

    def test_a_release_that_would_lose_an_edit_cannot_be_edited(self):
        self.editor.save()
        self.patch(2, "b.c", "absent", "new", part="elision")
        with self.assertRaisesRegex(Failure, "does not apply to b.c"):
            self.editor.load()

    def test_what_a_patch_cannot_hold_is_refused(self):
        for name, text, mode in (("e", "", 0o644), ("a b", "x\n", 0o644), ("x", "x\n", 0o755)):
            self.editor.git("reset", "--hard", "pristine")
            write(self.editor.repository / name, text).chmod(mode)
            self.editor.commit("add")
            self.assertRaisesRegex(Failure, "plain text files", self.editor.save)

    def test_uncommitted_work_is_refused_and_kept(self):
        edited = write(self.editor.repository / "b.c", "edited\n")
        with self.assertRaisesRegex(Failure, "unfinished work"):
            self.editor.save()
        self.editor.load()
        self.assertEqual(edited.read_text(), "edited\n")

    def test_series_that_changed_meanwhile_is_not_overwritten(self):
        other = self.patch(2, "b.c", "old", "new")
        with self.assertRaisesRegex(Failure, "changed during the edit"):
            self.editor.save()
        self.assertTrue(other.exists())
