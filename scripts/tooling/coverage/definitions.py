# SPDX-License-Identifier: GPL-2.0
"""Split kernel source into its functions and macros, relying on the kernel's coding style."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

FILE_SCOPE = "(file scope)"

LEXEME = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'|(/\*.*?\*/|//[^\n]*)""", re.S)
MACRO = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(?P<name>\w+)(?P<body>(?:.*\\\n)*.*)", re.M)
DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(?:if|el|endif|include|undef)(?:.*\\\n)*.*", re.M)
EXPORT = re.compile(r"^EXPORT_SYMBOL\w*\(.*", re.M)
# A body ends on the line where it begins, or at a brace in the first column.
C_BODY = re.compile(r"\{(?:.*\};?[ \t]*$|(?s:.*?)^\})", re.M)
ASM_FUNCTION = re.compile(
    r"^SYM_\w*START\w*\((?P<name>\w+)\)(?P<body>.*?)^SYM_\w*END\w*\(\w+\)", re.M | re.S
)
PROTOTYPE = re.compile(r'[^;="]*\)\s*;')
# The name before a parameter list, or the first argument of a SYSCALL_DEFINE3() or the like.
NAME = re.compile(r"\b(?!__attribute__|__printf|__aligned|__section)(?:[A-Z_\d]+\()?(\w+)\s*[(,)]")


@dataclass(frozen=True)
class Definition:
    name: str
    body: str


def without_comments(source: str) -> str:
    return LEXEME.sub(lambda match: " " if match[1] else match[0], source)


def split(source: str, assembly: bool) -> Iterator[Definition]:
    """Yield each definition. Code that belongs to none is yielded as FILE_SCOPE."""
    source = without_comments(source)
    yield from (Definition(match["name"], match["body"]) for match in MACRO.finditer(source))
    for done in (MACRO, DIRECTIVE, EXPORT):
        source = done.sub("", source)
    yield from split_assembly(source) if assembly else split_c(source)


def split_assembly(source: str) -> Iterator[Definition]:
    yield from (Definition(match["name"], match["body"]) for match in ASM_FUNCTION.finditer(source))
    yield Definition(FILE_SCOPE, ASM_FUNCTION.sub("", source))


def split_c(source: str) -> Iterator[Definition]:
    position = 0
    for body in C_BODY.finditer(source):
        before, semicolon, head = source[position : body.start()].rpartition(";")
        yield Definition(FILE_SCOPE, PROTOTYPE.sub("", before + semicolon))
        name = NAME.search(head)
        yield Definition(name[1] if name else FILE_SCOPE, body[0])
        position = body.end()
    yield Definition(FILE_SCOPE, PROTOTYPE.sub("", source[position:]))
