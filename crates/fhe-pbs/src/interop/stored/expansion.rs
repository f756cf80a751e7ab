//! The expansion of compact lists, in which users encrypt their inputs under a public key.

use std::sync::Arc;

use limbwise_runtime::{Error, Result};
use tfhe::integer::ciphertext::DataKind;
use tfhe::shortint::ciphertext::CompactCiphertextList as Part;
use tfhe::shortint::parameters::CompactCiphertextListExpansionKind as Kind;

use super::wire::{CompactList, transcode};
use super::{Contents, Routes, required};
use crate::core::KeyswitchKey;
use crate::integer::inputs::Compact;
use crate::integer::route::{Bootstrap, Route, Sample};
use crate::integer::{Encoding, Encrypted, ServerKey};
use crate::interop::check_native;

#[derive(Debug)]
pub(crate) struct Expansion {
    /// The route of a list under a secret key of its own.
    cast: Option<Arc<Route>>,
    /// The routes of a list under the blocks' secret key, with a PBS and with none.
    bootstrapped: Arc<Route>,
    plain: Arc<Route>,
}

impl Expansion {
    /// `casting` has the casting key, and whether it leads to the input key of the PBS.
    pub(in crate::interop) fn new(
        routes: &Routes,
        casting: Option<(Arc<KeyswitchKey<u64>>, bool)>,
    ) -> Self {
        let (encoding, own) = (routes.key.encoding(), &routes.key.pipeline);
        let base = encoding.message_modulus();
        // The LUTs give the low and the high digit, and then the same as booleans.
        let table = |(unit, max): (u64, u64)| {
            routes.table(encoding.values(), |x| 2 * (x / unit % base).min(max))
        };
        let tables = [(1, base), (base, base), (1, 1), (base, 1)].map(table);
        let route = |keyswitch, pipeline| {
            let bootstrap = Bootstrap { pipeline, tables: tables.to_vec() };
            routes.route(routes.key.dimension(), keyswitch, Some(bootstrap))
        };
        let cast = casting.map(|(key, is_small)| {
            route(
                Some(key),
                if is_small { routes.direct(own.bootstrap.clone()) } else { own.clone() },
            )
        });
        let plain = routes.route(routes.key.dimension(), None, None);
        Self { cast, bootstrapped: route(None, own.clone()), plain }
    }

    fn route(&self, part: &Part, needs_pbs: bool) -> Result<&Arc<Route>> {
        let Kind::NoCasting(pattern) = part.expansion_kind else {
            return required(
                &self.cast,
                "a casting key",
                "use_dedicated_compact_public_key_parameters",
            );
        };
        let own = &self.plain.format;
        own.check(own.words, own.encoding, pattern.try_into()?)?;
        Ok(if needs_pbs { &self.bootstrapped } else { &self.plain })
    }
}

impl Encrypted {
    /// Returns a handle to each value of a compact list, like `expand` in TFHE-rs. A run expands all
    /// the blocks that it needs, from any number of lists, in one wave.
    ///
    /// The handle to a string holds an error. Nothing shows that the sender knows the values, or that
    /// they are in range. For that, take a list with a proof, and call `verify_and_expand`.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the list needs a casting key that the key lacks, has other parameters,
    /// or contradicts itself.
    ///
    /// # Examples
    ///
    /// ```
    /// use limbwise_fhe_pbs::{Encrypted, Export};
    /// use tfhe::prelude::*;
    /// use tfhe::{CompactCiphertextList, CompactPublicKey, FheUint8};
    ///
    /// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
    /// # let (client, key) = toy::stored_keys()?;
    /// let public = CompactPublicKey::new(&client);
    /// let list = CompactCiphertextList::builder(&public).push(true).push(200u8).build_packed();
    ///
    /// let inputs = Encrypted::expand(&key, &list)?;
    /// let [chosen] = key.run([inputs[0].select(&inputs[1], 0)])?;
    /// let chosen: u8 = chosen.to_tfhe::<FheUint8>(Export::Conformant)?[0].decrypt(&client);
    /// assert_eq!(chosen, 200);
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    pub fn expand(key: &ServerKey, list: &tfhe::CompactCiphertextList) -> Result<Vec<Self>> {
        let CompactList { list, kinds, .. } = transcode(list)?;
        expand(key, &[list], &kinds, false)
    }

