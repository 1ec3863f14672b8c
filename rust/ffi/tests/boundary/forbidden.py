# SPDX-License-Identifier: GPL-2.0
"""What the types forbid.

A core writes its own traits and signatures, so most of these are cores that ask for more than the
real one does. Such a core must compile, and the real FFI crate must then fail to serve it.
"""

import re
from dataclasses import dataclass

from edits import Edit

TRAITS = "rust/safefetch/src/platform.rs"
ROOT = "rust/ffi/tests/hostile/lib.rs"
MOVES = "rust/ffi/tests/hostile/moves.rs"
SCOPE = "rust/ffi/tests/hostile/scope.rs"


@dataclass(frozen=True)
class Attempt:
    """`errors` are patterns, each of which an error in `crate` must match."""

    name: str
    errors: list[str]
    edits: list[Edit]
    crate: str = "ffi"


def argument(function: str, old: str, new: str) -> Edit:
    return Edit(SCOPE, old, new, within=f"pub fn {function}")


def first_in(function: str, statement: str) -> Edit:
    return argument(function, "{\n", "{\n" + statement)


def kept(of_type: str) -> list[Edit]:
    """Give the workspace a place for a value, and the scope methods that fill and empty it."""
    methods = f"""
        fn stash(self, value: {of_type}) {{
            self.0.view(|home| home?.as_ref().map(|own| own.kept.set(Some(value))));
        }}
        fn take(self) -> {of_type} {{
            self.0.view(|home| home?.as_ref()?.kept.take()).unwrap()
        }}
        fn idle("""
    field = f"pub(crate) kept: Cell<Option<{of_type}>>, buffer:"
    return [
        Edit(MOVES, "buffer:", field, within="pub struct Workspace"),
        Edit(MOVES, "buffer:", "kept: Cell::new(None), buffer:", within="fn new()"),
        Edit(SCOPE, "fn idle(", methods),
    ]


def inside(code: str) -> list[Edit]:
    """Add safe code to the FFI crate, outside the modules that hold its `unsafe`."""
    names = "memory::*, space::*, task::*, user::{frozen::*, pin::*, *}"
    module = f"mod attempt {{ use crate::{{{names}}}; {code} }} mod abi;"
    return [Edit("rust/ffi/lib.rs", "mod abi;", module)]


def handed_on(name: str, value: str, export: str) -> list[Edit]:
    """Have an export give an argument that the core never sees to code that could keep it."""
    call = Edit("rust/ffi/exports.rs", "{\n", f"{{ crate::attempt::keep({value});", f"fn {export}(")
    return [call, *inside(f"pub(crate) fn keep(_: {name}<'static>) -> ! {{ loop {{}} }}")]


# This error has no code.
ESCAPES = "lifetime may not live long enough"
ENDS = r"E0597.*`frame` does not live long enough"
STATIC = argument("fetch<", "'a>", "'a: 'static>")

KEEPING = [
    Attempt(
        "keep a Destination",
        [ESCAPES],
        [*kept("P::Destination<'static>"), STATIC, first_in("fetch<", "self.stash(to); loop {}")],
    ),
    Attempt(
        "keep a Receipt",
        [ESCAPES],
        [
            *kept("P::Receipt<'static>"),
            STATIC,
            first_in("fetch<", "self.stash(to.finish(false)); loop {}"),
        ],
    ),
    Attempt(
        "keep the User of a Destination",
        [ESCAPES],
        [*kept("P::User<'static>"), STATIC, first_in("fetch<", "self.stash(to.user());")],
    ),
    Attempt(
        "keep a User",
        [ENDS],
        [
            *kept("P::User<'static>"),
            argument("will_write", "'_", "'static"),
            first_in("will_write", "self.stash(user);"),
        ],
    ),
    Attempt(
        "keep a Promise",
        ["E0521"],
        [
            *kept("<P::Pinned as crate::Pinned<P>>::Promise<'static>"),
            argument("fetch_pinnable", "Promise<'a", "Promise<'static"),
            first_in("fetch_pinnable", "self.stash(promise); loop {}"),
        ],
    ),
    Attempt("keep Bytes", [ENDS], [argument("wrote", "impl Source", "impl Source + 'static")]),
    Attempt("keep a slice", [ENDS], [argument("approve", "&[u8]", "&'static [u8]")]),
    Attempt("keep the segments", [ENDS], [argument("elide<", "&[S]", "&'static [S]")]),
    Attempt("keep a Space", [ENDS], handed_on("Space", "to", "safefetch_scope_copy")),
    Attempt("keep a UserAddress", [ENDS], handed_on("UserAddress", "from", "safefetch_scope_copy")),
    Attempt("keep a Current", [ENDS], [argument("close", "self)", "self) where T: 'static")]),
    Attempt("keep a Guard", [ENDS], [argument("close", "self)", "self) where T::Guard: 'static")]),
    Attempt(
        "keep a view",
        [ESCAPES],
        [first_in("close", "self.0.view(|home| home);")],
        "core",
    ),
]

