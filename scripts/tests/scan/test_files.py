# SPDX-License-Identifier: GPL-2.0
"""The files that scan/run reads, and the table that it prints."""

import json
import tempfile
import unittest
from contextlib import nullcontext
from pathlib import Path

from tooling.host import Failure
from tooling.scan import binary, output, pairs, suppressions, verdict
from tooling.scan.pairs import Pair, Site
from tooling.scan.suppressions import Suppression


class FileTest(unittest.TestCase):
    def write(self, data):
        path = Path(self.enterContext(tempfile.TemporaryDirectory()), "file")
        path.write_bytes(data)
        return path

    def test_spellings_of_one_suppression(self):
        line = "# A comment\n\ncheck -> use_*: caf\xe9: fine\n"
        for data in (
            line.encode(),
            line.encode("utf-8-sig"),
            line.encode("utf-16"),
            line.encode("cp1252"),
            line.replace("\n", "\r\n").encode(),
            line.replace("\n", "\r").encode(),
            line.replace(" ", "\xa0").encode(),
            "\tcheck()->use_*\t:caf\xe9:  fine ".encode(),
        ):
            with self.subTest(data):
                expected = [Suppression("check", "use_*", "caf\xe9: fine")]
                self.assertEqual(suppressions.read(self.write(data)), expected)

    def test_each_mistake_is_named_with_its_line(self):
        for line, message in (
            ("a b why", "no '->'"),
            ("a -> b", "say why"),
            ("a -> b: ", "say why"),
            (" -> b: why", "the first function is missing"),
            ("a -> : why", "the second function is missing"),
            ("a+0x1/0x20 -> b: why", "has an offset"),
            ("a -> fs/exec.c:10 b: why", "names a file"),
            ("a -> b -> c: why", "is not the name of a function"),
        ):
            with self.subTest(line), self.assertRaisesRegex(Failure, f"file:2: .*{message}"):
                suppressions.read(self.write(f"x -> y: fine\n{line}\n".encode()))

    def test_missing_suppression_file(self):
        with self.assertRaisesRegex(Failure, "cannot read the suppression file"):
            suppressions.read(self.write(b"").with_name("absent"))

    def test_suppression_matches_whole_names_in_order(self):
        names = [("a", "bc"), ("bc", "a"), ("aa", "bc")]
        found = [Pair(Site(first), Site(second)) for first, second in names]
        suppressions.apply([Suppression("a", "b*", "why")], found)
        self.assertEqual([pair.reason for pair in found], ["why", None, None])

    def test_sites_on_one_line_are_summed(self):
        rows = ["2\t0\t8\tread\tf+1\tg+1", "3\t1\t6\tpread\tf+2\tg+1", "9\t0\t9\tioctl\tg+1\tm+1"]
        table = self.write("\n".join(["lost\t7", pairs.HEADER, *rows]).encode())
        f, g = Site("f", "f.c", 10), Site("g", "g.c", 2)
        sites = {"f+1": f, "f+2": f, "g+1": g, "m+1": Site("m", symbol="m+1")}
        rows, lost = pairs.read_table(table)
        self.assertEqual(
            output.as_table(pairs.merge(rows, sites), lost).splitlines(),
            [
                "COUNT  CHANGED  SYSCALL     FIRST FETCH  SECOND FETCH",
                "    9        0  ioctl       g.c:2 g      m+1",
                "    5        1  pread,read  f.c:10 f     g.c:2 g",
                "",
                "Fetch each byte once. Or, if a pair is harmless, add it to SUPPRESSIONS=:",
                "  g -> m: REASON",
                "  f -> g: REASON",
                "",
                "2 pairs of sites, 0 more suppressed",
                "Incomplete: the kernel had no room to track 7 fetches",
            ],
        )

    def test_a_suppression_hides_no_change(self):
        found = [Pair(Site("f", "f.c", 1), Site("g", "g.c", 2), ["read"], 9, 3, reason="why")]
        table = output.as_table(found, 0)
        self.assertRegex(table, r"9 +3 +read")
        self.assertIn("despite its suppression", table)
        self.assertEqual(json.loads(output.as_json(found, 0))["pairs"][0]["changed"], 3)

    def test_the_line_to_paste_suppresses_its_pair(self):
        found = [Pair(Site("f.isra.0", "f.c", 1), Site("(unknown)", symbol="(unknown)"))]
        [line] = [line for line in output.as_table(found, 0).splitlines() if "REASON" in line]
        suppressions.apply(suppressions.read(self.write(line.encode())), found)
        self.assertTrue(found[0].suppressed)

    def test_a_path_in_rust_suppresses_only_its_own_pair(self):
        names = [
            binary.plain("<driver::Device<u8> as kernel::Ops<(u8, u8)>>::ioctl::{closure#0}"),
            binary.plain("driver::check::<alloc::Vec<u8>> (.llvm.123)"),
            binary.plain("<[u8] as driver::Parse>::parse"),
        ]
        self.assertEqual(names, ["driver::Device::ioctl", "driver::check", "[u8]::parse"])
        found = [Pair(Site(name), Site(name)) for name in names]
        for pair in found:
            line = suppressions.line_for(pair).encode()
            suppressions.apply(suppressions.read(self.write(line)), found)
            self.assertEqual([each for each in found if each.reason == "REASON"], [pair])

    def test_the_marks_of_unprotected_pairs(self):
        rows = [f"1\t0\t8\t{call}\t{call}\tg" for call in ("ioctl(pinned)", "(worker)", "(none)")]
        rows, _ = pairs.read_table(self.write("\n".join(["lost\t0", pairs.HEADER, *rows]).encode()))
        marks = [(row.syscall, row.unprotected) for row in rows]
        self.assertEqual(marks, [("ioctl", "pinned"), ("(worker)", "worker"), ("(none)", None)])
        sites = {name: Site(name) for row in rows for name in (row.first, row.second)}
        self.assertEqual(output.as_table(pairs.merge(rows, sites), 0).count("NOT PROTECTED"), 2)

    def test_what_fails_a_scan(self):
        for reason, changed, lost, failing in (
            ("why", 0, 0, []),
            (None, 0, 0, ["new"]),
            (None, 1, 0, ["new", "changed"]),
            ("why", 1, 0, ["new", "changed"]),
            ("why", 0, 1, ["new", "changed"]),
        ):
            found = [Pair(Site("f"), Site("g"), changed=changed, reason=reason)]
            for choice in verdict.RULES:
                expected = self.assertRaises(Failure) if choice in failing else nullcontext()
                with self.subTest(choice, pair=found[0], lost=lost), expected:
                    verdict.check(choice, found, lost)

    def test_damaged_table(self):
        for text, message in (("", "not a copy"), (f"lost\t0\n{pairs.HEADER}\n1\t2", "file:3:")):
            with self.subTest(text), self.assertRaisesRegex(Failure, message):
                pairs.read_table(self.write(text.encode()))
