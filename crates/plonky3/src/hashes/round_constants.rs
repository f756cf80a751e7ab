//! The parameters of Plonky3's Poseidon2 permutations. Its own type keeps them private.

use std::array;

use limbwise_merkle as device;
use limbwise_runtime::{Error, Result};
use p3_field::Field;
use p3_poseidon2::poseidon2_round_numbers_128;
use p3_poseidon2::{ExternalLayerConstants, GenericPoseidon2LinearLayers};
use p3_symmetric::CryptographicPermutation;
use rand10::distr::{Distribution, StandardUniform};
use rand10::{Rng, RngExt};

use crate::TraceField;
use crate::field::{cast, cast_all};

/// Plonky3 refuses a permutation with fewer external rounds at each end.
const MIN_HALF_ROUNDS: usize = 3;

/// The round constants of a Poseidon2 permutation of `WIDTH` elements, which also give its numbers of
/// rounds. The default is Plonky3's, as in `default_koalabear_poseidon2_16`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RoundConstants<F, const WIDTH: usize> {
    /// The constants of the initial external rounds.
    pub initial: Vec<[F; WIDTH]>,
    /// The constant of each internal round.
    pub internal: Vec<F>,
    /// The constants of the terminal external rounds.
    pub terminal: Vec<[F; WIDTH]>,
}

/// A field in which Plonky3 has a Poseidon2 of `WIDTH` elements.
#[diagnostic::on_unimplemented(
    message = "`limbwise-plonky3` has no Poseidon2 of width {WIDTH} over `{Self}`",
    note = "the widths are 16, 24 and 32 for KoalaBear and BabyBear, and 8, 12 and 16 for Goldilocks"
)]
pub trait Poseidon2Field<const WIDTH: usize>: TraceField {
    /// Plonky3's permutation.
    type Permutation: CryptographicPermutation<[Self; WIDTH]>
        + CryptographicPermutation<[<Self as Field>::Packing; WIDTH]>
        + Send
        + 'static;
    /// Its linear layers.
    type Layers: GenericPoseidon2LinearLayers<WIDTH>;
    /// The exponent of its S-box.
    const SBOX_DEGREE: u32;

    /// Returns Plonky3's default constants.
    fn default_constants() -> RoundConstants<Self, WIDTH>;

    /// Returns Plonky3's permutation with these constants.
    fn permutation(
        external: ExternalLayerConstants<Self, WIDTH>,
        internal: Vec<Self>,
    ) -> Self::Permutation;
}

impl<F: Poseidon2Field<WIDTH>, const WIDTH: usize> Default for RoundConstants<F, WIDTH> {
    fn default() -> Self {
        F::default_constants()
    }
}

impl<F: Poseidon2Field<WIDTH>, const WIDTH: usize> RoundConstants<F, WIDTH> {
    /// Draws the constants that Plonky3's `Poseidon2::new_from_rng_128` draws from the same generator.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if Plonky3 knows no numbers of rounds for this width.
    pub fn from_rng_128(rng: &mut impl Rng) -> Result<Self>
    where
        StandardUniform: Distribution<F> + Distribution<[F; WIDTH]>,
    {
        let (external, internal) = poseidon2_round_numbers_128::<F>(WIDTH, F::SBOX_DEGREE.into())
            .map_err(|_| {
            Error::invalid("width of Poseidon2", "one with known rounds", WIDTH)
        })?;
        let external = ExternalLayerConstants::new_from_rng(external, rng);
        Ok(Self {
            initial: external.get_initial_constants().to_vec(),
            internal: rng.sample_iter(StandardUniform).take(internal).collect(),
            terminal: external.get_terminal_constants().to_vec(),
        })
    }

    /// Returns Plonky3's permutation and the device's.
    pub(super) fn permutations(self) -> Result<(F::Permutation, device::Poseidon2<F::Native>)> {
        let Self { initial, internal, terminal } = self;
        if initial.len() < MIN_HALF_ROUNDS {
            return Err(Error::invalid("initial rounds", "at least 3", initial.len()));
        }
        // The internal layer maps unit vector i to a vector whose element i is diagonal[i] + 1.
        let diagonal: [F::Native; WIDTH] = array::from_fn(|i| {
            let mut state = array::from_fn(|j| F::from_bool(i == j));
            F::Layers::internal_linear_layer(&mut state);
            cast(state[i] - F::ONE)
        });
        let [first, last] = [&initial, &terminal].map(|rounds| cast_all(rounds));
        let on_device =
            device::Poseidon2::new(F::SBOX_DEGREE, diagonal, &first, &cast_all(&internal), &last)?;
        Ok((F::permutation(ExternalLayerConstants::new(initial, terminal), internal), on_device))
    }
}

