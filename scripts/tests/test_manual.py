# SPDX-License-Identifier: GPL-2.0
import difflib
import re
import shutil
import tempfile
import unittest
from itertools import pairwise
from pathlib import Path

from tooling import manual
from tooling.host import CHECKOUT, Failure, run
from tooling.manual import markdown
from tooling.manual.markdown import PARTS
from tooling.manual.pages import DIRECTORY, SECCOMP
from tooling.manual.reference import ABI
from tooling.tree import Tree

from .fixtures import write

GLUE = CHECKOUT / "c-glue"
COUNTERS = ABI / "sysfs-kernel-safefetch"
PARAMETERS = ABI / "sysfs-module-safefetch"


def setUpModule():
    global PRISTINE, STEPS, WHOLE
    run(CHECKOUT / "scripts/setup", "pandoc", "python3-sphinx", "python3-yaml")
    PRISTINE = Tree.selected().unpacked()
    STEPS = [manual.render(PRISTINE, PARTS[: n + 1]) for n in range(len(PARTS))]
    WHOLE = STEPS[-1]


def abi_names(text):
    return sorted(re.findall(r"^What:\t\t/sys/.*/(\w+)$", text, re.M))


def boot_names(files):
    return re.findall(r"^\tsafefetch\.(\w+)=", files[manual.BOOT_PARAMETERS], re.M)


class ReferenceTest(unittest.TestCase):
    def test_every_parameter_and_no_other(self):
        listed = re.findall(
            r"^SAFEFETCH_PARAM\((\w+), (\w+)", (GLUE / "params.h").read_text(), re.M
        )
        names = {name for name, kind in listed if kind != "NO_FILE"}
        for path in GLUE.rglob("*.c"):
            names |= set(re.findall(r"^module_param\w*\((\w+)", path.read_text(), re.M))
        self.assertEqual(abi_names(WHOLE[PARAMETERS]), sorted(names))
        self.assertEqual(boot_names(WHOLE), sorted(names - {"enabled", "observe", "exempt_cgroup"}))

    def test_every_counter_and_no_other(self):
        core = (CHECKOUT / "rust/safefetch/src/event.rs").read_text()
        [own] = re.findall(r"own\[\] = \{(.*?)\}", (GLUE / "stats.c").read_text(), re.S)
        names = re.findall(r'\w = c"(\w+)",', core) + re.findall(r'"(\w+)"', own)
        self.assertEqual(abi_names(WHOLE[COUNTERS]), sorted(names))

    def test_boot_parameters_are_in_order_with_their_neighbours(self):
        entries = re.findall(r"^\t(s[a-c]\w+)[=.\t]", WHOLE[manual.BOOT_PARAMETERS], re.M)
        first, count = entries.index("safefetch"), entries.count("safefetch")
        around = entries[max(first - 1, 0) : first + count + 1]
        self.assertEqual(around, sorted(around))

    def test_an_option_arrives_with_its_part(self):
        own = {
            "elision": {"elide", "iter_elided"},
            "pins": {"pin", "pin_min", "pinned_pages"},
            "snapshots": {"snapshot", "snapshot_declined_shared"},
            "detector": {"report"},
            "monitors": {"bpf_tied", "refused_approved"},
        }
        known = [{*boot_names(files), *abi_names(files[COUNTERS])} for files in STEPS]
        for part, (before, after) in zip(PARTS[1:], pairwise(known), strict=True):
            self.assertLessEqual(own[part], after - before)


