//! Turns signals into a request to stop, which is passed on to each engine once.
//!
//! A second signal would make an engine exit without saving its state, so Terrane never sends one.

use std::{
    cell::Cell,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
};

use anyhow::Result;
use signal_hook::consts::{SIGINT, SIGTERM};

use super::exit::Interrupted;

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

thread_local! {
    static IS_IGNORED: Cell<bool> = const { Cell::new(false) };
}

/// From now on, signals no longer end this process.
pub fn catch_signals() -> Result<()> {
    #[cfg(unix)]
    let signals = [SIGINT, SIGTERM, signal_hook::consts::SIGHUP];
    #[cfg(not(unix))]
    let signals = [SIGINT, SIGTERM];
    for signal in signals {
        signal_hook::flag::register(signal, REQUESTED.clone())?;
    }
    Ok(())
}

pub fn is_requested() -> bool {
    REQUESTED.load(Ordering::SeqCst) && !IS_IGNORED.get()
}

/// Runs `work` to its end, even if a signal has arrived. It is for short work that leaves a state in order.
pub fn ignoring<T>(work: impl FnOnce() -> T) -> T {
    IS_IGNORED.set(true);
    let result = work();
    IS_IGNORED.set(false);
    result
}

/// Fails if a signal has arrived.
pub fn check() -> Result<()> {
    if is_requested() { Err(Interrupted.into()) } else { Ok(()) }
}
