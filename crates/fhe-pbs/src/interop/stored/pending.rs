//! The lazy handles to stored forms, and how a run plans them.

use std::borrow::Borrow;
use std::fmt::{self, Debug};
use std::marker::PhantomData;
use std::sync::Arc;

use limbwise_runtime::{Buffer, Plain, Result};

use super::outputs::{ListPlan, Output};
use super::sinks::{Compress, Squash};
use super::{Compressed, CompressedSquashed, Compression, Squashed, Squashing, required};
use crate::integer::graph::Form;
use crate::integer::graph::run::Program;
use crate::integer::graph::run::sealed::{Planned, Sealed};
use crate::integer::operation::{Sink, Target};
use crate::integer::{Encrypted, Lazy, Operation, ServerKey};

/// A lazy handle to a stored form of encrypted integers, which [`ServerKey::run`] turns into a `T`:
/// [`Compressed`], [`Squashed`] or [`CompressedSquashed`].
///
/// All results of one run have the same `T`, and are compressed or squashed as one batch. To get two
/// forms of a value for the work of one, run its [`Encrypted`] first, and go on from the result.
#[must_use = "a handle does nothing until it is run"]
pub struct Pending<T> {
    batches: Vec<Encrypted>,
    /// Whether all integers share one list. Otherwise each has its own.
    is_one_list: bool,
    output: PhantomData<fn() -> T>,
}

impl<T> Pending<T> {
    fn new(batches: Vec<Encrypted>, is_one_list: bool) -> Self {
        Self { batches, is_one_list, output: PhantomData }
    }
}

impl<T> Clone for Pending<T> {
    fn clone(&self) -> Self {
        Self::new(self.batches.clone(), self.is_one_list)
    }
}

impl<T> Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pending").field(&self.batches).finish()
    }
}

/// # Stored forms
impl Encrypted {
    /// Compresses each integer into a `CompressedCiphertextList` of its own. The bytes are those of
    /// TFHE-rs, for the integer as it was imported or as it would be exported. A list has only
    /// whole blocks, so a `u7` comes back as a `u8`.
    ///
    /// # Examples
    ///
    /// ```
    /// use limbwise_fhe_pbs::{Encrypted, Export};
    /// use tfhe::FheUint8;
    /// use tfhe::prelude::*;
    ///
    /// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
    /// # let (client, key) = toy::stored_keys()?;
    /// let counter = Encrypted::from_tfhe(&key, &[FheUint8::encrypt(41u8, &client)]);
    /// let [stored] = key.run([counter.compress()])?;
    /// let lists: Vec<tfhe::CompressedCiphertextList> = stored.to_tfhe()?;
    ///
    /// let counter = &Encrypted::decompress(&key, &lists[0])?[0];
    /// let [next] = key.run([counter + 1])?;
    /// let next: u8 = next.to_tfhe::<FheUint8>(Export::Conformant)?[0].decrypt(&client);
    /// assert_eq!(next, 42);
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    pub fn compress(&self) -> Pending<Compressed> {
        Pending::new(vec![self.clone()], false)
    }

    /// Compresses all integers of some batches into one list. The batches may differ in type.
    pub fn compress_together(
        batches: impl IntoIterator<Item: Borrow<Self>>,
    ) -> Pending<Compressed> {
        Pending::new(batches.into_iter().map(|batch| batch.borrow().clone()).collect(), true)
    }

    /// Bootstraps each pair of blocks into the modulus 2^128, for a threshold decryption.
    ///
    /// # Examples
    ///
    /// ```
    /// use limbwise_fhe_pbs::Encrypted;
    /// use tfhe::prelude::*;
    /// use tfhe::{FheUint8, SquashedNoiseFheUint};
    ///
    /// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
    /// # let (client, key) = toy::stored_keys()?;
    /// let byte = Encrypted::from_tfhe(&key, &[FheUint8::encrypt(99u8, &client)]);
    /// let [squashed] = key.run([byte.squash_noise()])?;
    /// let clear: u8 = squashed.to_tfhe::<SquashedNoiseFheUint>()?[0].decrypt(&client);
    /// assert_eq!(clear, 99);
    ///
    /// let [stored] = key.run([byte.squash_noise().compress()])?;
    /// let squashed: SquashedNoiseFheUint = stored.to_tfhe()?[0].get(0).unwrap().unwrap();
    /// let clear: u8 = squashed.decrypt(&client);
    /// assert_eq!(clear, 99);
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    pub fn squash_noise(&self) -> Pending<Squashed> {
        Pending::new(vec![self.clone()], false)
    }
}

impl Pending<Squashed> {
    /// Compresses each squashed integer into a `CompressedSquashedNoiseCiphertextList` of its own. See
    /// [`Encrypted::squash_noise`] for an example.
    pub fn compress(&self) -> Pending<CompressedSquashed> {
        Pending::new(self.batches.clone(), false)
    }

