//! The text of a JSON file, whatever it was saved in.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use serde::Deserialize;

use crate::error::excerpt;
use crate::{Error, Result, container};

/// serde copies a string to unescape it, and again at several times its size to report it.
const MAX_STRING_BYTES: usize = 1 << 20;

/// UTF-8 is borrowed, and checked only where it is read.
pub(crate) struct Text<'a> {
    bytes: Cow<'a, [u8]>,
    /// The kind of file that is wanted, for errors.
    expected: &'static str,
}

impl<'a> Text<'a> {
    /// From UTF-8, or whatever a byte order mark announces.
    pub(crate) fn new(file: &'a [u8], expected: &'static str) -> Result<Self> {
        if let Some(kind) = container::kind_of(file) {
            return Err(Error::wrong_file(expected, kind));
        }
        let (encoding, mark_len) = Encoding::for_bom(file).unwrap_or((UTF_8, 0));
        let bytes = if encoding == UTF_8 {
            Cow::Borrowed(&file[mark_len..])
        } else {
            let text =
                encoding.decode_without_bom_handling_and_without_replacement(&file[mark_len..]);
            let damaged =
                || Error::wrong_file(expected, format_args!("not valid {}", encoding.name()));
            Cow::Owned(text.ok_or_else(damaged)?.into_owned().into_bytes())
        };
        if longest_string(&bytes) > MAX_STRING_BYTES {
            return Err(Error::wrong_file(expected, "text with a string of more than 1 MiB"));
        }
        Ok(Self { bytes, expected })
    }

    pub(crate) fn parse<'t, T: Deserialize<'t>>(&'t self) -> Result<T> {
        // rapidsnark writes out its whole buffer, which is padded with NUL bytes.
        let last = self.bytes.iter().rposition(|&byte| byte != 0 && !byte.is_ascii_whitespace());
        serde_json::from_slice(&self.bytes[..last.map_or(0, |last| last + 1)]).map_err(|error| {
            let kind = if error.is_data() { "other JSON" } else { "not valid JSON" };
            Error::wrong_file(
                self.expected,
                format_args!("{kind}: {}", excerpt(&error.to_string())),
            )
        })
    }

    /// As [`Self::parse`], for a struct, which serde would also fill from an array.
    pub(crate) fn parse_object<'t, T: Deserialize<'t>>(&'t self) -> Result<T> {
        if self.bytes.trim_ascii_start().starts_with(b"[") {
            return Err(Error::wrong_file(self.expected, "an array, as public signals are"));
        }
        self.parse()
    }
}

fn longest_string(json: &[u8]) -> usize {
    let (mut longest, mut start, mut bytes) = (0, None, json.iter().enumerate());
    while let Some((index, byte)) = bytes.next() {
        match (byte, start) {
            (b'"', None) => start = Some(index + 1),
            (b'"', Some(first)) => (longest, start) = (longest.max(index - first), None),
            (b'\\', Some(_)) => _ = bytes.next(),
            _ => {}
        }
    }
    longest.max(start.map_or(0, |first| json.len() - first))
}
