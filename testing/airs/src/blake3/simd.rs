//! Makes both traces of the hashes on all cores, 16 rows at a time, and proves them.

use std::array::from_fn;

use rayon::prelude::*;
use stwo::core::channel::{Blake2sChannel, Channel};
use stwo::core::fields::m31::M31;
use stwo::core::fields::qm31::QM31;
use stwo::core::pcs::PcsConfig;
use stwo::core::poly::circle::CanonicCoset;
use stwo::prover::backend::Column as _;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::backend::simd::column::BaseColumn;
use stwo::prover::backend::simd::m31::{N_LANES, PackedM31};
use stwo::prover::backend::simd::qm31::PackedQM31;
use stwo::prover::poly::circle::PolyOps;
use stwo::prover::{CommitmentSchemeProver, ProvingError};
use stwo_constraint_framework::{LogupTraceGenerator, Relation};

use super::air::{COLUMNS, Message, TABLE_LOG_SIZE, Words, Xor, XorTable, hash};
use super::protocol::{MerkleChannel, Proof, components};
use crate::{Column, Trace, commit};

type Lanes = [u32; N_LANES];

/// A byte that is the same in every row, or the cell of a column.
#[derive(Clone, Copy)]
enum Byte {
    Constant(u32),
    Cell(usize),
}

/// The two operands of each lookup, in the AIR's order.
#[derive(Default)]
struct Layout {
    width: usize,
    lookups: Vec<[Byte; 2]>,
}

impl Layout {
    fn take<const N: usize>(&mut self) -> [Byte; N] {
        self.width += N;
        from_fn(|i| Byte::Cell(self.width - N + i))
    }

    fn lookups() -> Vec<[Byte; 2]> {
        let mut layout = Self::default();
        hash(&mut layout);
        layout.lookups
    }
}

impl Words for Layout {
    type Word = [Byte; 4];

    fn constant(&mut self, value: u32) -> Self::Word {
        value.to_le_bytes().map(|byte| Byte::Constant(byte.into()))
    }

    fn input(&mut self, _: usize) -> Self::Word {
        let word = self.take();
        self.lookups.extend(word.map(|byte| [byte, Byte::Constant(0xff)]));
        word
    }

    fn add(&mut self, _: &[&Self::Word]) -> Self::Word {
        self.take()
    }

    fn xor(&mut self, a: &Self::Word, b: &Self::Word, bytes: usize) -> Self::Word {
        self.lookups.extend((0..4).map(|i| [a[i], b[i]]));
        let mut word = self.take();
        word.rotate_left(bytes);
        word
    }

    fn rotate_left(&mut self, _: &Self::Word, bits: u32) -> Self::Word {
        let (word, left) = (self.take(), self.take::<2>());
        self.lookups.extend(left.map(|left| [left, Byte::Constant((1 << bits) - 1)]));
        word
    }
}

/// Writes 16 rows, as the vector at `position` of each of `columns`.
struct Rows<'a, 'b> {
    messages: &'a [Message],
    columns: std::slice::IterMut<'a, &'b mut [PackedM31]>,
    position: usize,
}

impl Rows<'_, '_> {
    fn put(&mut self, cells: Lanes) {
        self.columns.next().expect("a column")[self.position] =
            PackedM31::from_array(cells.map(M31));
    }

    fn put_bytes(&mut self, word: Lanes) -> Lanes {
        (0..4).for_each(|byte| self.put(word.map(|lane| lane >> (8 * byte) & 0xff)));
        word
    }
}

impl Words for Rows<'_, '_> {
    type Word = Lanes;

    fn constant(&mut self, value: u32) -> Lanes {
        [value; N_LANES]
    }

    fn input(&mut self, index: usize) -> Lanes {
        self.put_bytes(from_fn(|lane| self.messages[lane][index]))
    }

    fn add(&mut self, terms: &[&Lanes]) -> Lanes {
        let add = |sum: Lanes, term: &&Lanes| from_fn(|lane| sum[lane].wrapping_add(term[lane]));
        self.put_bytes(terms.iter().fold([0; N_LANES], add))
    }

    fn xor(&mut self, a: &Lanes, b: &Lanes, bytes: usize) -> Lanes {
        self.put_bytes(from_fn(|lane| a[lane] ^ b[lane]))
            .map(|lane| lane.rotate_right(8 * bytes as u32))
    }

    fn rotate_left(&mut self, word: &Lanes, bits: u32) -> Lanes {
        let result = self.put_bytes(word.map(|lane| lane.rotate_left(bits)));
        self.put(word.map(|lane| (lane & 0xffff) >> (16 - bits)));
        self.put(word.map(|lane| lane >> (32 - bits)));
        result
    }
}

fn column(values: BaseColumn) -> Column {
    Column::new(CanonicCoset::new(values.len().ilog2()).circle_domain(), values)
}

