//! Oblivious random integers. A public seed is hashed to a mask for each block. Its phase under the
//! secret key is pseudorandom, and a PBS turns the top bits of that phase into a digit.
//!
//! See Deo, Joye, Libert, Curtis and de Bellabre, [Fast Homomorphic Evaluation of LWR-based
//! PRFs](https://eprint.iacr.org/2024/665), 2024.

use std::num::NonZeroU64;
use std::sync::Arc;

use limbwise_runtime::Result;
use num_bigint::BigUint;
use sha3::{Digest, Sha3_256};
use tfhe::core_crypto::commons::math::random::{RandomGenerator, Uniform};
use tfhe::core_crypto::prelude::{CiphertextModulus, DefaultRandomGenerator};
use tfhe::shortint::oprf::{TFHE_PRF_DOMAIN_SEPARATOR, TFHE_PRF_XOF_SEED_DOMAIN_SEPARATOR};
use tfhe::{OprfSeed, XofSeed};

use super::{Routes, derive, required};
use crate::core::BootstrapKey;
use crate::core::check::in_range;
use crate::integer::inputs::Compact;
use crate::integer::integers::IntegerType;
use crate::integer::route::{Bootstrap, Route, Sample};
use crate::integer::{ClearInteger, Encoding, Encrypted, ServerKey, Signedness};

/// The statistical distance from uniform that TFHE-rs allows a random integer below a bound by default.
const MAX_DISTANCE: f64 = 1.0 / (u128::MAX as f64);

impl Routes<'_> {
    /// Without an OPRF key, TFHE-rs uses the bootstrapping key.
    pub(in crate::interop) fn random(&self, key: Option<BootstrapKey>) -> Arc<Route> {
        let key = key.map_or_else(|| self.key.pipeline.bootstrap.clone(), Arc::new);
        // LUT i gives i + 1 bits. Its entries are the positive odd halves below 2^i, and the PBS
        // negates them for the other half of the phases.
        let (base, dimension) =
            (self.key.encoding().message_modulus(), key.parameters().input_dimension());
        let table = |index| self.table(base / 2, |x| (x << index) / (base / 2) * 2 + 1);
        let tables = (0..base.ilog2()).map(table).collect();
        self.route(dimension, None, Some(Bootstrap { pipeline: self.direct(key), tables }))
    }
}

/// # Random integers
///
/// The server does not learn the value of an oblivious random integer, and all servers get the same
/// value from one seed: that of TFHE-rs' method of the same name. A run makes all of them in one wave.
/// The handle is bad if the key does not come from TFHE-rs, or the range does not fit the type `T`.
impl Encrypted {
    /// A uniformly random integer, or a random boolean.
    ///
    /// # Examples
    ///
    /// ```
    /// use limbwise_fhe_pbs::{Encrypted, Export};
    /// use tfhe::prelude::*;
    /// use tfhe::{FheUint8, Seed};
    ///
    /// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
    /// # let (client, key) = toy::keys()?;
    /// let coin = Encrypted::generate_oblivious_pseudo_random::<bool>(&key, Seed(1));
    /// let prize = Encrypted::generate_oblivious_pseudo_random_bounded::<u8>(&key, Seed(2), 3);
    /// let [won] = key.run([coin.select(prize, 0)])?;
    /// let won: u8 = won.to_tfhe::<FheUint8>(Export::Conformant)?[0].decrypt(&client);
    /// assert!(won < 8);
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    pub fn generate_oblivious_pseudo_random<T: ClearInteger>(
        key: &ServerKey,
        seed: impl OprfSeed,
    ) -> Self {
        let kind = IntegerType::of::<T>();
        cast(random_bits(key, seed, kind.bits), kind)
    }

    /// A uniformly random integer from 0 to 2^`bits` − 1. Its value does not depend on `T`, so a
    /// [cast](Self::cast) gives the integers of widths that no clear type has.
    pub fn generate_oblivious_pseudo_random_bounded<T: ClearInteger>(
        key: &ServerKey,
        seed: impl OprfSeed,
        bits: usize,
    ) -> Self {
        let kind = IntegerType::of::<T>();
        let bits = in_range("random bits", bits, 0..=magnitude_bits(kind));
        cast(bits.and_then(|bits| random_bits(key, seed, bits)), kind)
    }

