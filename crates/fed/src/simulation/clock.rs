//! Virtual time: the jobs under way, and the memory of an asynchronous server.
//!
//! The memory has one slot a client for each kind of exchange. An idle client takes up the current
//! request, once. Its reply goes to its slot whenever it arrives, also during a later exchange.
//!
//! Times do not depend on what the replies hold. So [`Clock::wait`] first settles who takes up a
//! request, those clients then work in parallel, and [`Clock::store`] files their replies.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use byzopt::Real;
use serde::{Deserialize, Serialize};

use crate::request::Request;
use crate::solvers::server_half::Reuse;
use crate::stream::Moment;
use crate::timing::Timing;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Clock<T> {
    pub(super) now: f64,
    /// By client. It stays empty under a synchronous solver.
    jobs: Vec<Option<Job<T>>>,
    /// By kind, then by client.
    slots: Vec<Vec<Slot<T>>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Job<T> {
    kind: usize,
    asked: Moment,
    arrival: f64,
    reply: Vec<T>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Slot<T> {
    /// `None` until the first reply.
    asked: Option<Moment>,
    /// Whether the reply came after the server's last step of this kind.
    is_new: bool,
    reply: Vec<T>,
}

impl<T> Clock<T> {
    pub(super) fn new() -> Self {
        Self { now: 0.0, jobs: Vec::new(), slots: Vec::new() }
    }
}

impl<T: Real> Clock<T> {
    /// Whether a saved clock can belong to a run with this many clients.
    pub(super) fn fits(&self, clients: usize) -> bool {
        let is_time = |time: f64| time.is_finite() && time.is_sign_positive();
        let is_sound = |job: &Job<T>| job.kind < self.slots.len() && is_time(job.arrival);
        is_time(self.now)
            && (self.jobs.is_empty() || self.jobs.len() == clients)
            && self.jobs.iter().flatten().all(is_sound)
            && self.slots.iter().all(|slots| slots.len() == clients)
    }

    /// A synchronous exchange. A busy client first finishes its job.
    pub(super) fn wait_for_all(&mut self, clients: usize, delay: impl Fn(usize) -> f64) {
        let start = self.now;
        for client in 0..clients {
            let free = self.deliver(client).map_or(start, |arrival| arrival.max(start));
            self.now = self.now.max(free + delay(client));
        }
    }

    /// Lets time pass until a quorum of the slots is new and none is too stale. Sets `working` for
    /// the clients that took up this request.
    pub(super) fn wait(
        &mut self,
        reuse: Reuse,
        request: &Request<T>,
        timing: &Timing,
        delay: impl Fn(usize) -> f64,
        working: &mut [bool],
    ) {
        let (clients, kind, moment) = (working.len(), reuse.kind, request.moment);
        let z_starts = request.outline(None).reply.windows()[2].start;
        self.prepare(kind, reuse.cleared.map(|entry| z_starts + entry), clients);
        working.fill(false);
        let is_usable = |slot: &Slot<T>| {
            slot.asked.is_some_and(|asked| is_recent(reuse, asked, moment, timing))
        };
        let count = |slot: &Slot<T>| [slot.is_new, is_usable(slot)].map(usize::from);
        let [mut new, mut usable] =
            self.slots[kind].iter().map(count).fold([0; 2], |[a, b], [c, d]| [a + c, b + d]);

        // Times are never negative, so their bits sort as they do.
        let event = |client: usize, arrival: f64| Reverse((arrival.to_bits(), client));
        let (mut events, mut idle) = (BinaryHeap::new(), Vec::new());
        for (client, job) in self.jobs.iter().enumerate() {
            match job {
                Some(job) => events.push(event(client, job.arrival)),
                None => idle.push(client),
            }
        }
        loop {
            for client in idle.drain(..) {
                if !std::mem::replace(&mut working[client], true) {
                    let arrival = self.now + delay(client);
                    self.jobs[client] = Some(Job { kind, asked: moment, arrival, reply: vec![] });
                    events.push(event(client, arrival));
                }
            }
            if new < timing.quorum(clients) || usable < clients {
                let Some(Reverse((next, _))) = events.peek() else { break };
                self.now = self.now.max(f64::from_bits(*next));
            }
            while let Some(&Reverse((arrival, client))) = events.peek()
                && f64::from_bits(arrival) <= self.now
            {
                events.pop();
                let before = count(&self.slots[kind][client]);
                self.deliver(client);
                let after = count(&self.slots[kind][client]);
                (new, usable) = (new + after[0] - before[0], usable + after[1] - before[1]);
                idle.push(client);
            }
            // Those who have just arrived take up the next request, not this one.
            if new >= timing.quorum(clients) && usable == clients {
                break;
            }
        }
    }

    /// Files the `messages` of the `working` clients, and replaces all messages by the slots.
    pub(super) fn store(&mut self, kind: usize, working: &[bool], messages: &mut [Vec<T>]) {
        let clients = self.slots[kind].iter_mut().zip(&mut self.jobs).zip(working).zip(messages);
        for (((slot, job), &worked), message) in clients {
            if worked {
                std::mem::swap(job.as_mut().map_or(&mut slot.reply, |job| &mut job.reply), message);
            }
            message.clone_from(&slot.reply);
            slot.is_new = false;
        }
    }

    /// Makes room for this kind, and zeroes the `cleared` column in all of its replies so far.
    fn prepare(&mut self, kind: usize, cleared: Option<usize>, clients: usize) {
        self.jobs.resize_with(clients, || None);
        let empty = || Slot { asked: None, is_new: false, reply: Vec::new() };
        while self.slots.len() <= kind {
            self.slots.push((0..clients).map(|_| empty()).collect());
        }
        let Some(column) = cleared else { return };
        let sent = self.jobs.iter_mut().flatten().filter(|job| job.kind == kind);
        let kept = self.slots[kind].iter_mut().map(|slot| &mut slot.reply);
        let replies = sent.map(|job| &mut job.reply).chain(kept);
        replies.filter_map(|reply| reply.get_mut(column)).for_each(|value| *value = T::zero());
    }

    /// Moves the client's job, if it has one, to its slot, and returns the time of arrival.
    fn deliver(&mut self, client: usize) -> Option<f64> {
        let Job { kind, asked, arrival, reply } = self.jobs.get_mut(client)?.take()?;
        self.slots[kind][client] = Slot { asked: Some(asked), is_new: true, reply };
        Some(arrival)
    }
}

/// Whether a reply that was `asked` for then is within the bounds on staleness `now`.
fn is_recent(reuse: Reuse, asked: Moment, now: Moment, timing: &Timing) -> bool {
    let rounds = now.round.saturating_sub(asked.round);
    let steps = |inner: u16| {
        let since_its_round = rounds.saturating_mul(inner.into());
        since_its_round.saturating_add(now.exchange.into()).saturating_sub(asked.exchange.into())
    };
    rounds <= timing.outer_staleness
        && reuse.inner_steps.is_none_or(|inner| steps(inner) <= timing.inner_staleness)
}