/// On AArch64, Plonky3's permutation over Goldilocks borrows its constants.
macro_rules! new_permutation {
    (Goldilocks, $permutation:ty, $external:ident, $internal:ident) => {{
        #[cfg(all(target_arch = "aarch64", target_feature = "neon"))]
        let ($external, $internal) = (&$external, &$internal[..]);
        <$permutation>::new($external, $internal)
    }};
    ($field:ident, $permutation:ty, $external:ident, $internal:ident) => {
        <$permutation>::new($external, $internal)
    };
}

macro_rules! poseidon2_field {
    (
        $krate:ident::{$field:ident, $permutation:ident, $layers:ident}, x^$degree:literal;
        $($width:literal: $initial:ident, $internal:ident, $terminal:ident;)*
    ) => {$(
        impl Poseidon2Field<$width> for $krate::$field {
            type Permutation = $krate::$permutation<$width>;
            type Layers = $krate::$layers;
            const SBOX_DEGREE: u32 = $degree;

            fn default_constants() -> RoundConstants<Self, $width> {
                RoundConstants {
                    initial: $krate::$initial.to_vec(),
                    internal: $krate::$internal.to_vec(),
                    terminal: $krate::$terminal.to_vec(),
                }
            }

            fn permutation(
                external: ExternalLayerConstants<Self, $width>,
                internal: Vec<Self>,
            ) -> $krate::$permutation<$width> {
                new_permutation!($field, $krate::$permutation<$width>, external, internal)
            }
        }
    )*};
}

poseidon2_field! {
    p3_koala_bear::{KoalaBear, Poseidon2KoalaBear, GenericPoseidon2LinearLayersKoalaBear}, x^3;
    16: KOALABEAR_POSEIDON2_RC_16_EXTERNAL_INITIAL, KOALABEAR_POSEIDON2_RC_16_INTERNAL,
        KOALABEAR_POSEIDON2_RC_16_EXTERNAL_FINAL;
    24: KOALABEAR_POSEIDON2_RC_24_EXTERNAL_INITIAL, KOALABEAR_POSEIDON2_RC_24_INTERNAL,
        KOALABEAR_POSEIDON2_RC_24_EXTERNAL_FINAL;
    32: KOALABEAR_POSEIDON2_RC_32_EXTERNAL_INITIAL, KOALABEAR_POSEIDON2_RC_32_INTERNAL,
        KOALABEAR_POSEIDON2_RC_32_EXTERNAL_FINAL;
}

poseidon2_field! {
    p3_baby_bear::{BabyBear, Poseidon2BabyBear, GenericPoseidon2LinearLayersBabyBear}, x^7;
    16: BABYBEAR_POSEIDON2_RC_16_EXTERNAL_INITIAL, BABYBEAR_POSEIDON2_RC_16_INTERNAL,
        BABYBEAR_POSEIDON2_RC_16_EXTERNAL_FINAL;
    24: BABYBEAR_POSEIDON2_RC_24_EXTERNAL_INITIAL, BABYBEAR_POSEIDON2_RC_24_INTERNAL,
        BABYBEAR_POSEIDON2_RC_24_EXTERNAL_FINAL;
    32: BABYBEAR_POSEIDON2_RC_32_EXTERNAL_INITIAL, BABYBEAR_POSEIDON2_RC_32_INTERNAL,
        BABYBEAR_POSEIDON2_RC_32_EXTERNAL_FINAL;
}

poseidon2_field! {
    p3_goldilocks::{Goldilocks, Poseidon2Goldilocks, GenericPoseidon2LinearLayersGoldilocks}, x^7;
    8: GOLDILOCKS_POSEIDON2_RC_8_EXTERNAL_INITIAL, GOLDILOCKS_POSEIDON2_RC_8_INTERNAL,
        GOLDILOCKS_POSEIDON2_RC_8_EXTERNAL_FINAL;
    12: GOLDILOCKS_POSEIDON2_RC_12_EXTERNAL_INITIAL, GOLDILOCKS_POSEIDON2_RC_12_INTERNAL,
        GOLDILOCKS_POSEIDON2_RC_12_EXTERNAL_FINAL;
    16: GOLDILOCKS_POSEIDON2_RC_16_EXTERNAL_INITIAL, GOLDILOCKS_POSEIDON2_RC_16_INTERNAL,
        GOLDILOCKS_POSEIDON2_RC_16_EXTERNAL_FINAL;
}
