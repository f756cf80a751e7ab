//! AIRs with seeded constraints, which have every feature of Plonky3's AIRs or the shape of a zkVM's.

use std::borrow::Cow;

use p3_air::{Air, AirBuilder, BaseAir, ExtensionBuilder, WindowAccess};
use p3_field::{Field, PrimeCharacteristicRing};
use p3_lookup::{Count, InteractionBuilder};
use p3_matrix::dense::RowMajorMatrix;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

const FLAGS: usize = 7;
const INPUTS: usize = 9;
/// The columns that are drawn at random, and not computed. The first input counts the rows.
const GIVEN: usize = FLAGS + INPUTS;
const COUNTER: usize = FLAGS;
/// Tuples of two or more inputs are padded with zeros to this width.
const TUPLE: usize = 6;

/// The dimensions of a [`Seeded`] AIR.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// The log2 of the number of rows.
    pub log_height: usize,
    /// The number of computed columns, besides 16 that are given. Each has two constraints.
    pub results: usize,
    /// The degree of those constraints, from 2.
    pub degree: usize,
    /// The number of preprocessed columns.
    pub preprocessed: usize,
    /// The number of periodic columns.
    pub periodic: usize,
    /// Whether there are public values, boundary constraints and a constraint over the extension.
    pub has_boundaries: bool,
    /// Whether constraints read the next row.
    pub reads_next: bool,
    /// The lookups that [`WithLookups`] adds.
    pub lookups: Lookups,
}

/// The lookups of an AIR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lookups {
    /// None.
    None,
    /// Five on one bus. AIR 2k sends a tuple of inputs where a flag is set, and AIR 2k + 1 receives it.
    Bus,
    /// Those, one of two exclusive tuples, and a local lookup.
    EveryKind,
}

impl Shape {
    /// The shape of each AIR of `limbwise_airs::Statement::wide`: 50 columns and 75 constraints.
    pub const fn wide(log_height: usize) -> Self {
        Self {
            log_height,
            results: 34,
            degree: 3,
            preprocessed: 0,
            periodic: 0,
            has_boundaries: false,
            reads_next: false,
            lookups: Lookups::Bus,
        }
    }

    /// Draws all but the height.
    pub fn random(log_height: usize, rng: &mut impl Rng) -> Self {
        Self {
            log_height,
            results: rng.gen_range(0..20),
            degree: rng.gen_range(2..=7),
            preprocessed: rng.gen_range(0..3),
            periodic: rng.gen_range(0..3),
            has_boundaries: rng.r#gen(),
            reads_next: rng.r#gen(),
            lookups: [Lookups::None, Lookups::Bus, Lookups::EveryKind][rng.gen_range(0..3)],
        }
    }
}

/// What a formula reads. The second number of a cell is its offset.
#[derive(Clone, Copy, Debug)]
enum Operand {
    Main(usize, usize),
    Preprocessed(usize, usize),
    Periodic(usize),
    Public(usize),
}

/// A product, minus a multiple of one more operand.
#[derive(Clone, Debug)]
struct Formula(Vec<Operand>, u32, Operand);

impl Formula {
    fn evaluate<R: PrimeCharacteristicRing>(&self, read: impl Fn(Operand) -> R) -> R {
        let Self(factors, multiple, last) = self;
        factors.iter().map(|&factor| read(factor)).product::<R>()
            - read(*last) * R::from_u32(*multiple)
    }
}

/// An AIR of flags, inputs and results. For each result, a flag selects one of two formulas over
/// earlier columns.
#[derive(Clone, Debug)]
pub struct Seeded {
    number: usize,
    /// Its dimensions.
    pub shape: Shape,
    results: Vec<(usize, [Formula; 2])>,
}

