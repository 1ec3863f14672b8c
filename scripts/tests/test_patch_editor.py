# SPDX-License-Identifier: GPL-2.0
from tooling.host import Failure
from tooling.patch_editor import PatchEditor
from tooling.tree import series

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
