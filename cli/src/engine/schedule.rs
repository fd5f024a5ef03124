//! Runs work on stacks in dependency order, a bounded number at a time.

use std::{
    collections::{BTreeSet, HashMap},
    panic::{self, AssertUnwindSafe},
    sync::mpsc,
    thread,
};

use terrane_common::StackPath;

use super::outcome::{Outcome, Outcomes, Status};
use crate::{project::Stacks, support::interrupt};

/// Runs `work` on each of `stacks`, starting earlier ones first. A stack waits until `work` has succeeded on the stacks
/// that `first` returns for it. A failure blocks only the stacks that wait for the failed one.
pub fn run(
    stacks: &[&StackPath],
    first: impl Fn(&StackPath) -> Stacks,
    jobs: usize,
    work: impl Fn(&StackPath) -> Outcome + Sync,
) -> Outcomes {
    let index_of: HashMap<&StackPath, usize> = stacks.iter().copied().zip(0..).collect();
    let mut followers = vec![Vec::new(); stacks.len()];
    let mut awaited = vec![0_usize; stacks.len()];
    for (index, stack) in stacks.iter().enumerate() {
        for earlier in first(stack).iter().filter_map(|earlier| index_of.get(earlier)) {
            followers[*earlier].push(index);
            awaited[index] += 1;
        }
    }
    let mut ready: BTreeSet<usize> = (0..stacks.len()).filter(|index| awaited[*index] == 0).collect();
    let mut outcomes: Vec<Option<Outcome>> = vec![None; stacks.len()];

    let (sender, receiver) = mpsc::channel();
    thread::scope(|scope| {
        let mut running = 0;
        loop {
            while running < jobs
                && !interrupt::is_requested()
                && let Some(index) = ready.pop_first()
            {
                let (sender, work) = (sender.clone(), &work);
                running += 1;
                scope.spawn(move || {
                    // A panic must not end the process, because other stacks may be in the middle of an apply.
                    let outcome = panic::catch_unwind(AssertUnwindSafe(|| work(stacks[index])));
                    let outcome = outcome.unwrap_or_else(|_| Outcome::because(Status::Failed, "internal error"));
                    let _ = sender.send((index, outcome));
                });
            }
            if running == 0 {
                break;
            }
            let mut finished = Vec::from_iter(receiver.recv());
            running -= 1;
            while let Some((index, outcome)) = finished.pop() {
                let status = outcome.status;
                outcomes[index] = Some(outcome);
                for &follower in &followers[index] {
                    if status.is_success() {
                        awaited[follower] -= 1;
                        ready.extend((awaited[follower] == 0).then_some(follower));
                    } else if outcomes[follower].is_none() {
                        let held = Outcome::blocked_by(stacks[index], status);
                        outcomes[follower] = Some(held.clone());
                        finished.push((follower, held));
                    }
                }
            }
        }
    });

    let unstarted = || match interrupt::is_requested() {
        true => Outcome::because(Status::Interrupted, "not started"),
        false => Outcome::because(Status::Failed, "it is in a cycle of stacks that wait for each other"),
    };
    stacks.iter().zip(outcomes).map(|(stack, outcome)| ((*stack).clone(), outcome.unwrap_or_else(unstarted))).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    };

    use super::*;

    /// Stack `n` comes after each of its proper divisors, which makes a graph full of diamonds.
    #[test]
    fn order_and_limit_hold_and_a_failure_stops_only_what_follows_it() {
        let path = |number: usize| format!("org/env/{number}").parse::<StackPath>().unwrap();
        let names: Vec<_> = (1..=60).rev().map(path).collect();
        let first = |stack: &StackPath| -> Stacks {
            let number: usize = stack.name().parse().unwrap();
            (1..number).filter(|divisor| number.is_multiple_of(*divisor)).map(path).collect()
        };
        let (done, running, peak) = (Mutex::new(Stacks::new()), AtomicUsize::new(0), AtomicUsize::new(0));
        let outcomes = run(&Vec::from_iter(&names), first, 3, |stack| {
            peak.fetch_max(running.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
            let in_order = first(stack).is_subset(&done.lock().unwrap());
            thread::sleep(std::time::Duration::from_millis(2));
            done.lock().unwrap().insert(stack.clone());
            running.fetch_sub(1, Ordering::SeqCst);
            if stack.name() == "6" || !in_order { Status::Failed.into() } else { Status::Ok.into() }
        });
        for number in 1..=60 {
            let expected = match number {
                6 => Status::Failed,
                _ if number % 6 == 0 => Status::Skipped,
                _ => Status::Ok,
            };
            assert_eq!(outcomes[&path(number)].status, expected, "stack {number}");
        }
        assert!((2..=3).contains(&peak.into_inner()));
    }
}
