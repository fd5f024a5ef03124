//! Exit codes, and the errors that have one of their own.

use std::{error::Error, fmt, process::ExitStatus};

/// How a command ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success,
    Failure,
    Usage,
    Changes,
    Refused,
    Waiting,
    Interrupted,
    /// The exit code of the program that `exec` or `synth` ran.
    Child(u8),
}

/// A safety check stopped the work before it changed anything.
#[derive(Debug)]
pub struct Refusal(pub String);

/// The command line is wrong in a way that clap cannot see.
#[derive(Debug)]
pub struct Usage(pub &'static str);

/// A signal stopped the work.
#[derive(Debug)]
pub struct Interrupted;

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failure => 1,
            Self::Usage => 2,
            Self::Changes => 3,
            Self::Refused => 4,
            Self::Waiting => 5,
            Self::Interrupted => 130,
            Self::Child(code) => code,
        }
    }

    /// Passes on the exit code of another program.
    pub fn of_child(status: ExitStatus) -> Self {
        status.code().and_then(|code| code.try_into().ok()).map_or(Self::Failure, Self::Child)
    }

    pub fn of_error(error: &anyhow::Error) -> Self {
        if error.is::<Interrupted>() {
            Self::Interrupted
        } else if error.is::<Refusal>() {
            Self::Refused
        } else if error.is::<Usage>() {
            Self::Usage
        } else {
            Self::Failure
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0)
    }
}

impl fmt::Display for Interrupted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted")
    }
}

impl Error for Refusal {}
impl Error for Usage {}
impl Error for Interrupted {}

/// Returns a [`Refusal`] with a formatted reason.
macro_rules! refuse {
    ($($reason:tt)*) => {
        return Err($crate::support::exit::Refusal(format!($($reason)*)).into())
    };
}
pub(crate) use refuse;