class PagesTest(unittest.TestCase):
    def test_a_part_only_adds_lines(self):
        kernel = {path: (PRISTINE / path).read_text() for path in manual.EDITED}
        for before, after in pairwise([kernel, *(kernel | files for files in STEPS)]):
            self.assertNotEqual(before, after)
            for path, text in before.items():
                lines = iter(after[path].splitlines())
                if not all(line in lines for line in text.splitlines()):
                    changes = difflib.unified_diff(text.splitlines(), after[path].splitlines())
                    self.fail("\n".join([str(path), *changes]))

    def test_the_ioctls_come_with_the_monitors(self):
        self.assertNotIn(SECCOMP, STEPS[-2])
        for name in ("SECCOMP_IOCTL_NOTIF_READ", "SECCOMP_IOCTL_NOTIF_WRITE"):
            self.assertIn(name, WHOLE[SECCOMP])

    def test_no_reference_dangles(self):
        for files in STEPS:
            text = "".join(files.values())
            labels = set(re.findall(r"^\.\. _(safefetch-.*):$", text, re.M))
            self.assertEqual(set(re.findall(r"<(safefetch-.*?)>`", text)), labels)

    def test_form(self):
        repository = r"``make |docs/|selftests/run|scripts/(guest|tooling)|\]\(|<!--|\w\.md\b"
        for path, text in WHOLE.items():
            old = (PRISTINE / path).read_text().splitlines() if path in manual.EDITED else []
            added = set(text.splitlines()) - set(old)
            with self.subTest(path):
                self.assertLessEqual(len(text.splitlines()) - len(old), 1200)
                self.assertEqual([line for line in added if line != line.rstrip()], [])
                self.assertEqual([line for line in added if re.search(repository, line)], [])


class ErrorsTest(unittest.TestCase):
    def setUp(self):
        self.top = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_parts(self):
        for parts, cause in ((["least", "pin"], "no part is named pin"), (["pins"], "needs")):
            with self.assertRaisesRegex(Failure, cause):
                manual.render(PRISTINE, parts)

    def test_marks(self):
        for name, text in (("names no part", "Text.<!--pin-->"), ("HTML", "<!--pins-->Text.")):
            write(self.top / name, f"# Title\n\n{text}\n")
            with self.assertRaisesRegex(Failure, f"(which|with) {name}"):
                markdown.sections(self.top / name)

    def test_a_kernel_file_without_our_place(self):
        write(self.top / manual.BOOT_PARAMETERS, "\tzswap=\n")
        with self.assertRaisesRegex(Failure, "kernel-parameters.txt has no paragraph"):
            manual.render(self.top, PARTS)


class BuildTest(unittest.TestCase):
    def build(self, changes):
        """The tree has only what Sphinx reads, and lies in a directory with our name."""
        top = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="safefetch")))
        tree = top / "linux"
        shutil.copytree(GLUE / "include", tree / "include")
        shutil.copytree(PRISTINE / ABI.parent, tree / ABI.parent)
        for path, text in (WHOLE | changes).items():
            write(tree / path, text)
        for entry in [*PRISTINE.iterdir(), *(PRISTINE / "Documentation").iterdir()]:
            if not (link := tree / entry.relative_to(PRISTINE)).exists():
                link.symlink_to(entry)
        manual.build(tree, top / "output")
        return top / "output/html"

    def test_the_pages_build(self):
        html = self.build({})
        self.assertIn('id="c.safefetch_fresh"', (html / "security/safefetch/api.html").read_text())
        self.assertIn("bpf_tied", (html / "abi-safefetch.html").read_text())

    def test_faults_in_a_page_and_in_an_entry(self):
        page = DIRECTORY / "safety.rst"
        faults = {page: WHOLE[page] + "\n:ref:`nowhere`\n", COUNTERS: WHOLE[COUNTERS] + "\t\t``a\n"}
        with self.assertRaisesRegex(Failure, r"(?s)safefetch.*literal.*safety.rst.*nowhere"):
            self.build(faults)

    def test_a_fault_that_the_checker_of_entries_finds(self):
        with self.assertRaisesRegex(Failure, "sysfs-kernel-safefetch"):
            self.build({COUNTERS: WHOLE[COUNTERS] + "\nWhat:\t\t/sys/kernel/safefetch/bare\n"})


class LinksTest(unittest.TestCase):
    def test_every_link_of_the_manual_leads_somewhere(self):
        def found(path, kind):
            nodes = markdown.elements(markdown.document(path)["blocks"])
            return [node["c"] for node in nodes if node["t"] == kind]

        for page in [*CHECKOUT.glob("*.md"), *markdown.DOCS.glob("*.md")]:
            for _, _, (address, _) in found(page, "Link"):
                name, _, anchor = address.partition("#")
                target = (page.parent / name).resolve() if name else page
                with self.subTest(page=page.name, address=address):
                    self.assertTrue("://" in name or target.exists())
                    if anchor and "://" not in name:
                        self.assertIn(anchor, [head[1][0] for head in found(target, "Header")])