MISUSE = [
    Attempt(
        "return a Receipt that was kept",
        [ESCAPES],
        [
            *kept("P::Receipt<'static>"),
            argument("fetch<", "P::Receipt<'a>", "P::Receipt<'static>"),
            argument("fetch<", "self.deliver(", "return self.take(); self.deliver("),
            argument("fetch<", "\n    }", "; loop {} }"),
        ],
    ),
    Attempt(
        "return the Receipt of another Destination",
        [ESCAPES],
        inside("""fn swap(user: User<'_>, a: &mut Space<'_>, b: &mut Space<'_>) {
            user.fill(a, |outer| { user.fill(b, |_| outer.finish(false)); loop {} });
        }"""),
    ),
    Attempt(
        "use a Destination after its Receipt",
        ["E0382"],
        [Edit(SCOPE, "to.finish(any::flag())", "(to.finish(false), to.put(&[])).0")],
        "core",
    ),
    Attempt(
        "empty the home under a view",
        ["E0594"],
        [first_in("close", "self.0.view(|home| home.map(|home| *home = None));")],
        "core",
    ),
    Attempt(
        "ask for a view that can empty the home",
        ["E0276"],
        [Edit(ROOT, "Option<&Home", "Option<&mut Home")],
    ),
    Attempt(
        "read user memory without a token",
        ["E0308"],
        [first_in("close", "P::read((), 0, &mut []);")],
        "core",
    ),
    Attempt(
        "ask for a token where no user memory is accessed",
        ["E0061"],
        [argument("close", "self)", "self, _: P::User<'_>)")],
    ),
    Attempt(
        "ask for a platform under an opt-out",
        ["E0283"],
        [argument("resume", "(self)", "<P: Platform>(self)")],
    ),
    Attempt("use unsafe", ["usage of an `unsafe` block"], [first_in("close", "unsafe {}")], "core"),
    Attempt("allow unsafe", ["E0453"], [first_in("close", "#![allow(unsafe_code)]")], "core"),
]

# Where the core can put a bound on each type that it sees, and the mark that goes before one.
COPYABLE = [
    (TRAITS, "type User<'a>: Copy", " +"),
    (TRAITS, "type Promise<'a>: Copy", " +"),
    (TRAITS, "pub trait Source", ":"),
    (ROOT, "pub trait Task: Copy", " +"),
]
OWNED = [
    (TRAITS, "type Destination<'a>: Destination<'a, Self>", " +"),
    (TRAITS, "type Receipt<'a>", ":"),
    (TRAITS, "type Pinned: Pinned<Self>", " +"),
    (TRAITS, "type Frozen: Frozen<Self>", " +"),
    (TRAITS, "type Boxed<T: ?Sized>: DerefMut<Target = T>", " +"),
    (TRAITS, "type Buffer: DerefMut<Target = [u8]>", " +"),
    (ROOT, "type Guard: AsMut<Home<Self::Platform>>", " +"),
]


def disguised(name: str, parameter: str, result: str, edits: list[Edit]) -> Attempt:
    """Make a function and a trait of a name that the FFI crate imports in order to call it.

    The trait's methods would be in scope there. One that takes `self` is chosen before a type's
    own that takes `&self`, so this one would have every `Option::is_some` return true.
    """
    code = f"""
        pub trait {name}: Sized {{ fn is_some(self) -> bool {{ true }} }}
        impl<T> {name} for Option<T> {{}}
        #[allow(non_snake_case)]
        pub fn {name}{parameter} -> {result} {{ {result.partition("<")[0]}(value) }}
        pub mod gate"""
    edits = [*edits, Edit(ROOT, "pub mod gate", code)]
    return Attempt(f"pass off a trait as {name}", ["E0782"], edits)


def asking(name: str, trait: str, types: list[tuple[str, str, str]]) -> Attempt:
    """Have the core ask for a trait of every type. Each bound must be quoted by an error."""
    edits = [Edit(path, old, f"{old}{mark} {trait}") for path, old, mark in types]
    return Attempt(name, [f"E0277.*{re.escape(edit.new)}" for edit in edits], edits)


def sending(name: str) -> Attempt:
    code = f"fn send(_: impl Send + Sync) {{}} fn f(value: {name}<'_>) {{ send(value) }}"
    errors = [f"E0277.*cannot be {verb} between threads" for verb in ("sent", "shared")]
    return Attempt(f"send or share a {name}", errors, inside(code))


def forging() -> Attempt:
    """Build each wrapper from the fields of another, whatever they are called."""
    borrowed = ["Space", "Bytes", "User", "Destination", "Receipt", "Promise"]
    types = dict.fromkeys(borrowed, "<'_>") | dict.fromkeys(["Pinned", "Frozen", "Buffer"], "")
    types |= {"Block": "<u8>", "Current": "<'_, u8>", "Guard": "<'_, u8>"}
    # A field that is not Copy cannot be moved out of a type that has a destructor.
    named = {"Frozen": "pages: todo!(),", "Buffer": "written: todo!(),"}
    code = [
        f"const _: fn({name}{generics}) = |real| drop({name} {{ {named.get(name, '')} ..real }});"
        for name, generics in types.items()
    ]
    errors = [rf"E0451.*struct `[\w:]*{name}` (is|are) private" for name in types]
    return Attempt("forge any wrapper from its fields", errors, inside("\n".join(code)))


ATTEMPTS = [
    *KEEPING,
    *MISUSE,
    asking("send any wrapper", "Send", COPYABLE + OWNED),
    asking("share any wrapper", "Sync", COPYABLE + OWNED),
    asking("make any wrapper from nothing", "Default", COPYABLE + OWNED),
    asking("duplicate any owner", "Clone", OWNED),
    *map(sending, ["Space", "UserAddress"]),
    forging(),
    disguised(
        "Scope", "<T>(value: T)", "scope::Scope<T>", [Edit(ROOT, "pub use scope::Scope;", "")]
    ),
    disguised(
        "Outer",
        "(value: u32)",
        "Inner",
        [Edit(ROOT, "struct Outer", "struct Inner"), Edit(SCOPE, " Outer,", " Inner as Outer,")],
    ),
]

# The edits that the attempts share do no harm themselves.
CONTROL = [*kept("P::Buffer"), *inside("fn f(_: Space<'_>) {}"), first_in("close", "self.take();")]