    /// A random integer below `bound`, within a statistical distance of 2^-128 from uniform. Unless
    /// the bound is a power of two, it costs a product of about 128 random bits and the bound.
    pub fn generate_oblivious_pseudo_random_custom_range<T: ClearInteger>(
        key: &ServerKey,
        seed: impl OprfSeed,
        bound: NonZeroU64,
    ) -> Self {
        if bound.is_power_of_two() {
            return Self::generate_oblivious_pseudo_random_bounded::<T>(
                key,
                seed,
                bound.ilog2() as usize,
            );
        }
        let (kind, bound_bits) = (IntegerType::of::<T>(), bound.ilog2() as usize + 1);
        let scaled =
            in_range("bits of the bound", bound_bits, 0..=magnitude_bits(kind)).and_then(|_| {
                let bits = bits_for_range(bound.get(), key.encoding().message_bits()?);
                let wide =
                    random_bits(key, seed, bits)?.cast(bits + bound_bits, Signedness::Unsigned);
                Ok((wide * bound.get()) >> bits)
            });
        cast(scaled, kind)
    }
}

fn cast(random: Result<Encrypted>, kind: IntegerType) -> Encrypted {
    Encrypted(random.and_then(|random| Encrypted::cast_from(random.into(), Ok(kind)).0))
}

fn magnitude_bits(kind: IntegerType) -> usize {
    kind.bits - usize::from(kind.signedness == Signedness::Signed)
}

/// The fewest whole blocks of random bits that are close enough to uniform after scaling to `bound`.
fn bits_for_range(bound: u64, block_bits: usize) -> usize {
    let is_enough = |&bits: &usize| {
        // This many results have one more preimage than the others.
        let likelier =
            u64::try_from((BigUint::from(1u8) << bits) % bound).expect("it is below the bound");
        let excess = likelier as f64 * (bound - likelier) as f64;
        excess / (2f64.powi(bits as i32) * bound as f64) < MAX_DISTANCE
    };
    (block_bits..).step_by(block_bits).find(is_enough).expect("each block divides the distance")
}

/// An unsigned integer whose low `bits` bits are random, and whose other bits are zero.
fn random_bits(key: &ServerKey, seed: impl OprfSeed, bits: usize) -> Result<Encrypted> {
    let route = required(&key.stored.random, "the keys of TFHE-rs", "from_tfhe")?;
    let (encoding, dimension) = (key.encoding(), route.dimension);
    let block_bits = encoding.message_bits()?;
    if bits == 0 {
        return Ok(Encrypted::encrypt_trivial(false));
    }
    // Whole blocks need no PBS to clear the spare bits of the last one.
    let whole = if bits == 1 { 1 } else { bits.next_multiple_of(block_bits) };
    let kind = IntegerType::new(whole, Signedness::Unsigned)?;
    let (seed, masks) =
        (hash(seed.into_bytes().as_ref(), encoding, bits), kind.width(encoding) * dimension);
    let log_modulus = key.polynomial_size.ilog2() + 1;

    let compact = Compact::new(masks + 1, move || {
        let mut generator = RandomGenerator::<DefaultRandomGenerator>::new(seed);
        let modulus = CiphertextModulus::<u32>::new(1 << log_modulus);
        let word = |_| {
            u64::from(generator.random_from_distribution_custom_mod(Uniform, modulus))
                << (64 - log_modulus)
        };
        // This LUT's boxes are not centred, so the body undoes the half box that a PBS adds.
        let body = ((1 << 63) / encoding.message_modulus()).wrapping_neg();
        Ok((0..masks).map(word).chain([body]).collect())
    });
    Ok(derive(route, &compact, kind, |block| {
        let own = block_bits.min(bits - block * block_bits);
        let constant = encoding.encode_halves((1 << own) - 1);
        Sample {
            mask: block * dimension,
            body: masks,
            table: own - 1,
            constant,
            ..Sample::default()
        }
    }))
}

/// TFHE-rs binds the masks to the size of a block, and to the number of random bits in each.
fn hash(seed: &[u8], encoding: Encoding, bits: usize) -> XofSeed {
    let block_bits = encoding.message_modulus().ilog2() as usize;
    let sizes = [encoding.values().ilog2() as usize + 1, block_bits, bits.div_ceil(block_bits)];
    let runs = [[bits / block_bits, block_bits], [1, bits % block_bits]];
    let numbers = sizes.iter().chain(runs.iter().filter(|run| !run.contains(&0)).flatten());
    let hasher = Sha3_256::new_with_prefix(TFHE_PRF_DOMAIN_SEPARATOR).chain_update(seed);
    let hasher =
        numbers.fold(hasher, |hasher, &number| hasher.chain_update((number as u64).to_le_bytes()));
    XofSeed::new(hasher.finalize().to_vec(), TFHE_PRF_XOF_SEED_DOMAIN_SEPARATOR)
}
