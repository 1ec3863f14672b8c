// SPDX-License-Identifier: GPL-2.0

//! Every short sequence of the events that change a scope's phase.

use crate::common::{
    copy,
    intruder::Intruder,
    machine::machine,
    model::{unnoticed, Model},
    rng::OnFailure,
    task::gates,
    uaccess::{Store, Via},
    word, BASE, PAGE,
};
use safefetch::{Counter, Param, HEAD_SIZE};
use std::collections::BTreeSet;

#[derive(Clone, Copy, Debug)]
enum Event {
    Open,
    /// Opens a call that a supervisor and a tracer read first.
    OpenWatched,
    Fetch(Via),
    /// A fetch that does not fit in the head.
    Spill,
    Write,
    Request,
    Suspend,
    /// Ends the innermost request or suspension.
    End,
    Toggle(Param),
    /// Makes allocations fail, or succeed again.
    Starve,
    Close,
    Exit,
}

const EVENTS: [Event; 16] = [
    Event::Open,
    Event::OpenWatched,
    Event::Fetch(Via::Word),
    Event::Fetch(Via::Once),
    Event::Fetch(Via::Fresh),
    Event::Spill,
    Event::Write,
    Event::Request,
    Event::Suspend,
    Event::End,
    Event::Toggle(Param::Enabled),
    Event::Toggle(Param::AnyExempt),
    Event::Toggle(Param::CopyBudget),
    Event::Starve,
    Event::Close,
    Event::Exit,
];

impl Event {
    /// Returns whether the kernel can do this next.
    fn can_follow(self, model: &Model) -> bool {
        let nested = !model.frames.is_empty();
        match self {
            Self::Open | Self::OpenWatched => !nested && !model.in_call,
            Self::Close => !nested && model.in_call,
            Self::Exit => !nested,
            Self::End => nested,
            _ => true,
        }
    }

    fn happen(self, model: &mut Model) {
        match self {
            Self::Open => model.open(),
            Self::OpenWatched => {
                model.open();
                drop(model.approve(copy(BASE + 4, 2)));
                model.enter_tracers();
                model.start();
            }
            Self::Fetch(via) => drop(model.fetch(word(BASE, 8).via(via))),
            Self::Spill => {
                model.fetch(copy(BASE + PAGE, HEAD_SIZE - 4));
                model.fetch(copy(BASE - 4, 16));
            }
            Self::Write => drop(model.store(Store::Word, BASE + 2, &[0xa5; 4])),
            Self::Request => model.begin_request(),
            Self::Suspend => model.suspend(),
            Self::End => model.end(),
            Self::Toggle(param) => machine(|m| {
                let set = m.params.is_set(param);
                m.params.set(param, if set { 0 } else { 1 << 20 });
            }),
            Self::Starve => machine(|m| m.ledger.failure_rate ^= 100),
            Self::Close => model.close(),
            Self::Exit => model.exit(),
        }
    }
}

/// The phases and counters that the sequences have brought about.
#[derive(Default)]
struct Seen {
    phases: BTreeSet<String>,
    counters: BTreeSet<Counter>,
}

/// Checks `sequence`, and each way to go on for up to `depth` more events.
fn explore(sequence: &mut Vec<Event>, depth: usize, intruded: bool, seen: &mut Seen) {
    let next = {
        let _note = OnFailure(|| format!("In {sequence:?}"));
        let mut model = Model::new(&[]);
        machine(|m| {
            m.exempt = true;
            m.intruder = intruded.then_some(Intruder {
                addr: BASE,
                takes: 0..usize::MAX,
                chances: 0,
            });
        });
        sequence.iter().for_each(|event| event.happen(&mut model));
        let next = EVENTS.map(|event| event.can_follow(&model).then_some(event));
        seen.phases
            .insert(format!("{:?}", unnoticed(gates).phase()));

        model.fetch(word(BASE, 8));
        while !model.frames.is_empty() {
            model.end();
            model.fetch(word(BASE, 8));
        }
        model.exit();
        seen.counters.append(&mut model.seen);
        next
    };
    for event in next.into_iter().flatten().filter(|_| depth != 0) {
        sequence.push(event);
        explore(sequence, depth - 1, intruded, seen);
        sequence.pop();
    }
}

fn explore_after(start: &[Event], depth: usize, intruded: bool) {
    let mut seen = Seen::default();
    explore(&mut start.to_vec(), depth, intruded, &mut seen);
    let phases = ["Empty", "Exempt", "General", "Head", "Refused", "Spilled"];
    assert_eq!(seen.phases, phases.map(String::from).into());
    assert!(seen.counters.contains(&Counter::Wrote));
}

/// A task that has kept its workspace from an earlier call, as most have.
const WARM: [Event; 2] = [Event::Fetch(Via::Word), Event::Close];

#[test]
fn four_events_from_a_first_call() {
    explore_after(&[], 4, false);
}

#[test]
fn four_events_from_between_calls() {
    explore_after(&WARM, 4, false);
}

#[test]
fn three_events_with_an_intruder_at_every_step() {
    explore_after(&[], 3, true);
    explore_after(&[&WARM[..], &[Event::Open]].concat(), 3, true);
    explore_after(&[Event::Close, Event::OpenWatched], 3, true);
}
