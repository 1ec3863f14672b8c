# SPDX-License-Identifier: GPL-2.0
"""An exhaustive test counts only if it runs, and a fault only if it breaks an assertion."""

from dataclasses import replace

import test_runner

from tooling.proofs.catalogue import Fault

HARNESS = "proofs/set/main.rs"
TEST = """#[test]
fn all() {
    assert!((0..4).all(|n| n < 4), "too large");
    assert!((0..4).any(|n| n == 3), "unreached: three");
}
#[test]
#[ignore]
fn skipped() {}
"""


class Exhaustive(test_runner.ProofCase):
    def test_verdicts(self):
        proof = self.proof("exhaustive", "main.rs", TEST, entry="all")
        self.expect(True, "holds", proof)
        self.expect(True, "main.rs:3: too large", proof, Fault(HARNESS, "n < 4", "n < 3"))
        self.expect(False, "missed", proof, Fault(HARNESS, "n == 3", "n == 4"))
        self.expect(False, "rustc ended", proof, Fault(HARNESS, "n < 4", "n <"))
        self.expect(False, "did not run", replace(proof, entry="absent"))
        self.expect(False, "did not run", replace(proof, entry="skipped"))

    def test_unmet_cover(self):
        proof = self.proof("exhaustive", "main.rs", TEST.replace("== 3", "== 4"), entry="all")
        self.expect(False, "rule out: three", proof)
