//! Plonky3's AIRs of hash functions, over KoalaBear and behind one type.

use p3_air::{Air, AirBuilder, BaseAir};
use p3_blake3_air::Blake3Air;
use p3_keccak_air::{KeccakAir, NUM_ROUNDS};
use p3_koala_bear::{self as koala_bear, GenericPoseidon2LinearLayersKoalaBear, KoalaBear};
use p3_matrix::dense::RowMajorMatrix;
use p3_poseidon2_air::{RoundConstants, VectorizedPoseidon2Air};
use p3_sha256_air::Sha256Air;

/// The number of permutations in a row of the Poseidon2 AIR.
const LANES: usize = 8;

static POSEIDON2: VectorizedPoseidon2Air<
    KoalaBear,
    GenericPoseidon2LinearLayersKoalaBear,
    16,
    3,
    0,
    4,
    20,
    LANES,
> = VectorizedPoseidon2Air::new(RoundConstants::new(
    koala_bear::KOALABEAR_POSEIDON2_RC_16_EXTERNAL_INITIAL,
    koala_bear::KOALABEAR_POSEIDON2_RC_16_INTERNAL,
    koala_bear::KOALABEAR_POSEIDON2_RC_16_EXTERNAL_FINAL,
));

/// One of Plonky3's AIRs.
#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum HashAir {
    /// `p3-keccak-air`, with 24 rows for each permutation.
    Keccak,
    /// `p3-blake3-air`, with one compression in each row.
    Blake3,
    /// `p3-sha256-air`, with one compression in each row.
    Sha256,
    /// `p3-poseidon2-air`, with eight permutations in each row.
    Poseidon2,
}

impl HashAir {
    /// Returns Plonky3's seeded trace of `2^log_height` rows, of which Keccak needs at least 32. Its
    /// allocation has room for an extension by `2^spare_bits`.
    pub fn trace(self, log_height: u32, spare_bits: usize) -> RowMajorMatrix<KoalaBear> {
        let rows = 1 << log_height;
        match self {
            Self::Keccak => KeccakAir {}.generate_random_trace_rows(rows / NUM_ROUNDS, spare_bits),
            Self::Blake3 => Blake3Air {}.generate_random_trace_rows(rows, spare_bits),
            Self::Sha256 => Sha256Air.generate_trace_rows(rows, spare_bits),
            Self::Poseidon2 => POSEIDON2.generate_vectorized_trace_rows(rows * LANES, spare_bits),
        }
    }

    fn base(self) -> &'static dyn BaseAir<KoalaBear> {
        match self {
            Self::Keccak => &KeccakAir {},
            Self::Blake3 => &Blake3Air {},
            Self::Sha256 => &Sha256Air,
            Self::Poseidon2 => &POSEIDON2,
        }
    }
}

impl BaseAir<KoalaBear> for HashAir {
    fn width(&self) -> usize {
        self.base().width()
    }

    fn main_next_row_columns(&self) -> Vec<usize> {
        self.base().main_next_row_columns()
    }

    fn max_constraint_degree(&self) -> Option<usize> {
        self.base().max_constraint_degree()
    }
}

impl<AB: AirBuilder<F = KoalaBear>> Air<AB> for HashAir {
    fn eval(&self, builder: &mut AB) {
        match self {
            Self::Keccak => KeccakAir {}.eval(builder),
            Self::Blake3 => Blake3Air {}.eval(builder),
            Self::Sha256 => Sha256Air.eval(builder),
            Self::Poseidon2 => POSEIDON2.eval(builder),
        }
    }
}