    /// Has TFHE-rs verify a list's proof of knowledge on the CPU, and then expands the list as
    /// [`Self::expand`] does. It needs the feature `zk-pok`.
    ///
    /// # Errors
    ///
    /// Those of [`Self::expand`], and [`Error::Invalid`] if the proof does not hold for this common
    /// reference string, public key and metadata.
    #[cfg(feature = "zk-pok")]
    pub fn verify_and_expand(
        key: &ServerKey,
        list: &tfhe::ProvenCompactCiphertextList,
        crs: &tfhe::zk::CompactPkeCrs,
        public_key: &tfhe::CompactPublicKey,
        metadata: &[u8],
    ) -> Result<Vec<Self>> {
        let (proven, _): (tfhe::integer::ciphertext::ProvenCompactCiphertextList, tfhe::Tag) =
            transcode(list)?;
        let (parts, kinds) = proven.into_raw_parts();
        let parts = Vec::from_iter(parts.into_raw_parts().into_iter().map(|(part, _)| part));
        let handles = expand(key, &parts, &kinds, true)?;
        let verify = || list.verify(crs, public_key, metadata).is_valid();
        if !crate::interop::catch_malformed("proven list", verify)? {
            return Err(Error::invalid(
                "proof of a list",
                "one that verifies",
                "one that does not",
            ));
        }
        Ok(handles)
    }
}

/// Expands one list, whose ciphertexts may be in several parts.
///
/// A proof shows only that the padding bits are zero. It takes a PBS to bring each block into the range
/// that the list claims for it.
fn expand(
    key: &ServerKey,
    parts: &[Part],
    kinds: &[DataKind],
    is_proven: bool,
) -> Result<Vec<Encrypted>> {
    let own = required(&key.stored.expansion, "the keys of TFHE-rs", "from_tfhe")?;
    let (contents, base) = (Contents::new(key, kinds)?, key.encoding().message_modulus());
    let is_packed = parts.first().is_some_and(|part| part.degree.get() >= base);
    let route =
        parts.first().map_or(Ok(&own.plain), |part| own.route(part, is_packed || is_proven))?;

    let (mut words, mut samples) = (Vec::new(), Vec::new());
    for part in parts {
        let encoding = Encoding::new(part.message_modulus.0, part.carry_modulus.0)?;
        key.format.check(key.format.words, encoding, key.format.pattern)?;
        let degree =
            if is_packed { encoding.check_pairs().map(|()| base * base)? } else { base } - 1;
        Error::check_range("degree of a compact list", degree..=degree, part.degree.get())?;
        if part.expansion_kind != parts[0].expansion_kind {
            return Err(Error::invalid("parts of a list", "ones under one key", "different ones"));
        }
        let list = &part.ct_list;
        check_native("modulus of a compact list", list.ciphertext_modulus())?;
        Error::check_len("size of a compact ciphertext", route.dimension + 1, list.lwe_size().0)?;
        let layout = Layout::new(route.dimension, list.lwe_ciphertext_count().0)?;
        Error::check_len("words of a compact list", layout.words(), list.as_ref().len())?;
        samples.extend((0..layout.count).map(|index| layout.sample(words.len(), index)));
        words.extend_from_slice(list.as_ref());
    }
    let digits = 1 + usize::from(is_packed);
    Error::check_len(
        "ciphertexts of a compact list",
        contents.blocks.div_ceil(digits),
        samples.len(),
    )?;

    let has_tables = route.bootstrap.is_some();
    Ok(contents.handles(route, &Compact::new(words.len(), || Ok(words)), |block, is_boolean| {
        let table = if has_tables { 2 * usize::from(is_boolean) + block % digits } else { 0 };
        Sample { table, ..samples[block / digits] }
    }))
}

/// The layout of TFHE-rs' `LweCompactCiphertextList`: one mask for every `dimension` ciphertexts, and
/// then all the bodies.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    dimension: usize,
    count: usize,
}

impl Layout {
    pub(super) fn new(dimension: usize, count: usize) -> Result<Self> {
        if !dimension.is_power_of_two() {
            return Err(Error::invalid("dimension of a compact list", "a power of two", dimension));
        }
        Error::check_range("ciphertexts of a compact list", 0..=u32::MAX as usize, count)?;
        Ok(Self { dimension, count })
    }

    pub(super) fn words(self) -> usize {
        self.count.next_multiple_of(self.dimension) + self.count
    }

    /// One ciphertext of a list that starts at the word `first`.
    pub(super) fn sample(self, first: usize, index: usize) -> Sample {
        let (power, log_size) = (index % self.dimension, self.dimension.ilog2());
        let (mask, body) = (first + index - power, first + self.words() - self.count + index);
        Sample { mask, body, log_size, power, ..Sample::default() }
    }
}
