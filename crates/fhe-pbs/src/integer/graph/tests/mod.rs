//! Tests programs on clear blocks, which is fast enough to try all inputs.

mod clear;
mod costs;
#[path = "../../../../tests/fhe/operations.rs"]
mod operations;
mod programs;
mod single;

use self::clear::Set;
use crate::integer::{Encrypted, Fewest, Shift, Signedness};

const WAVES: Set = Set([4, 4, 5], Fewest::Waves);
const BOOTSTRAPS: Set = Set([4, 4, 5], Fewest::Bootstraps);

/// The sets are TFHE-rs' 1_1, 2_2 and 3_3, two with spare carry bits, and one whose noise limit is
/// tighter than its range. Each comes with both choices of circuits.
fn sets() -> Vec<Set> {
    let limits = [[2, 2, 3], [4, 4, 5], [8, 8, 9], [2, 8, 15], [4, 8, 10], [2, 32, 3]];
    limits
        .into_iter()
        .flat_map(|own| [Set(own, Fewest::Waves), Set(own, Fewest::Bootstraps)])
        .collect()
}
