# SPDX-License-Identifier: GPL-2.0
import io
import os
import shutil
import subprocess
from contextlib import redirect_stderr

from tooling.host import Failure
from tooling.tree import Tree

from .fixtures import TreeCase, source, write


class TreeTest(TreeCase):
    def content(self, name):
        return (self.tree.path / name).read_text()

    def test_patches_apply_in_order_and_spare_the_source(self):
        self.patch(2, "a.c", "one", "two")
        self.patch(1, "a.c", "old", "one")
        self.tree.update(self.checkout)
        self.assertEqual(self.content("a.c"), "two\n")
        self.assertEqual((self.tree.pristine / "a.c").read_text(), "old\n")
        self.assertEqual((self.source / "a.c").read_text(), "old\n")

    def test_bad_patch_is_named_and_changes_nothing(self):
        self.patch(1, "a.c", "old", "new")
        self.patch(2, "b.c", "absent", "new")
        complaint = r"(?s)0002-edit.patch does not apply to b.c.*6\.12\.95.*fetch-debian"
        with self.assertRaisesRegex(Failure, complaint):
            self.tree.update(self.checkout)
        self.assertEqual(self.content("a.c"), "old\n")

    def test_an_edit_that_only_saves_time_is_left_out_aloud(self):
        self.patch(1, "a.c", "absent", "new", part="elision")
        self.patch(2, "b.c", "old", "new", part="elision")
        with redirect_stderr(io.StringIO()) as said:
            self.tree.update(self.checkout)
        self.assertRegex(said.getvalue(), "0001-edit.patch does not apply to a.c.* left out")
        self.assertEqual((self.content("a.c"), self.content("b.c")), ("old\n", "new\n"))

    def test_only_changed_content_gets_a_new_mtime(self):
        self.patch(1, "a.c", "old", "new")
        self.patch(2, "b.c", "old", "new")
        self.tree.update(self.checkout)
        files = [self.tree.path / name for name in ("a.c", "b.c", "security/safefetch/Kbuild")]
        for path in files:
            os.utime(path, (1, 1))
        self.patch(2, "b.c", "old", "newer")
        self.tree.update(shutil.copytree(self.checkout, self.top / "clone"))
        self.assertEqual([path.stat().st_mtime > 1 for path in files], [False, True, False])

    def test_removed_patch_and_header_are_undone(self):
        os.utime(self.tree.pristine / "a.c", (1, 1))
        patch = self.patch(1, "a.c", "old", "new")
        header = write(self.checkout / "c-glue/include/linux/x.h", "x\n")
        self.tree.update(self.checkout)
        self.assertEqual(self.content("include/linux/x.h"), "x\n")
        patch.unlink()
        header.unlink()
        self.tree.update(self.checkout)
        self.assertEqual(self.content("a.c"), "old\n")
        self.assertGreater((self.tree.path / "a.c").stat().st_mtime, 1)
        self.assertFalse((self.tree.path / "include/linux/x.h").exists())

    def test_changed_source_is_unpacked_again(self):
        write(self.source / "a.c", "upgraded\n")
        self.tree.unpack()
        self.assertEqual(self.content("a.c"), "upgraded\n")

    def test_tarball(self):
        subprocess.run(["tar", "-czf", "linux.tgz", "source"], cwd=self.top, check=True)
        self.tree = Tree(self.top / "linux.tgz", self.top / "safefetch")
        self.tree.unpack()
        self.assertEqual(self.content("a.c"), "old\n")

    def test_other_version_is_refused(self):
        tree = Tree(source(self.top / "old", "6.1"), self.top / "safefetch")
        with self.assertRaisesRegex(Failure, "is Linux 6.1: the supported lines are"):
            tree.unpack()
        self.assertFalse(tree.is_unpacked())
