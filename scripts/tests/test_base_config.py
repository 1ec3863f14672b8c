# SPDX-License-Identifier: GPL-2.0
"""Base configs as people have them, and those that cannot work."""

import fcntl
import gzip
import lzma

from tooling import kconfig
from tooling.host import Failure
from tooling.tree import Tree

from .fixtures import CommandCase, source, write

TEXT = '# A comment\nCONFIG_X86_64=y\n# CONFIG_RUST is not set\nCONFIG_CMDLINE="a b "\n'
OPTIONS = {"X86_64": "y", "RUST": "n", "CMDLINE": '"a b "'}


class BaseConfigTest(CommandCase):
    def test_each_form_gives_the_same_options(self):
        for name, content in {
            "config-6.12.1-amd64": TEXT.encode(),
            "config.gz": gzip.compress(TEXT.encode()),
            "config.amd64_none_cloud-amd64.xz": lzma.compress(TEXT.encode()),
            "spaces": TEXT.replace("\n", " \t\n").encode(),
            "windows": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        }.items():
            with self.subTest(name):
                (self.top / name).write_bytes(content)
                self.assertEqual(kconfig.read_base(self.top / name), OPTIONS)

    def test_a_defconfig_leaves_out_the_architecture(self):
        path = write(self.top / "x86_64_defconfig", "CONFIG_SMP=y\nCONFIG_X86_MSR=y\n")
        self.assertEqual(kconfig.read_base(path), {"SMP": "y", "X86_MSR": "y"})

    def test_a_distribution_shares_options_between_architectures(self):
        shared = "CONFIG_ARM_SMCCC_SOC_ID=y\nCONFIG_X86_X2APIC=y\n"
        for text in (f"# x86_64\n{shared}", f"{shared}CONFIG_IA32_EMULATION=y\n"):
            self.assertIn("X86_X2APIC", kconfig.read_base(write(self.top / "config", text)))

    def test_certificates_that_need_no_file_or_have_one(self):
        key = write(self.top / "key.pem", "")
        for options in (
            {},
            {"MODULE_SIG_KEY": '"certs/signing_key.pem"', "SYSTEM_TRUSTED_KEYS": '""'},
            {"MODULE_SIG_KEY": '"pkcs11:token=a"'},
            {"SYSTEM_TRUSTED_KEYS": "n"},
            {"SYSTEM_REVOCATION_KEYS": '"gone.pem"', "SYSTEM_REVOCATION_LIST": "n"},
            {"MODULE_SIG_KEY": f'"{key}"', "SYSTEM_TRUSTED_KEYS": '"key.pem"'},
        ):
            with self.subTest(options):
                missing = options | {"SYSTEM_BLACKLIST_HASH_LIST": '"last"'}
                with self.assertRaisesRegex(Failure, "^CONFIG_SYSTEM_BLACKLIST_HASH_LIST names"):
                    kconfig.check_certificates(missing, [self.top])


class RefusalTest(CommandCase):
    """Another build holds the lock, so a refusal that waits for it times out."""

    def setUp(self):
        super().setUp()
        self.source = source(self.top / "linux")
        cache = self.top / ".cache/safefetch"
        Tree(self.source, cache).unpack()
        fcntl.flock(self.enterContext((cache / "build.lock").open("w")), fcntl.LOCK_EX)

    def refused(self, complaint, content, name="config"):
        if content is not None:
            (self.top / name).write_bytes(content)
        command = ["timeout", "10", "scripts/kernel", "--config=production", "--base-config"]
        with self.subTest(complaint):
            self.assert_refused(complaint, *command, f"~/{name}", KERNEL_SRC=self.source)

    def test_another_architecture(self):
        self.refused("another architecture.*ARM64", b"CONFIG_64BIT=y\nCONFIG_ARM64=y\n")
        self.refused("another architecture.*X86_32", b"CONFIG_X86_32=y\nCONFIG_X86=y\n")
        self.refused("another architecture.*UML", b"CONFIG_UML=y\nCONFIG_X86_64=y\n")
        self.refused("32-bit architecture", b"# CONFIG_64BIT is not set\nCONFIG_X86_MSR=y\n")
        self.refused("another architecture.*few options of x86", b"CONFIG_SOC_STARFIVE=y\n")
        self.refused("another architecture.*POWERPC", b"# powerpc\nCONFIG_X86_MSR=y\n")

    def test_a_missing_certificate(self):
        for option, file in (
            ("SYSTEM_TRUSTED_KEYS", "debian/canonical-certs.pem"),
            ("MODULE_SIG_KEY", f"{self.top}/key.pem"),
        ):
            content = f'{TEXT}CONFIG_{option}="{file}"\n'.encode()
            self.refused(f"CONFIG_{option} names the certificate file {file}", content)

    def test_not_a_config(self):
        self.refused("No such file.*absent", None, "absent")
        self.refused("Is a directory", None, "linux")
        self.refused("sets no option", b"")
        self.refused("config:1: not a config option", b"<html>\n")
        self.refused("not a kernel config", gzip.compress(TEXT.encode()))
        self.refused("not a kernel config", gzip.compress(TEXT.encode())[:-9], "cut.gz")
        self.refused("not a kernel config", TEXT.encode(), "plain.xz")
