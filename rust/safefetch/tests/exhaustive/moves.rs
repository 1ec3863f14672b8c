// SPDX-License-Identifier: GPL-2.0

//! Three pieces in each arrangement are recorded and absorbed, and every byte is read back.

use crate::{
    cover,
    defrag::{self, Join},
    index::{
        extent::{Extent, Found, Store},
        RangeIndex,
    },
    permutations,
    prelude::*,
    region::{place::Place, Region},
};
use std::mem::replace;

const BUFFER: usize = 128;
const CLASSES: [Class; 2] = [Class::Control, Class::Bulk];

#[derive(Clone, Copy, PartialEq)]
enum Home {
    Head,
    Buffer(Class),
    Nowhere,
}

#[derive(Clone, Copy)]
struct Piece {
    span: Span,
    tag: u32,
    home: Home,
}

struct Case {
    region: Region<Heap>,
    index: RangeIndex<Heap>,
    marks: PerClass<Place>,
    recorded: Vec<Piece>,
}

fn byte_at(addr: u64) -> u8 {
    !addr as u8
}

impl Case {
    /// Fills each home so far that it will have `room` bytes left after the `pieces`.
    fn new(pieces: &[Piece], room: usize) -> Self {
        let mut case = Self {
            region: Region::EMPTY,
            index: RangeIndex::EMPTY,
            marks: PerClass([1, 2, 3].map(Place::start_of)),
            recorded: Vec::new(),
        };
        case.index.set_threshold(LIST_CAPACITY);
        let spare = |home| {
            let own = pieces.iter().filter(|piece| piece.home == home);
            room + own.map(|piece| piece.span.len()).sum::<usize>()
        };
        case.take(Home::Head, HEAD_SIZE - spare(Home::Head));
        for class in CLASSES {
            assert!(case
                .region
                .grow(&mut budget(BUFFER as u32), class, 0)
                .is_ok());
            case.take(Home::Buffer(class), BUFFER - spare(Home::Buffer(class)));
        }
        case
    }

    /// Commits the next `len` bytes of `home`.
    fn take(&mut self, home: Home, len: usize) -> Option<Place> {
        let (class, place) = match home {
            Home::Nowhere => return None,
            Home::Head => (Class::Iter, self.region.head_next()),
            Home::Buffer(class) => {
                // `reserve` would send a small piece to the head.
                let next = self.marks.of(class);
                (class, replace(next, next.plus(len)))
            }
        };
        self.region.commit(class, place, len);
        Some(place)
    }

    fn record(&mut self, piece: Piece, join: Join) {
        let Piece { span, tag, home } = piece;
        let place = self.take(home, span.len());
        let slot = self.index.seek(span.start).ok().unwrap();
        let recorded = match place {
            Some(place) => {
                let space = self.region.space(place, span.len()).unwrap();
                (span.start..)
                    .zip(space)
                    .for_each(|(addr, byte)| *byte = byte_at(addr));
                let extent = defrag::piece(&slot, place, span.len(), tag);
                defrag::record(slot, extent, join)
            }
            None => slot.insert(Extent::new(span.start, span.len(), Store::Lost, tag)),
        };
        assert!(recorded.is_ok(), "a piece was refused");
        self.recorded.push(piece);
        self.assert_exact();
    }

    /// Absorbs the extent at `addr`, and returns whether that moved it.
    fn absorb(&mut self, addr: u64, class: Class) -> bool {
        let count = self.index.list().extents().len();
        let slot = self.index.seek(addr).ok().unwrap();
        assert!(
            defrag::absorb(slot, &mut self.region, class).is_ok(),
            "a move was refused"
        );
        let moved = self.index.list().extents().len() != count;
        self.assert_exact();
        moved
    }

    /// Every piece has its own bytes and its own tag, and there are no others.
    fn assert_exact(&self) {
        let mut total = 0;
        let sound = self.index.check(&mut |extent| {
            total += extent.len();
            extent.store() == Store::Lost || self.region.holds(extent.place(), extent.len())
        });
        assert!(sound, "the extents overlap, or are not committed");
        for &Piece { span, tag, home } in &self.recorded {
            let Ok(Found::Extent(extent)) = self.index.meet(span) else {
                panic!("a piece has gone");
            };
            assert!(
                extent.span().covers(span) && extent.tag() == tag,
                "a piece has changed"
            );
            let bytes = self
                .region
                .bytes(extent.tail::<Heap>(span.start).0, span.len());
            let is_right = |bytes: &[u8]| {
                bytes
                    .iter()
                    .copied()
                    .eq((span.start..span.end).map(byte_at))
            };
            assert!(
                bytes.map_or(home == Home::Nowhere, is_right),
                "a byte has changed"
            );
            total -= span.len();
        }
        assert_eq!(total, 0, "there are bytes of no piece");
    }
}

/// Returns the arrangements of three pieces, which adjoin and have one tag but for one difference.
fn arrangements() -> Vec<[Piece; 3]> {
    let [control, bulk] = CLASSES.map(Home::Buffer);
    let homes = [Home::Head, control, bulk, Home::Nowhere];
    let mut all = Vec::new();
    for lens in [1, 2, ABSORB_MAX, ABSORB_MAX + 1].map(|middle| [3, middle, 2]) {
        for (choice, difference) in (0..64).flat_map(|choice| (0..6).map(move |n| (choice, n))) {
            let mut end = 0;
            all.push([0, 1, 2].map(|number| {
                let span = Span::at(end + u64::from(difference == number), lens[number]);
                end = span.end;
                Piece {
                    span,
                    tag: u32::from(difference == 3 + number),
                    home: homes[(choice >> (2 * number)) & 3],
                }
            }));
        }
    }
    all
}

#[test]
fn no_byte_changes() {
    let mut moved = Vec::new();
    for pieces in arrangements() {
        let len = pieces[1].span.len();
        for (order, room) in permutations(3)
            .flat_map(|order| [len - 1, len, len + 2].map(|room| (order.clone(), room)))
        {
            for join in [Join::Neither, Join::Previous, Join::Either] {
                let mut case = Case::new(&pieces, room);
                order
                    .iter()
                    .for_each(|&number| case.record(pieces[number], join));
                for piece in pieces.iter().filter(|piece| piece.home != Home::Nowhere) {
                    for class in CLASSES {
                        if case.absorb(piece.span.start, class) && piece.span.len() == ABSORB_MAX {
                            moved.push((piece.home, pieces[0].home));
                        }
                    }
                }
            }
        }
    }
    let homes = [Home::Head, Home::Buffer(Class::Bulk)];
    let all = homes
        .iter()
        .all(|&from| homes.iter().all(|&to| moved.contains(&(from, to))));
    cover(all, "the longest move, between each two homes");
}