    /// Compresses all squashed integers of some batches into one list. The batches may differ in type.
    pub fn compress_together(
        batches: impl IntoIterator<Item: Borrow<Self>>,
    ) -> Pending<CompressedSquashed> {
        let batches = batches.into_iter().flat_map(|own| own.borrow().batches.clone());
        Pending::new(batches.collect(), true)
    }
}

impl<T> Lazy for Pending<T>
where
    Self: Sealed<T>,
{
    type Output = T;
}

impl Sealed<Compressed> for Pending<Compressed> {
    fn plan<'a>(key: &'a ServerKey, results: &[&Self]) -> Result<Planned<'a, Compressed>> {
        let own = required(&key.stored.compression, "a compression key", "enable_compression")?;
        let shape = own.shape;
        Results::new(key, results, Form::Carries)?
            .compress(None, own, move |output| Compressed { output, shape })
    }
}

impl Sealed<Squashed> for Pending<Squashed> {
    fn plan<'a>(key: &'a ServerKey, results: &[&Self]) -> Result<Planned<'a, Squashed>> {
        let (own, results) = (squashing(key)?, Results::new(key, results, Form::Pairs)?);
        let (count, words) = (results.program.schedule.result_blocks(), own.output_words());
        let bytes = move |list: &ListPlan| list.blocks * words * size_of::<u128>();
        Ok(results
            .through(Squash { key: own, count }, bytes, move |output| Squashed { output, words }))
    }
}

impl Sealed<CompressedSquashed> for Pending<CompressedSquashed> {
    fn plan<'a>(key: &'a ServerKey, results: &[&Self]) -> Result<Planned<'a, CompressedSquashed>> {
        let (squashing, name) = (squashing(key)?, "a compression key for squashed noise");
        let own =
            required(&key.stored.squashed_compression, name, "enable_noise_squashing_compression")?;
        let (results, shape) = (Results::new(key, results, Form::Pairs)?, own.shape);
        results.compress(Some(squashing), own, move |output| CompressedSquashed { output, shape })
    }
}

fn squashing(key: &ServerKey) -> Result<Arc<Squashing>> {
    required(&key.stored.squashing, "a noise squashing key", "enable_noise_squashing").cloned()
}

/// The program that gives the blocks of some results, and the lists of each good result.
struct Results<'a> {
    key: &'a ServerKey,
    program: Program,
    lists: Vec<Result<Vec<ListPlan>>>,
}

impl<'a> Results<'a> {
    fn new<T>(key: &'a ServerKey, results: &[&Pending<T>], form: Form) -> Result<Self> {
        let batches = Vec::from_iter(results.iter().map(|result| &result.batches[..]));
        let program = key.program(&batches, form)?;
        let list = |kinds: Vec<_>| ListPlan::new(kinds, form, key.encoding());
        let lists = program.results.iter().cloned().zip(results).map(|(parts, result)| {
            let kinds = parts?.into_iter().flat_map(|(kind, len)| std::iter::repeat_n(kind, len));
            Ok(match result.is_one_list {
                true => vec![list(kinds.collect())],
                false => kinds.map(|kind| list(vec![kind])).collect(),
            })
        });
        Ok(Self { key, lists: lists.collect(), program })
    }

    fn compress<W: Plain + Debug, T>(
        self,
        squashing: Option<Arc<Squashing>>,
        compression: &Arc<Compression<W>>,
        wrap: impl Fn(Output) -> T + Send + Sync + 'static,
    ) -> Result<Planned<'a, T>> {
        let (per_glwe, words) =
            (compression.shape.per_glwe, compression.key.parameters().output_len());
        let lists = self.lists.iter().flatten().flatten();
        let counts = Vec::from_iter(lists.flat_map(|list| list.glwes(per_glwe)));
        let bytes = move |list: &ListPlan| list.glwes(per_glwe).count() * words * size_of::<W>();
        Ok(self.through(Compress::new(squashing, compression.clone(), &counts)?, bytes, wrap))
    }

    /// Each list has `bytes` of the sink's output, and `wrap` makes a result of its lists.
    fn through<T>(
        self,
        sink: impl Sink + 'static,
        bytes: impl Fn(&ListPlan) -> usize + Send + Sync + 'static,
        wrap: impl Fn(Output) -> T + Send + Sync + 'static,
    ) -> Planned<'a, T> {
        let Self { key, program, lists } = self;
        let (error, format) = (program.first_error(), key.format.clone());
        let split = move |buffer: Buffer<u8>, transfers: limbwise_runtime::Device| {
            let (buffer, mut end) = (Arc::new(buffer), 0);
            let mut result = |lists: Vec<ListPlan>| {
                let start = end;
                end += lists.iter().map(&bytes).sum::<usize>();
                let (buffer, transfers, format) =
                    (buffer.clone(), transfers.clone(), format.clone());
                wrap(Output { buffer, bytes: start..end, transfers, format, lists })
            };
            lists.into_iter().map(|lists| lists.map(&mut result)).collect()
        };
        let target = Target::Through(Box::new(sink), Box::new(split));
        (Operation::new(key, program.schedule, program.inputs, target), error)
    }
}
