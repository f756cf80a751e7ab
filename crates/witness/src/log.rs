//! The text that a circuit prints with `log`.

use std::fmt;

const MAX_BYTES: usize = 1 << 16;
const CUT: &str = "\n[the rest of the log is left out]\n";

/// What a circuit has printed with `log`, up to 64 KiB. It may hold secrets, so `Debug` shows only
/// its length.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Log(String);

impl Log {
    /// Returns the text, in which each call of `log` is one line.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn is_full(&self) -> bool {
        self.0.len() > MAX_BYTES
    }

    pub(crate) fn push(&mut self, text: &str) {
        if let Some(room) = MAX_BYTES.checked_sub(self.0.len()) {
            self.0 += &text[..text.floor_char_boundary(room)];
            if text.len() > room {
                self.0 += CUT;
            }
        }
    }
}

impl fmt::Debug for Log {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Log").field("len", &self.0.len()).finish_non_exhaustive()
    }
}
