//! From a set of lazy results to one operation.

use std::collections::hash_map::Entry;
use std::slice;

use limbwise_runtime::{Error, Result};
use rustc_hash::FxHashMap;

use super::components::Component;
use super::expressions::Expressions;
use super::{Encrypted, Form};
use crate::integer::blocks::Limits;
use crate::integer::circuit::Circuit;
use crate::integer::combine::POOL;
use crate::integer::inputs::Input;
use crate::integer::integers::IntegerType;
use crate::integer::operation::Target;
use crate::integer::schedule::{Schedule, Scheduler};
use crate::integer::{Blocks, Integers, Operation, ServerKey};

/// A result that [`ServerKey::run`] can compute: an [`Encrypted`], the stored form of one, or a
/// reference to either.
pub trait Lazy: sealed::Sealed<Self::Output> {
    /// What the result is once it has been run.
    type Output;
}

pub(crate) mod sealed {
    use super::*;

    /// An operation, and the error of its first bad result.
    pub(crate) type Planned<'a, T> = (Operation<'a, Vec<Result<T>>>, Option<Error>);

    pub trait Sealed<T> {
        fn plan<'a>(key: &'a ServerKey, results: &[&Self]) -> Result<Planned<'a, T>>;
    }
}

impl Lazy for Encrypted {
    type Output = Integers;
}

impl sealed::Sealed<Integers> for Encrypted {
    fn plan<'a>(key: &'a ServerKey, results: &[&Self]) -> Result<sealed::Planned<'a, Integers>> {
        let results = Vec::from_iter(results.iter().map(|&result| slice::from_ref(result)));
        let program = key.program(&results, Form::Digits)?;
        let error = program.first_error();
        Ok((program.operation(key, |results| results), error))
    }
}

impl<L: Lazy> Lazy for &L {
    type Output = L::Output;
}

impl<L: Lazy> sealed::Sealed<L::Output> for &L {
    fn plan<'a>(key: &'a ServerKey, results: &[&Self]) -> Result<sealed::Planned<'a, L::Output>> {
        L::plan(key, &Vec::from_iter(results.iter().map(|&&result| result)))
    }
}

/// # Programs
impl ServerKey {
    /// Computes some results together, and returns without waiting for the GPU. See [`Encrypted`] for
    /// an example.
    ///
    /// Handles stay lazy, so a second run repeats their work. To go on from a result, convert it to a
    /// new handle with `into`.
    ///
    /// # Errors
    ///
    /// The first error that [`Self::plan`] would give for any of the results, before anything runs,
    /// and the errors of [`Operation::run`].
    pub fn run<L: Lazy, const N: usize>(&self, results: [L; N]) -> Result<[L::Output; N]> {
        let (operation, error) = L::plan(self, &results.each_ref())?;
        let mut results = error.map_or(Ok(operation), Err)?.run()?.into_iter().flatten();
        Ok(std::array::from_fn(|_| results.next().expect("one for each handle")))
    }

    /// Plans any number of results together. The operation gives each result, or the reason why it is
    /// bad, so one bad transaction does not stop the others.
    ///
    /// A result is bad if it depends on a [bad operation](Encrypted#errors), or on integers that do
    /// not match the key or its device, or exceed its limits on degree and noise level.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](limbwise_runtime::Error::Invalid) if the key is unfit for integers. They need
    /// a message modulus of at least 2, a carry modulus at least as large, and a noise limit above the
    /// message modulus. Also if the results are stored forms, and the key lacks a part that they need.
    ///
    /// # Examples
    ///
    /// ```
    /// use limbwise_fhe_pbs::Encrypted;
    /// use tfhe::FheUint8;
    /// use tfhe::prelude::*;
    ///
    /// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
    /// # let (client, key) = toy::keys()?;
    /// let [a, b] = [7u8, 9].map(|x| Encrypted::from_tfhe(&key, &[FheUint8::encrypt(x, &client)]));
    /// let operation = key.plan([&a ^ &b, &a & &b, &a / 0])?;
    /// assert_eq!((operation.bootstraps(), operation.waves()), (8, 1));
    ///
    /// let results = operation.run()?;
    /// assert!(results[0].is_ok() && results[1].is_ok() && results[2].is_err());
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    pub fn plan<L: Lazy>(
        &self,
        results: impl IntoIterator<Item = L>,
    ) -> Result<Operation<'_, Vec<Result<L::Output>>>> {
        let results = Vec::from_iter(results);
        L::plan(self, &Vec::from_iter(&results)).map(|(operation, _)| operation)
    }

    /// Plans one result, and fails if it is bad.
    pub(crate) fn single(&self, result: Encrypted) -> Result<Program> {
        let program = self.program(&[&[result]], Form::Digits)?;
        program.first_error().map_or(Ok(program), Err)
    }

    pub(crate) fn program(&self, results: &[&[Encrypted]], form: Form) -> Result<Program> {
        Program::new(self.circuit(), self.max_wave(), results, form, &self.limits())
    }
}

