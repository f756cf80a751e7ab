//! Re-randomisation: a seed gives encryptions of zero under a compact public key, which are added to
//! the blocks.

use std::sync::Arc;

use limbwise_runtime::{Error, Result};
use tfhe::ReRandomizationMode;
use tfhe::core_crypto::prelude::{LweCiphertextCount, LweCompactCiphertextList};
use tfhe::shortint::CompactPublicKey;
use tfhe::shortint::ciphertext::{CompactCiphertextList, Degree, ReRandomizationSeed};

use super::expansion::Layout;
use super::{Routes, derive, required};
use crate::core::KeyswitchKey;
use crate::integer::graph::node::Op;
use crate::integer::inputs::Compact;
use crate::integer::route::Route;
use crate::integer::{Encrypted, ServerKey};
use crate::interop::catch_malformed;

#[derive(Debug)]
pub(crate) struct ReRandomization {
    route: Arc<Route>,
    public: Option<Arc<CompactPublicKey>>,
}

impl ReRandomization {
    pub(in crate::interop) fn new(
        routes: &Routes,
        keyswitch: Option<Arc<KeyswitchKey<u64>>>,
        public: Option<CompactPublicKey>,
    ) -> Self {
        Self {
            route: routes.route(routes.key.dimension(), keyswitch, None),
            public: public.map(Arc::new),
        }
    }

    fn public_key(&self, mode: ReRandomizationMode) -> Result<Arc<CompactPublicKey>> {
        let key = match mode {
            ReRandomizationMode::UseLegacyCPKIfNeeded { cpk } if self.route.keyswitch.is_some() => {
                Arc::new(cpk.clone().into_raw_parts().0.into_raw_parts())
            }
            _ => self.public.clone().ok_or_else(|| {
                let expected = "a `CompactPublicKey`, which this server key does not hold";
                Error::invalid("mode of a re-randomisation", expected, "none")
            })?,
        };
        let dimension = key.parameters.encryption_lwe_dimension.0;
        Error::check_len("dimension of the compact public key", self.route.dimension, dimension)?;
        Error::check_len("words of the compact public key", 2 * dimension, key.size_elements())?;
        Ok(key)
    }
}

impl Encrypted {
    /// Adds fresh encryptions of zero to each integer, with one of `seeds` for each. The bits are those
    /// of TFHE-rs' `re_randomize`, on the integer as it was imported or as it would be exported.
    ///
    /// `mode` is TFHE-rs' own. Its default suits a key with a derived public key, and any XOF key set.
    /// Otherwise, pass the `&CompactPublicKey` of the key set.
    ///
    /// The handle is bad if the key has no re-randomisation key, the public key is missing or has
    /// another dimension, or the number of seeds is not that of the integers.
    ///
    /// # Examples
    ///
    /// ```
    /// use limbwise_fhe_pbs::{Encrypted, Export};
    /// use tfhe::prelude::*;
    /// use tfhe::{FheUint8, ReRandomizationContext, ReRandomizationMode};
    ///
    /// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
    /// # let (client, key) = toy::stored_keys()?;
    /// let byte = FheUint8::encrypt(7u8, &client);
    /// let mut context = ReRandomizationContext::new(*b"TFHE_Rrd", [&b"negate"[..]], *b"TFHE_Enc");
    /// context.add_ciphertext(&byte);
    /// let seed = context.finalize().next_seed().unwrap();
    ///
    /// let byte = Encrypted::from_tfhe(&key, &[byte]);
    /// let [negated] = key.run([-byte.re_randomize(&key, ReRandomizationMode::default(), [seed])])?;
    /// let negated: u8 = negated.to_tfhe::<FheUint8>(Export::Conformant)?[0].decrypt(&client);
    /// assert_eq!(negated, 249);
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    #[doc(alias = "rerandomize", alias = "re_randomise")]
    pub fn re_randomize<'a>(
        &self,
        key: &ServerKey,
        mode: impl Into<ReRandomizationMode<'a>>,
        seeds: impl IntoIterator<Item = ReRandomizationSeed>,
    ) -> Self {
        self.then(|node| {
            let own = &key.stored.re_randomization;
            let own =
                required(own, "a re-randomisation key", "enable_ciphertext_re_randomization")?;
            let (public, seeds) = (own.public_key(mode.into())?, Vec::from_iter(seeds));
            Error::check_len("seeds of a re-randomisation", node.len, seeds.len())?;
            if seeds.is_empty() {
                return Ok(node.clone());
            }
            key.encoding().message_bits()?;
            let blocks = node.kind.width(key.encoding());
            let layout = Layout::new(own.route.dimension, blocks)?;
            let zeros = seeds.into_iter().map(|seed| {
                let public = public.clone();
                let compact = Compact::new(layout.words(), move || zeros(&public, seed, blocks));
                derive(&own.route, &compact, node.kind, |block| layout.sample(0, block))
            });
            Self::binary(Op::ReRandomize, self, Self::concat(zeros)).0
        })
    }
}

/// A compact list of `count` encryptions of zero. Only TFHE-rs can read a seed, so it makes the list's
/// one mask on the host, by re-randomising a trivial list.
fn zeros(key: &CompactPublicKey, seed: ReRandomizationSeed, count: usize) -> Result<Vec<u64>> {
    const WHAT: &str = "compact public key";
    let parameters = key.parameters;
    let size = parameters.encryption_lwe_dimension.to_lwe_size();
    let mut list = CompactCiphertextList {
        ct_list: LweCompactCiphertextList::new(
            0,
            size,
            LweCiphertextCount(count),
            parameters.ciphertext_modulus,
        ),
        degree: Degree::new(0),
        message_modulus: parameters.message_modulus,
        carry_modulus: parameters.carry_modulus,
        expansion_kind: parameters.expansion_kind,
    };
    catch_malformed(WHAT, || {
        key.re_randomize_compact_ciphertext_lists([&mut list].into_iter(), seed)
    })?
    .map_err(|error| Error::invalid(WHAT, "one that fits its parameters", error))?;
    Ok(list.ct_list.into_container())
}
