//! From a set of lazy results to one operation.

use std::borrow::Borrow;
use std::collections::hash_map::Entry;

use limbwise_runtime::Result;
use rustc_hash::FxHashMap;

use super::Encrypted;
use super::components::Component;
use super::expressions::Expressions;
use crate::integer::blocks::Limits;
use crate::integer::circuit::Circuit;
use crate::integer::integers::IntegerType;
use crate::integer::operation::Target;
use crate::integer::schedule::{Schedule, Scheduler};
use crate::integer::{Blocks, Integers, Operation, ServerKey};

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
    pub fn run<const N: usize>(
        &self,
        results: [impl Borrow<Encrypted>; N],
    ) -> Result<[Integers; N]> {
        let program = self.all_or_none(results)?;
        let results = program.operation(self, |results| results).run()?.into_iter();
        Ok(results.collect::<Result<Vec<_>>>()?.try_into().expect("one for each handle"))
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
    /// message modulus.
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
    pub fn plan(
        &self,
        results: impl IntoIterator<Item: Borrow<Encrypted>>,
    ) -> Result<Operation<'_, Vec<Result<Integers>>>> {
        Ok(self.program(results)?.operation(self, |results| results))
    }

    /// Plans some results, and fails with the error of the first bad one.
    pub(crate) fn all_or_none(
        &self,
        results: impl IntoIterator<Item: Borrow<Encrypted>>,
    ) -> Result<Program> {
        let program = self.program(results)?;
        let error = program.results.iter().find_map(|result| result.as_ref().err());
        error.cloned().map_or(Ok(program), Err)
    }

    fn program(&self, results: impl IntoIterator<Item: Borrow<Encrypted>>) -> Result<Program> {
        let results = Vec::from_iter(results);
        let results = Vec::from_iter(results.iter().map(Borrow::borrow));
        Program::new(self.circuit(), self.max_wave(), &results, &self.limits())
    }
}

/// The schedule of a set of results, which has a destination for each good one.
pub(crate) struct Program {
    pub(crate) schedule: Schedule,
    pub(crate) operands: Vec<Blocks>,
    pub(super) results: Vec<Result<IntegerType>>,
}

impl Program {
    pub(super) fn new(
        mut circuit: Circuit,
        max_wave: usize,
        results: &[&Encrypted],
        limits: &Limits,
    ) -> Result<Self> {
        let _span = tracing::info_span!("plan", results = results.len()).entered();
        circuit.check_radix()?;
        let (mut expressions, mut lens, mut outputs) =
            (Expressions::new(limits), Vec::new(), Vec::new());
        let mut kinds = Vec::with_capacity(results.len());
        for result in results {
            kinds.push(result.node().and_then(|node| {
                let (integers, width) = (expressions.of(node)?, node.kind.width(circuit.encoding));
                outputs.extend(
                    (0..)
                        .step_by(width)
                        .zip(integers.iter().copied())
                        .map(|(start, own)| (own, [lens.len(), start])),
                );
                lens.push(node.len * width);
                Ok(node.kind)
            }));
        }

        let (mut scheduler, mut plans) = (Scheduler::new(max_wave, lens), FxHashMap::default());
        for Component { shape, operands, outputs } in
            expressions.components(&outputs, circuit.encoding)
        {
            let plan = match plans.entry(shape) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => {
                    let plan = new.key().plan(&mut circuit)?;
                    new.insert(plan)
                }
            };
            scheduler.add(plan, &operands, &outputs);
        }
        let operands = expressions.stored.values().map(|&blocks| blocks.clone()).collect();
        Ok(Self { schedule: scheduler.finish(&circuit), operands, results: kinds })
    }

    /// The operation that runs the program, and gives what `wrap` makes of its results.
    pub(crate) fn operation<T: 'static>(
        self,
        key: &ServerKey,
        wrap: fn(Vec<Result<Integers>>) -> T,
    ) -> Operation<'_, T> {
        let Self { schedule, operands, results } = self;
        let typed = move |computed: Vec<Blocks>| {
            let mut computed = computed.into_iter();
            let mut next =
                |kind| Integers { blocks: computed.next().expect("a good result"), kind };
            wrap(results.into_iter().map(|result| result.map(&mut next)).collect())
        };
        Operation::new(key, schedule, operands, Target::New(Box::new(typed)))
    }
}
