//! The steps between stored ciphertexts and a program: decompression, the expansion of compact lists,
//! random integers and re-randomisation before it, and compression and noise squashing after it.
//!
//! A step before a program is a [`Route`], and one after it is a
//! [`Sink`](crate::integer::operation::Sink).

mod decompression;
mod expansion;
mod outputs;
mod pending;
mod random;
mod re_randomization;
mod sinks;
mod wire;

use std::sync::Arc;

use limbwise_runtime::{Error, Result};
use tfhe::integer::ciphertext::DataKind;
use tfhe::shortint::MessageModulus;

pub(super) use self::decompression::Decompression;
pub(super) use self::expansion::Expansion;
pub use self::outputs::{Compressed, CompressedSquashed, Squashed, TfheSquashed};
pub use self::pending::Pending;
pub(super) use self::re_randomization::ReRandomization;
pub(super) use self::sinks::{Compression, Squashing};
use crate::core::{BootstrapKey, KeyswitchKey, Torus};
use crate::integer::inputs::{Compact, Derived};
use crate::integer::integers::IntegerType;
use crate::integer::pipeline::Pipeline;
use crate::integer::route::{self, Bootstrap, Route, Sample};
use crate::integer::{Bounds, Encrypted, ServerKey, Signedness};

/// The optional keys for stored ciphertexts. Each is `None` if the key set lacks it.
#[derive(Debug, Default)]
pub(crate) struct StoredKeys {
    pub(super) compression: Option<Arc<Compression<u64>>>,
    pub(super) decompression: Option<Decompression>,
    pub(super) expansion: Option<Expansion>,
    pub(super) re_randomization: Option<ReRandomization>,
    pub(super) random: Option<Arc<Route>>,
    pub(super) squashing: Option<Arc<Squashing>>,
    pub(super) squashed_compression: Option<Arc<Compression<u128>>>,
}

/// Returns a step's key, or an error with its name and with the call that adds it to a key set.
fn required<'a, Key>(key: &'a Option<Key>, name: &str, call: &str) -> Result<&'a Key> {
    key.as_ref().ok_or_else(|| {
        Error::invalid("server key", format_args!("one with {name}, from `{call}`"), "one without")
    })
}

/// The GLWE ciphertexts of a compressed list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct ListShape {
    pub(super) glwe_dimension: usize,
    pub(super) polynomial_size: usize,
    /// The number of blocks in each but the last.
    pub(super) per_glwe: usize,
    /// The number of bits that are stored of each word.
    pub(super) bits: usize,
}

/// Builds the routes of one key.
pub(super) struct Routes<'a> {
    key: &'a ServerKey,
    torus: Arc<Torus<u64>>,
    kernels: route::Kernels,
}

impl<'a> Routes<'a> {
    pub(super) fn new(key: &'a ServerKey) -> Result<Self> {
        let kernels = route::Kernels::load(key.device(), &route::program())?;
        Ok(Self { key, torus: Arc::new(Torus::new(key.device())?), kernels })
    }

    /// A PBS with no keyswitch before it.
    fn direct(&self, bootstrap: Arc<BootstrapKey>) -> Pipeline {
        Pipeline { switch: self.torus.clone(), bootstrap }
    }

    /// `dimension` is that of the samples, if there is no keyswitch to give it.
    fn route(
        &self,
        dimension: usize,
        keyswitch: Option<Arc<KeyswitchKey<u64>>>,
        bootstrap: Option<Bootstrap>,
    ) -> Arc<Route> {
        Arc::new(Route {
            format: self.key.format.clone(),
            device: self.key.device().clone(),
            dimension: keyswitch.as_ref().map_or(dimension, |key| key.input_dimension()),
            keyswitch,
            bootstrap,
            kernels: self.kernels.clone(),
        })
    }

    /// A LUT of `len` entries. `function` gives twice the value of each.
    fn table(&self, len: u64, function: impl Fn(u64) -> u64) -> Vec<u64> {
        (0..len).map(|x| self.key.encoding().encode_halves(function(x) as i64)).collect()
    }
}

/// A handle to one clean integer, with a sample for each of its blocks.
fn derive(
    route: &Arc<Route>,
    compact: &Arc<Compact>,
    kind: IntegerType,
    sample: impl FnMut(usize) -> Sample,
) -> Encrypted {
    let encoding = route.format.encoding;
    let samples = Vec::from_iter((0..kind.width(encoding)).map(sample));
    let bounds = vec![Bounds::new(kind.fresh_degree(encoding), 1); samples.len()];
    Encrypted::derived(
        kind,
        Derived { route: route.clone(), compact: compact.clone(), samples, bounds },
    )
}

/// The values that a list announces.
struct Contents<'a> {
    kinds: &'a [DataKind],
    modulus: MessageModulus,
    /// The number of blocks in all values together.
    blocks: usize,
}

impl<'a> Contents<'a> {
    fn new(key: &ServerKey, kinds: &'a [DataKind]) -> Result<Self> {
        key.encoding().message_bits()?;
        let modulus = MessageModulus(key.encoding().message_modulus());
        let blocks =
            kinds.iter().map(|kind| kind.num_blocks(modulus)).fold(0, usize::saturating_add);
        Ok(Self { kinds, modulus, blocks })
    }

    /// A handle to each value. `sample` takes the index of a block in the list, and whether it is a
    /// boolean.
    fn handles(
        &self,
        route: &Arc<Route>,
        compact: &Arc<Compact>,
        sample: impl Fn(usize, bool) -> Sample,
    ) -> Vec<Encrypted> {
        let mut end = 0;
        let handle = |&kind: &DataKind| {
            let (first, blocks) = (end, kind.num_blocks(self.modulus));
            end += blocks;
            let bits = blocks * self.modulus.0.ilog2() as usize;
            let own = match kind {
                DataKind::Boolean => Ok(IntegerType::BIT),
                DataKind::Unsigned(_) => IntegerType::new(bits, Signedness::Unsigned),
                DataKind::Signed(_) => IntegerType::new(bits, Signedness::Signed),
                DataKind::String { .. } => {
                    Err(Error::invalid("value in a list", "an integer or a boolean", "a string"))
                }
            };
            let sample = |block| sample(first + block, kind == DataKind::Boolean);
            own.map_or_else(
                |error| Encrypted(Err(error)),
                |own| derive(route, compact, own, sample),
            )
        };
        self.kinds.iter().map(handle).collect()
    }
}
