//! Reads an `input.json` as a flat list of signals.

mod value;

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use limbwise_circom::JsonText;
use serde::Deserialize;
use serde_json::value::RawValue;

pub(crate) use value::Value;

use crate::{Error, Result};

/// Each level of nesting is parsed once more, so this bounds the time as well as the stack.
const MAX_DEPTH: usize = 16;
/// A bus repeats its name for each field, so these two bound the memory that the names take.
const MAX_NAME_BYTES: usize = 256;
const MAX_SIGNALS: usize = 1 << 20;
const EXPECTED: &str = "a circuit's input";

/// The values of a circuit's input signals, by name. One input serves programs over any prime.
/// `Debug` shows the names and no values.
///
/// # Examples
///
/// ```
/// use limbwise_witness::Input;
///
/// let input = Input::from_json(br#"{"bits": [[1, 0], [true, "0x1"]], "point": {"x": "-5"}}"#)?;
/// assert_eq!(format!("{input:?}"), r#"Input { lengths: {"bits": 4, "point.x": 1} }"#);
/// # Ok::<(), limbwise_witness::Error>(())
/// ```
#[derive(Clone)]
pub struct Input {
    signals: BTreeMap<String, Vec<Value>>,
}

impl Input {
    /// The size of the largest file that [`Self::from_json`] reads.
    pub const MAX_JSON_BYTES: usize = 64 << 20;

    /// Reads a JSON object that maps each input signal to its values.
    ///
    /// # Errors
    ///
    /// [`Error::Json`] if the file is not such an object or is past a limit, and [`Error::Value`] for
    /// a value that is not an integer, or that JavaScript would round.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        if json.len() > Self::MAX_JSON_BYTES {
            return Err(wrong_file("a file of more than 64 MiB"));
        }
        let text = JsonText::new(json, EXPECTED).map_err(json_error)?;
        // Any JSON is a raw value, so serde has no mismatch to report, for which it would quote it.
        let root: &RawValue = text.parse().map_err(json_error)?;
        if !root.get().starts_with('{') {
            return Err(wrong_file("JSON that is not an object"));
        }
        let mut input = Self { signals: BTreeMap::new() };
        input.read_fields(root, "", 1).map(|()| input)
    }

    pub(crate) fn signals(&self) -> impl Iterator<Item = (&str, &[Value])> {
        self.signals.iter().map(|(name, values)| (name.as_str(), values.as_slice()))
    }

    /// Adds a signal for each field of an object. As in JavaScript, the last of equal keys counts.
    fn read_fields(&mut self, object: &RawValue, prefix: &str, depth: usize) -> Result<()> {
        for (key, field) in parse::<BTreeMap<String, &RawValue>>(object, depth)? {
            let (name, mut values) = (format!("{prefix}{key}"), Vec::new());
            if name.len() > MAX_NAME_BYTES {
                return Err(wrong_file("JSON with a name of more than 256 bytes"));
            }
            self.read_values(field, &name, depth, &mut values)?;
            if !values.is_empty() {
                self.signals.insert(name, values);
            }
            if self.signals.len() > MAX_SIGNALS {
                return Err(wrong_file("JSON with more than 2^20 signals"));
            }
        }
        Ok(())
    }

    /// Appends the integers under `json` to `values`. An object is a bus, whose fields are signals
    /// with names such as `path[2].x`.
    fn read_values(
        &mut self,
        json: &RawValue,
        path: &dyn Display,
        depth: usize,
        values: &mut Vec<Value>,
    ) -> Result<()> {
        match json.get().as_bytes().first() {
            Some(b'{') => self.read_fields(json, &format!("{path}."), depth + 1),
            Some(b'[') => {
                let items = parse::<Vec<&RawValue>>(json, depth + 1)?;
                items.iter().enumerate().try_for_each(|(index, item)| {
                    self.read_values(item, &format_args!("{path}[{index}]"), depth + 1, values)
                })
            }
            _ => Value::parse(json.get(), path).map(|value| values.push(value)),
        }
    }
}

fn parse<'a, T: Deserialize<'a>>(json: &'a RawValue, depth: usize) -> Result<T> {
    if depth > MAX_DEPTH {
        return Err(wrong_file("JSON that is nested more than 16 deep"));
    }
    serde_json::from_str(json.get()).map_err(|_| wrong_file("JSON with a name that is not Unicode"))
}

fn json_error(reason: impl Display) -> Error {
    Error::Json { reason: reason.to_string() }
}

fn wrong_file(got: &str) -> Error {
    json_error(format_args!("expected {EXPECTED}, but this is {got}"))
}

impl fmt::Debug for Input {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lengths = self.signals().map(|(name, values)| (name, values.len()));
        f.debug_struct("Input").field("lengths", &BTreeMap::from_iter(lengths)).finish()
    }
}
