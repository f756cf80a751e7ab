//! The parameters of a Poseidon2 permutation, and the C++ type that they select.

use limbwise_field_cuda::Field;
use limbwise_runtime::{Error, Result, source};

use crate::DeviceType;

const MAX_SBOX_DEGREE: u32 = 31;
/// A state must fit a thread's registers.
const MAX_WIDTH: usize = 32;
const MAX_HALF_ROUNDS: usize = 8;
const MAX_INTERNAL_ROUNDS: usize = 128;

/// The Poseidon2 permutation over a [`Monty31`](limbwise_field_cuda::Monty31) field or
/// [`Goldilocks`](limbwise_field_cuda::Goldilocks), with the caller's parameters.
/// [`Poseidon2Hasher`](crate::Poseidon2Hasher) makes a tree hasher of it, and has an example.
///
/// The permutation is from Grassi, Khovratovich and Schofnegger, [Poseidon2: A Faster Version of the
/// Poseidon Hash Function](https://eprint.iacr.org/2023/323) (2023). Its linear layers are those of
/// Plonky3:
///
/// - The external layer multiplies each group of four elements by the circulant matrix (2, 3, 1, 1),
///   and adds the sum of all groups to each group. The paper has another 4×4 matrix.
/// - The internal layer maps element `i` to `diagonal[i] * state[i] + sum(state)`.
///
/// Every parameter is compiled into the kernels. A diagonal entry of ±1 or ±2 costs only additions.
/// In a 31-bit field, an entry of ±1/2^k needs no wide product if 2^k divides p − 1.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Poseidon2<F> {
    sbox_degree: u32,
    diagonal: Vec<F>,
    half_rounds: usize,
    internal_rounds: usize,
    /// The round constants, in the order in which the permutation adds them.
    round_constants: Vec<F>,
}

impl<F: Field> Poseidon2<F> {
    /// Makes a permutation of `WIDTH` elements, whose S-box is x^`sbox_degree`.
    ///
    /// The round constants also give the numbers of rounds: there are the `initial` external (full)
    /// rounds, then the `internal` (partial) rounds, and then the `terminal` external rounds. **The
    /// security of the parameters is not checked.**
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless all of these hold:
    ///
    /// - An element of `F` is one machine word.
    /// - `WIDTH` is a multiple of 4 from 8 to 32.
    /// - `sbox_degree` is from 3 to 31 and coprime to p − 1, so that the S-box is a permutation.
    /// - There are 1 to 8 initial rounds, as many terminal rounds, and 1 to 128 internal rounds.
    pub fn new<const WIDTH: usize>(
        sbox_degree: u32,
        diagonal: [F; WIDTH],
        initial: &[[F; WIDTH]],
        internal: &[F],
        terminal: &[[F; WIDTH]],
    ) -> Result<Self> {
        if !F::IS_WORD {
            let got = format_args!("a multi-word field of {} bits", F::MODULUS_BIT_SIZE);
            return Err(Error::invalid("field of Poseidon2", "Monty31 or Goldilocks", got));
        }
        Error::check_range("width of Poseidon2", 8..=MAX_WIDTH, WIDTH)?;
        if !WIDTH.is_multiple_of(4) {
            return Err(Error::invalid("width of Poseidon2", "a multiple of 4", WIDTH));
        }
        Error::check_range("S-box degree", 3..=MAX_SBOX_DEGREE, sbox_degree)?;
        let (degree, order) = (u64::from(sbox_degree), F::MODULUS.as_ref()[0] - 1);
        if (2..=degree).any(|k| degree.is_multiple_of(k) && order.is_multiple_of(k)) {
            return Err(Error::invalid("S-box degree", "a number coprime to p - 1", degree));
        }
        Error::check_range("initial rounds", 1..=MAX_HALF_ROUNDS, initial.len())?;
        Error::check_len("terminal rounds", initial.len(), terminal.len())?;
        Error::check_range("internal rounds", 1..=MAX_INTERNAL_ROUNDS, internal.len())?;
        Ok(Self {
            sbox_degree,
            diagonal: diagonal.to_vec(),
            half_rounds: initial.len(),
            internal_rounds: internal.len(),
            round_constants: [initial.as_flattened(), internal, terminal.as_flattened()].concat(),
        })
    }

    /// Returns the number of elements in a state.
    pub fn width(&self) -> usize {
        self.diagonal.len()
    }

    /// Returns the permutation as a C++ type, for use in a [`Hasher`](crate::Hasher) or a
    /// [`ProofOfWork`](crate::ProofOfWork). The type has a constant `WIDTH`, and a static function
    /// `permute(Field (&state)[WIDTH])`. In a 31-bit field, the state's words must be below p.
    pub fn device_type(&self) -> DeviceType {
        let Self { sbox_degree, half_rounds, internal_rounds, .. } = self;
        let list = |values: &[F], item: fn(F) -> String| {
            Vec::from_iter(values.iter().copied().map(item)).join(", ")
        };
        let name = format!(
            "poseidon2::Permutation<{sbox_degree}, {half_rounds}, {internal_rounds}, \
             poseidon2::RoundConstants<{}>, {}>",
            list(&self.round_constants, stored_word),
            list(&self.diagonal, diagonal_entry),
        );
        let headers = F::headers().include([
            source!("poseidon2.cuh" in "limbwise"),
            source!("poseidon2_arithmetic.cuh" in "limbwise"),
        ]);
        DeviceType { name, header: "limbwise/poseidon2.cuh", headers }
    }
}

/// Tells a 31-bit Montgomery field from Goldilocks.
fn is_monty31<F>() -> bool {
    size_of::<F>() == size_of::<u32>()
}

/// Returns the word that stores an element, as a C++ literal.
fn stored_word<F: Field>(value: F) -> String {
    let stored = if is_monty31::<F>() { value * F::from(1u64 << 32) } else { value };
    format!("{:#x}u", stored.into_bigint().as_ref()[0])
}

/// Returns the C++ type that multiplies by a diagonal entry most cheaply. Entries such as 3 and 4
/// take the general product, which has fewer instructions than a chain of modular additions.
fn diagonal_entry<F: Field>(entry: F) -> String {
    if let Some(value) = [1, -1, 2, -2].into_iter().find(|&value: &i32| entry == F::from(value)) {
        return format!("poseidon2::Small<{value}>");
    }
    let max_shift = if is_monty31::<F>() { F::TWO_ADICITY } else { 0 };
    let mut fractions = (1..=max_shift).flat_map(|shift| [(1, shift), (-1, shift)]);
    match fractions
        .find(|&(sign, shift): &(i32, _)| entry * F::from(1u64 << shift) == F::from(sign))
    {
        Some((sign, shift)) => format!("poseidon2::InversePowerOfTwo<{sign}, {shift}>"),
        None => format!("poseidon2::General<{}>", stored_word(entry)),
    }
}
