// SPDX-License-Identifier: GPL-2.0

//! The region gives no byte away twice.
//!
//! A byte is *taken* unless it lies at or after a mark in its buffer. Each step makes its piece of
//! bytes that were not taken, leaves them taken, and leaves the others as they were.

use super::*;
use crate::platform::{budget_with, Buffer, Model, CLASSES};
use prover::{any, assume, check, cover, Any};

impl Any for Next {
    fn any() -> Self {
        match any::<u8>() {
            0 => Self::New,
            1 => Self::Denied(Error::Memory),
            _ => Self::At(Place(any()), any()),
        }
    }
}

impl Region<Model> {
    /// Returns a region with any valid marks in `count` buffers, which are not in its table yet.
    fn any(count: usize) -> Self {
        let mut region = Self::EMPTY;
        (region.used, region.next) = (any(), PerClass([any(), any(), any()]));
        assume(region.is_valid(count));
        region
    }

    /// Returns whether `holds` of each class's mark, and the room after it.
    fn all_marks(&self, mut holds: impl FnMut(Place, usize) -> bool) -> bool {
        let mut one = |next| match next {
            Next::At(place, room) => holds(place, room as usize),
            _ => true,
        };
        let [control, bulk, iter] = self.next.0;
        one(control) & one(bulk) & one(iter)
    }

    /// Each mark is in one of the `count` buffers, and no two are in the same.
    fn is_valid(&self, count: usize) -> bool {
        let [mut one, mut other] = [HEAD; 2];
        let valid = self.all_marks(|place, room| {
            let buffer = place.buffer();
            let alone = (buffer != one) & (buffer != other);
            (one, other) = (buffer, one);
            alone & (1..=count).contains(&buffer) & (place.offset() + room <= MAX_BUFFER)
        });
        valid & (self.used as usize <= HEAD_SIZE)
    }

    fn has_taken(&self, byte: Place) -> bool {
        let before =
            |mark: Place| (mark.buffer() != byte.buffer()) | (byte.offset() < mark.offset());
        before(self.head_next()) & self.all_marks(|mark, _| before(mark))
    }

    /// Returns where the room of `class` ends, which is the end of its buffer.
    fn end(&mut self, class: Class) -> Option<(usize, usize)> {
        match *self.next.of(class) {
            Next::At(place, room) => Some((place.buffer(), place.offset() + room as usize)),
            _ => None,
        }
    }

    fn ends(&mut self) -> [Option<(usize, usize)>; 3] {
        CLASSES.map(|class| self.end(class))
    }
}

fn within(byte: Place, place: Place, len: usize) -> bool {
    (byte.buffer() == place.buffer()) & (byte.offset().wrapping_sub(place.offset()) < len)
}

#[no_mangle]
extern "C" fn region_take() {
    let (count, byte) = (any::<u32>() as usize, Place(any()));
    let (mut region, class, len) = (Region::any(count), any(), any::<usize>());
    let (was_taken, ends) = (region.has_taken(byte), region.ends());

    let place = match (any::<u8>(), region.reserve(class, any())) {
        (0, Next::At(place, room)) => {
            assume(len <= room as usize);
            region.commit(class, place, len);
            cover!(place.buffer() > 1000 && len == MAX_BUFFER, "a whole buffer");
            place
        }
        (1, _) => {
            let place = Place(any());
            assume(region.is_next(class, place, len));
            region.commit(class, place, len);
            cover!(place.buffer() != HEAD && len != 0, "a piece that is moved");
            place
        }
        _ => {
            let place = region.head_next();
            assume(len <= HEAD_SIZE && region.claim(place, len).is_some());
            cover!(len != 0, "a piece of the head path");
            place
        }
    };

    let in_piece = within(byte, place, len);
    check!(!(was_taken && in_piece));
    check!(region.has_taken(byte) == (was_taken || in_piece));
    check!(region.is_valid(count) && region.ends() == ends);
}

fn grow(count: usize, class: Class) {
    let (mut region, byte) = (Region::any(count), Place(any()));
    for _ in 0..count {
        check!(region.buffers.push(Buffer(any())).is_ok());
    }
    let mut budget = budget_with(Param::DataBuffer, any());
    budget.copies = any();
    let (was_taken, ends) = (region.has_taken(byte), region.ends());

    let (added, size) = match any::<u8>() {
        0 if region.grow(&mut budget, class, any()).is_ok() => match *region.next.of(class) {
            Next::At(place, room) => (Some(place), room as usize),
            _ => return check!(false),
        },
        // A window is one piece that is a whole buffer.
        1 => {
            let window = region.add(&mut budget, class, Purpose::Bookkeeping, PAGE_SIZE);
            check!(region.ends() == ends);
            (window.ok(), PAGE_SIZE)
        }
        2 => {
            region.deny(class, Error::Memory);
            (None, 0)
        }
        _ => (None, 0),
    };

    check!(region.has_taken(byte) || !was_taken || byte.buffer() > count);
    check!(region.is_valid(count + usize::from(added.is_some())));
    for (own, old) in CLASSES.into_iter().zip(ends) {
        let end = region.end(own);
        check!(end == old || own == class && (end.is_none() || added.is_some()));
    }
    if let Some(place) = added {
        check!(place == Place::start_of(count + 1));
        check!(region.buffers.get(count).unwrap().0 == size && size >= WORD);
        cover!(size == MAX_BUFFER, "the largest buffer");
    }
}

#[no_mangle]
extern "C" fn region_grow() {
    crate::for_any(2, |class| grow(2, CLASSES[class]));
}

#[no_mangle]
extern "C" fn region_release() {
    let (count, byte) = (any::<u32>() as usize, Place(any()));
    let (mut region, mut place, len) = (Region::any(count), Place(any()), any::<u32>() as usize);
    let (was_taken, ends) = (region.has_taken(byte), region.ends());

    match any::<u8>() {
        0 => {
            assume(place.offset() + len <= MAX_BUFFER);
            region.give_back(place, len);
            let freed = was_taken && !region.has_taken(byte);
            cover!(freed && place.buffer() == HEAD, "a return to the head");
            cover!(freed && place.buffer() != HEAD, "a return to a buffer");
        }
        1 => {
            let used = region.used as usize;
            assume(len <= 4 && region.trim_head(len).is_some());
            place = Place((used - len) as u64);
            cover!(was_taken && !region.has_taken(byte), "a trim");
        }
        _ => {
            region.wipe_head();
            region.free_buffers();
            return check!(region.is_valid(0) && region.used == 0);
        }
    }

    check!(region.has_taken(byte) == was_taken || within(byte, place, len));
    check!(region.is_valid(count) && region.ends() == ends);
}