/// The type and the length of one batch.
pub(crate) type Part = (IntegerType, usize);

/// The schedule of a set of results, which has a destination for each good one. A result has the
/// blocks of one or more batches, end to end.
pub(crate) struct Program {
    pub(crate) schedule: Schedule,
    pub(crate) inputs: Vec<Input>,
    pub(crate) results: Vec<Result<Vec<Part>>>,
}

impl Program {
    pub(super) fn new(
        mut circuit: Circuit,
        max_wave: usize,
        results: &[&[Encrypted]],
        form: Form,
        limits: &Limits,
    ) -> Result<Self> {
        let _span = tracing::info_span!("plan", results = results.len()).entered();
        circuit.check_radix()?;
        let (mut expressions, mut lens, mut outputs) =
            (Expressions::new(limits), Vec::new(), Vec::new());
        let mut parts = Vec::with_capacity(results.len());
        for result in results {
            let batches = result
                .iter()
                .map(|batch| batch.node().and_then(|node| Ok((node.kind, expressions.of(node)?))));
            parts.push(batches.collect::<Result<Vec<_>>>().map(|batches| {
                let mut len = 0;
                for (kind, integers) in &batches {
                    for &integer in integers.iter() {
                        outputs.push((integer, [lens.len(), len]));
                        len += form.blocks(kind.width(circuit.encoding));
                    }
                }
                lens.push(len);
                batches.iter().map(|(kind, integers)| (*kind, integers.len())).collect()
            }));
        }

        let (mut scheduler, mut plans) = (Scheduler::new(max_wave, lens), FxHashMap::default());
        for Component { shape, operands, outputs } in
            expressions.components(&outputs, circuit.encoding)
        {
            let plan = match plans.entry(shape) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let plan = new.key().plan(&mut circuit, form)?;
                    new.insert(plan)
                }
            };
            scheduler.add(plan, &operands, &outputs);
        }

        let mut schedule = scheduler.finish(&circuit);
        let mut inputs = Vec::from_iter(expressions.inputs.into_values());
        for (source, input) in (POOL + 1..).zip(&mut inputs) {
            if let Input::Derived(batch) = input {
                let terms = schedule.terms.iter_mut().filter(|[own, ..]| *own == source);
                batch.keep(terms.map(|[_, index, ..]| index));
            }
        }
        Ok(Self { schedule, inputs, results: parts })
    }

    pub(crate) fn first_error(&self) -> Option<Error> {
        self.results.iter().find_map(|result| result.as_ref().err()).cloned()
    }

    /// The operation that runs a program whose results are single batches, and gives what `wrap`
    /// makes of them.
    pub(crate) fn operation<T: 'static>(
        self,
        key: &ServerKey,
        wrap: fn(Vec<Result<Integers>>) -> T,
    ) -> Operation<'_, T> {
        let Self { schedule, inputs, results } = self;
        let typed = move |computed: Vec<Blocks>| {
            let mut computed = computed.into_iter();
            let mut next = |parts: Vec<Part>| Integers {
                blocks: computed.next().expect("a good result"),
                kind: parts[0].0,
            };
            wrap(results.into_iter().map(|result| result.map(&mut next)).collect())
        };
        Operation::new(key, schedule, inputs, Target::New(Box::new(typed)))
    }
}