impl Seeded {
    /// The AIR's number is the seed of its constraints.
    pub fn new(number: usize, shape: Shape) -> Self {
        let rng = &mut ChaCha8Rng::seed_from_u64(number as u64);
        let mut operands = Vec::new();
        for offset in 0..=usize::from(shape.reads_next) {
            operands.extend((FLAGS..GIVEN).map(|column| Operand::Main(column, offset)));
            operands.extend((0..shape.preprocessed).map(|i| Operand::Preprocessed(i, offset)));
        }
        operands.extend((0..shape.periodic).map(Operand::Periodic));
        operands.extend(shape.has_boundaries.then_some(Operand::Public(1)));
        let results = (GIVEN..GIVEN + shape.results).map(|column| {
            let formulas = [(); 2].map(|()| {
                let mut draw = || *operands.choose(rng).expect("there are inputs");
                let (factors, last) = ((1..shape.degree).map(|_| draw()).collect(), draw());
                Formula(factors, rng.r#gen(), last)
            });
            operands.push(Operand::Main(column, 0));
            (rng.gen_range(0..FLAGS), formulas)
        });
        Self { number, shape, results: results.collect() }
    }

    /// Returns the counter's first and last value, if the AIR has boundaries.
    pub fn public_values<F: Field>(&self) -> Vec<F> {
        let ends = [3, 2 + (1 << self.shape.log_height)].map(F::from_usize);
        ends.into_iter().filter(|_| self.shape.has_boundaries).collect()
    }

    /// Returns a valid trace. AIRs 2k and 2k + 1 of one height have the same flags and inputs.
    pub fn trace<F: Field>(&self) -> RowMajorMatrix<F> {
        let (height, width) = (1 << self.shape.log_height, BaseAir::<F>::width(self));
        let given = |row: usize| {
            let mut rng = ChaCha8Rng::seed_from_u64((self.number / 2) as u64);
            rng.set_stream(row as u64);
            std::array::from_fn::<F, GIVEN, _>(|column| match column {
                ..FLAGS => F::from_bool(rng.r#gen()),
                COUNTER => F::from_usize(3 + row),
                _ => F::from_u64(rng.r#gen()),
            })
        };
        let (periodic, public_values) = (self.periodic_columns(), self.public_values());
        let mut values = F::zero_vec(height * width);
        values.par_chunks_mut(width).enumerate().for_each(|(row, cells)| {
            cells[..GIVEN].copy_from_slice(&given(row));
            let next = given((row + 1) % height);
            for (column, (flag, formulas)) in (GIVEN..).zip(&self.results) {
                let formula = &formulas[usize::from(cells[*flag] == F::ZERO)];
                cells[column] = formula.evaluate(|operand| match operand {
                    Operand::Main(index, 0) => cells[index],
                    Operand::Main(index, _) => next[index],
                    Operand::Preprocessed(index, offset) => fixed((row + offset) % height, index),
                    Operand::Periodic(index) => periodic[index][row % periodic[index].len()],
                    Operand::Public(index) => public_values[index],
                });
            }
        });
        RowMajorMatrix::new(values, width)
    }

    fn next_columns(&self, width: usize) -> Vec<usize> {
        (0..width).filter(|_| self.shape.reads_next).collect()
    }

    /// Constrains the flags and the results.
    fn constrain<AB: AirBuilder<F: Field>>(&self, builder: &mut AB) {
        let main = builder.main();
        let cells = main.current_slice();
        for &flag in &cells[..FLAGS] {
            builder.assert_bool(flag);
        }
        for (column, (flag, formulas)) in (GIVEN..).zip(&self.results) {
            let [when_set, otherwise] = formulas.each_ref().map(|formula| {
                formula.evaluate::<AB::Expr>(|operand| match operand {
                    Operand::Main(index, 0) => cells[index].into(),
                    Operand::Main(index, _) => main.next_slice()[index].into(),
                    Operand::Preprocessed(index, 0) => {
                        builder.preprocessed().current_slice()[index].into()
                    }
                    Operand::Preprocessed(index, _) => {
                        builder.preprocessed().next_slice()[index].into()
                    }
                    Operand::Periodic(index) => builder.periodic_values()[index].into(),
                    Operand::Public(index) => builder.public_values()[index].into(),
                })
            });
            builder.when(cells[*flag]).assert_eq(cells[column], when_set);
            builder.when(AB::Expr::ONE - cells[*flag]).assert_eq(cells[column], otherwise);
        }
    }
}

/// A cell of a preprocessed or a periodic column.
fn fixed<F: Field>(row: usize, column: usize) -> F {
    F::from_usize(row + 5 * column + 2).cube()
}

impl<F: Field> BaseAir<F> for Seeded {
    fn width(&self) -> usize {
        GIVEN + self.shape.results
    }

    fn preprocessed_width(&self) -> usize {
        self.shape.preprocessed
    }

    fn preprocessed_trace(&self) -> Option<RowMajorMatrix<F>> {
        let width = self.shape.preprocessed;
        let cells = (0..width << self.shape.log_height).map(|i| fixed(i / width, i % width));
        (width > 0).then(|| RowMajorMatrix::new(cells.collect(), width))
    }

    fn num_periodic_columns(&self) -> usize {
        self.shape.periodic
    }

    fn periodic_columns(&self) -> Cow<'_, [Vec<F>]> {
        let period =
            |column: usize| 1usize << ((self.number + 2 * column) % (self.shape.log_height + 1));
        let column = |column| (0..period(column)).map(|row| fixed(row, column)).collect();
        (0..self.shape.periodic).map(column).collect()
    }

    fn num_public_values(&self) -> usize {
        2 * usize::from(self.shape.has_boundaries)
    }

    fn main_next_row_columns(&self) -> Vec<usize> {
        self.next_columns(GIVEN)
    }

    fn preprocessed_next_row_columns(&self) -> Vec<usize> {
        self.next_columns(self.shape.preprocessed)
    }
}

impl<AB: ExtensionBuilder<F: Field>> Air<AB> for Seeded {
    fn eval(&self, builder: &mut AB) {
        let main = builder.main();
        let (flag, counter) = (main.current_slice()[0], main.current_slice()[COUNTER]);
        if self.shape.has_boundaries {
            let [first, last] = [0, 1].map(|index| builder.public_values()[index]);
            builder.when_first_row().assert_eq(counter, first);
            builder.assert_zero_ext(AB::ExprEF::from(AB::EF::GENERATOR) * flag.into().bool_check());
            builder.when_last_row().assert_eq(counter, last);
        }
        if self.shape.reads_next {
            builder.when_transition().assert_one(main.next_slice()[COUNTER] - counter);
        }
        self.constrain(builder);
    }
}

/// A [`Seeded`] AIR with its lookups, for `prove_batch`.
#[derive(Clone, Debug)]
pub struct WithLookups(pub Seeded);

impl WithLookups {
    /// Returns a sender and a receiver of each shape. Their numbers start at twice `seed`.
    pub fn pairs(seed: usize, shapes: impl IntoIterator<Item = Shape>) -> Vec<Self> {
        let shapes = shapes.into_iter().flat_map(|shape| [shape; 2]);
        (2 * seed..).zip(shapes).map(|(number, shape)| Self(Seeded::new(number, shape))).collect()
    }

    /// Returns 20 AIRs of 2^12 to 2^20 rows, like those of `limbwise_airs::Statement::wide`, with
    /// `2^shrink` times fewer rows.
    pub fn wide(shrink: usize) -> Vec<Self> {
        Self::pairs(0, (12..=20).chain([20]).map(|log: usize| Shape::wide(log - shrink)))
    }
}

macro_rules! delegate {
    ($($method:ident -> $result:ty;)*) => {$(
        fn $method(&self) -> $result {
            BaseAir::<F>::$method(&self.0)
        }
    )*};
}

impl<F: Field> BaseAir<F> for WithLookups {
    delegate! {
        width -> usize;
        preprocessed_width -> usize;
        preprocessed_trace -> Option<RowMajorMatrix<F>>;
        num_periodic_columns -> usize;
        periodic_columns -> Cow<'_, [Vec<F>]>;
        num_public_values -> usize;
        main_next_row_columns -> Vec<usize>;
        preprocessed_next_row_columns -> Vec<usize>;
    }
}

impl<AB: ExtensionBuilder<F: Field> + InteractionBuilder> Air<AB> for WithLookups {
    fn eval(&self, builder: &mut AB) {
        let Seeded { number, shape, .. } = self.0;
        self.0.eval(builder);
        let main = builder.main();
        let cell = |column: usize| -> AB::Expr { main.current_slice()[column].into() };
        let count = |count: AB::Expr| match number % 2 {
            0 => Count::bounded(count, 1),
            _ => -Count::bounded(count, 1),
        };
        let tuple = |lookup: usize| {
            let inputs = (FLAGS + lookup % 4..).take(2 + (number / 2 + lookup) % (TUPLE - 1));
            Vec::from_iter(inputs.map(cell).chain([AB::Expr::ZERO; TUPLE]).take(TUPLE))
        };
        for flag in (0..5).filter(|_| shape.lookups != Lookups::None) {
            builder.push_interaction("bus", tuple(flag), count(cell(flag)));
        }
        if shape.lookups == Lookups::EveryKind {
            let flags = [cell(5) * cell(6), cell(5) * (AB::Expr::ONE - cell(6))];
            let branches =
                flags.into_iter().zip(5..).map(|(f, k)| (f, count(AB::Expr::ONE), tuple(k)));
            builder.push_exclusive_interaction("bus", branches);

            // The values of the next row are a permutation of those of this one.
            let row = |offset: usize| {
                let pick = |current: &[AB::Var], next: &[AB::Var], index: usize| -> AB::Expr {
                    [current, next][offset][index].into()
                };
                let fixed = builder.preprocessed();
                let fixed = (0..shape.preprocessed)
                    .map(|index| pick(fixed.current_slice(), fixed.next_slice(), index));
                Vec::from_iter(fixed.chain([pick(
                    main.current_slice(),
                    main.next_slice(),
                    COUNTER,
                )]))
            };
            let tuples = [(row(0), 1.into()), (row(usize::from(shape.reads_next)), (-1).into())];
            builder.push_local_interaction(tuples);
        }
    }
}
