//! Decodes the text of a JSON file, in whichever encoding it was saved.

use std::borrow::Cow;
use std::io;

use encoding_rs::{DecoderResult, Encoding, UTF_8};
use serde::Deserialize;

use crate::error::excerpt;
use crate::{Error, Result, container};

/// Strings are limited because serde copies one to unescape it, and again at several times its size
/// to quote it in an error.
const MAX_STRING_BYTES: usize = 1 << 20;

/// A JSON file as UTF-8. A file that is UTF-8 already is borrowed, and validated only where
/// it is parsed.
pub struct Text<'a> {
    bytes: Cow<'a, [u8]>,
    /// The kind of file that is wanted, for errors.
    expected: &'static str,
}

impl<'a> Text<'a> {
    /// Decodes the encoding that a byte order mark announces, or else UTF-8. Errors call the file
    /// `expected`, such as "a proof".
    ///
    /// # Errors
    ///
    /// [`Error::WrongFile`] for a binary file of snarkjs, invalid UTF-16, or a string of more than
    /// 1 MiB, and [`Error::Io`] if the decoded text does not fit in memory.
    pub fn new(file: &'a [u8], expected: &'static str) -> Result<Self> {
        if let Some(kind) = container::kind_of(file) {
            return Err(Error::wrong_file(expected, kind));
        }
        let (encoding, mark_len) = Encoding::for_bom(file).unwrap_or((UTF_8, 0));
        let bytes = match &file[mark_len..] {
            bytes if encoding == UTF_8 => Cow::Borrowed(bytes),
            bytes => Cow::Owned(decode(encoding, bytes, expected)?.into_bytes()),
        };
        if has_long_string(&bytes) {
            return Err(Error::wrong_file(expected, "text with a string of more than 1 MiB"));
        }
        Ok(Self { bytes, expected })
    }

    /// Parses the whole text.
    ///
    /// # Errors
    ///
    /// [`Error::WrongFile`] if the text is not JSON, or is not a `T`. The message quotes the file
    /// only in the second case.
    pub fn parse<'t, T: Deserialize<'t>>(&'t self) -> Result<T> {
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

    /// Parses a struct. An array is refused first, because serde would fill a struct from one too.
    pub(crate) fn parse_object<'t, T: Deserialize<'t>>(&'t self) -> Result<T> {
        if self.bytes.trim_ascii_start().starts_with(b"[") {
            return Err(Error::wrong_file(self.expected, "an array, as public signals are"));
        }
        self.parse()
    }
}

/// Converts a file to UTF-8. The memory is reserved here, because `encoding_rs` aborts the process
/// if its own allocation fails.
fn decode(encoding: &'static Encoding, bytes: &[u8], expected: &str) -> Result<String> {
    let (mut decoder, mut text) = (encoding.new_decoder_without_bom_handling(), String::new());
    let room = decoder.max_utf8_buffer_length_without_replacement(bytes.len());
    text.try_reserve_exact(room.unwrap_or(usize::MAX)).map_err(io::Error::from)?;
    match decoder.decode_to_string_without_replacement(bytes, &mut text, true).0 {
        DecoderResult::InputEmpty => Ok(text),
        _ => Err(Error::wrong_file(expected, format_args!("not valid {}", encoding.name()))),
    }
}

/// Returns whether a string, closed or not, has more than [`MAX_STRING_BYTES`].
fn has_long_string(json: &[u8]) -> bool {
    let (mut start, mut index) = (None, 0);
    while index < json.len() {
        match (json[index], start) {
            (_, Some(first)) if index - first > MAX_STRING_BYTES => return true,
            (b'"', None) => start = Some(index + 1),
            (b'"', Some(_)) => start = None,
            (b'\\', Some(_)) => index += 1,
            _ => {}
        }
        index += 1;
    }
    start.is_some_and(|first| json.len() - first > MAX_STRING_BYTES)
}