fn operands(trace: &[Column], lookup: [Byte; 2], vector: usize) -> [Lanes; 2] {
    lookup.map(|byte| match byte {
        Byte::Constant(value) => [value; N_LANES],
        Byte::Cell(column) => trace[column].data[vector].to_array().map(|cell| cell.0),
    })
}

/// Returns the columns of the hashes, and then the table's multiplicities. The number of messages must
/// be a power of two, and at least 16.
pub fn trace(messages: &[Message]) -> Trace {
    const VECTORS_PER_TASK: usize = 64;
    let zeros = (0..COLUMNS).into_par_iter().map(|_| column(BaseColumn::zeros(messages.len())));
    let mut trace: Trace = zeros.collect();
    let mut tasks =
        Vec::from_iter(messages.chunks(VECTORS_PER_TASK * N_LANES).map(|own| (own, Vec::new())));
    for column in &mut trace {
        let parts = column.values.data.chunks_mut(VECTORS_PER_TASK);
        tasks.iter_mut().zip(parts).for_each(|((_, columns), part)| columns.push(part));
    }
    tasks.into_par_iter().for_each(|(messages, mut columns)| {
        for (position, messages) in messages.chunks(N_LANES).enumerate() {
            hash(&mut Rows { messages, columns: columns.iter_mut(), position });
        }
    });

    let (lookups, no_counts) = (Layout::lookups(), || vec![0u32; 1 << TABLE_LOG_SIZE]);
    let counts = lookups.into_par_iter().fold(no_counts, |mut counts, lookup| {
        for [a, b] in (0..messages.len() / N_LANES).map(|vector| operands(&trace, lookup, vector)) {
            (0..N_LANES).for_each(|lane| counts[(a[lane] << 8 | b[lane]) as usize] += 1);
        }
        counts
    });
    let counts = counts.reduce(no_counts, |a, b| a.iter().zip(b).map(|(a, b)| a + b).collect());
    trace.push(column(counts.into_iter().map(M31::from).collect()));
    trace
}

fn interaction(trace: &[Column], xor: &Xor) -> (Trace, QM31) {
    let combine = |[a, b]: [Lanes; 2]| -> PackedQM31 {
        xor.combine(
            &[a, b, from_fn(|lane| a[lane] ^ b[lane])]
                .map(|lanes| PackedM31::from_array(lanes.map(M31))),
        )
    };
    let mut logup = LogupTraceGenerator::new(trace[0].domain.log_size());
    for &pair in Layout::lookups().as_chunks::<2>().0 {
        logup.col_from_par_iter((0..trace[0].data.len()).into_par_iter().map(|vector| {
            let [first, second] = pair.map(|lookup| combine(operands(trace, lookup, vector)));
            (first + second, first * second)
        }));
    }
    let (mut columns, sum) = logup.finalize_last();

    let mut logup = LogupTraceGenerator::new(TABLE_LOG_SIZE);
    logup.col_from_par_iter(trace[COLUMNS].data.par_iter().enumerate().map(|(vector, &count)| {
        let rows: Lanes = from_fn(|lane| (N_LANES * vector + lane) as u32);
        (-PackedQM31::from(count), combine([rows.map(|row| row >> 8), rows.map(|row| row & 0xff)]))
    }));
    columns.extend(logup.finalize_last().0);
    (columns, sum)
}

/// Proves the hashes of `messages`.
///
/// # Errors
///
/// None, unless this module is wrong.
pub fn prove(
    messages: &[Message],
    config: PcsConfig,
    store_coefficients: bool,
) -> Result<Proof, ProvingError> {
    let (trace, log_size) = (trace(messages), messages.len().ilog2());
    let extended = log_size.max(TABLE_LOG_SIZE) + config.fri_config.log_blowup_factor;
    let twiddles = SimdBackend::precompute_twiddles(CanonicCoset::new(extended).half_coset());
    let mut scheme = CommitmentSchemeProver::<_, MerkleChannel>::new(config, &twiddles);
    scheme.store_polynomials_coefficients = store_coefficients;
    let channel = &mut Blake2sChannel::default();
    channel.mix_u64(log_size.into());
    commit(
        XorTable::columns().map(|values| column(values.into_iter().collect())).into(),
        &mut scheme,
        channel,
    );
    commit(trace.par_iter().cloned().collect(), &mut scheme, channel);

    let xor = Xor::draw(channel);
    let (columns, sum) = interaction(&{ trace }, &xor);
    channel.mix_felts(&[sum, -sum]);
    commit(columns, &mut scheme, channel);
    let (hashes, table) = components(log_size, xor, [sum, -sum]);
    Ok((sum, stwo::prover::prove(&[&hashes, &table], channel, scheme)?))
}
