//! Finds the names of input signals, of which a program holds only the hashes.
//!
//! A candidate counts only if its hash is in the program, so a stale `.sym` gives no wrong name.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::{FNV_OFFSET, FNV_PRIME, Slot, hash, hash_step, in_order};

const LETTERS: &[u8] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
/// The search covers names of twice this length, and its cost grows 63-fold with each letter more.
const HALF_LEN: usize = 3;
/// Each search takes milliseconds, and a circuit with buses may have thousands of slots.
const MAX_SEARCHES: usize = 32;
const FNV_PRIME_INVERSE: u64 = 0xce96_5057_aff6_957b;
const _: () = assert!(FNV_PRIME.wrapping_mul(FNV_PRIME_INVERSE) == 1);
/// The main component's signals are at the start of a `.sym`, which may have gigabytes.
const MAX_SYM_BYTES: u64 = 64 << 20;

/// The names, which are looked for when an input first lacks a signal.
#[derive(Default)]
pub(crate) struct Names {
    sym_files: Vec<PathBuf>,
    found: OnceLock<HashMap<u64, String>>,
}

impl Names {
    /// Will look for a `.sym` beside the program, and one folder up, where circom writes it.
    pub(crate) fn beside(program: &Path) -> Self {
        let beside = program.with_extension("sym");
        let above = beside.with_file_name("..").join(beside.file_name().unwrap_or_default());
        Self { sym_files: vec![beside, above], found: OnceLock::new() }
    }

    pub(super) fn find(&self, slots: &HashMap<u64, Slot>) -> &HashMap<u64, String> {
        self.found.get_or_init(|| {
            let mut names = HashMap::new();
            let files = self.sym_files.iter().filter(|path| path.is_file());
            for symbol in files.flat_map(File::open).flat_map(main_symbols) {
                // The symbol `path[2].x[0]` names the signals `path` and `path[2].x`.
                let ends = symbol.match_indices(['[', '.']).map(|(end, _)| end);
                let prefixes = ends.chain([symbol.len()]).map(|end| &symbol[..end]);
                let known = prefixes.filter(|name| slots.contains_key(&hash(name)));
                names.extend(known.map(|name| (hash(name), name.to_owned())));
            }
            let mut unnamed = in_order(slots.values().copied());
            unnamed.retain(|slot| !names.contains_key(&slot.hash));
            if !unnamed.is_empty() {
                let search = ShortNames::new();
                let hashes = unnamed.iter().take(MAX_SEARCHES).map(|slot| slot.hash);
                names.extend(hashes.filter_map(|hash| Some((hash, search.find(hash)?))));
            }
            names
        })
    }
}

/// Lists the signals of the first component in a `.sym`, whose lines read `1,1,0,main.name`.
fn main_symbols(file: File) -> impl Iterator<Item = String> {
    let mut main = None;
    BufReader::new(file.take(MAX_SYM_BYTES)).lines().map_while(move |line| {
        let line = line.ok()?;
        let (numbers, name) = line.split_once(",main.")?;
        let component = numbers.rsplit(',').next()?;
        (main.get_or_insert_with(|| component.to_owned()) == component).then(|| name.to_owned())
    })
}

/// A meet-in-the-middle search, which works because each step of FNV-1a can be undone.
struct ShortNames {
    /// Every string of up to [`HALF_LEN`] letters, by its hash.
    halves: HashMap<u64, Vec<u8>>,
}

impl ShortNames {
    fn new() -> Self {
        let mut halves = HashMap::from([(FNV_OFFSET, Vec::new())]);
        for _ in 0..HALF_LEN {
            for (state, half) in halves.clone() {
                let longer = |&letter| (hash_step(state, letter), [&half[..], &[letter]].concat());
                halves.extend(LETTERS.iter().map(longer));
            }
        }
        Self { halves }
    }

    fn find(&self, hash: u64) -> Option<String> {
        let undo = |state: u64, &byte: &u8| state.wrapping_mul(FNV_PRIME_INVERSE) ^ u64::from(byte);
        self.halves.values().find_map(|tail| {
            let head = self.halves.get(&tail.iter().rfold(hash, undo))?;
            String::from_utf8([&head[..], tail].concat()).ok()
        })
    }
}
