//! The lazy handle, and the checks that need no key.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use limbwise_runtime::{Error, Result};
use num_bigint::BigInt;

use crate::core::check::{at_least, check_broadcast};
use crate::integer::inputs::Derived;
use crate::integer::integers::IntegerType;
use crate::integer::operand::Source;
use crate::integer::radix::Count;
use crate::integer::{Blocks, Comparison, Integers, Operand, Shift};

/// A lazy batch of encrypted integers of one type. It has Rust's operators, and the methods of
/// TFHE-rs' `FheUint`, `FheInt` and `FheBool`.
///
/// An operation only records itself. [`ServerKey::run`](crate::ServerKey::run) and
/// [`ServerKey::plan`](crate::ServerKey::plan) compute a set of results together: all bootstraps that
/// are ready share a wave, work that is unused or repeated is dropped, and carries wait until
/// something needs them. Clones are cheap, and a handle keeps its inputs on the GPU alive.
///
/// Operations apply to each integer of a batch, and a batch of one is broadcast. Operands must have
/// the same type, and either may be [clear](Operand). Integers wrap on overflow, and a boolean has
/// the type `u1`.
///
/// # Errors
///
/// No operation fails by itself. A bad one gives a handle that holds an [`Error::Invalid`], and passes
/// it on to everything that is computed from it. The error comes out when such a result is run, or
/// from [`Self::len`]. An operation is bad if:
///
/// - Its operands differ in type, or none of them is encrypted to give the type.
/// - A clear value lies outside that type.
/// - Two operands differ in length, and neither has a single integer.
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::{Encrypted, Export};
/// use tfhe::FheUint8;
/// use tfhe::prelude::*;
///
/// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
/// # let (client, key) = toy::keys()?;
/// let balances = Encrypted::from_tfhe(&key, &[50u8, 20].map(|x| FheUint8::encrypt(x, &client)));
/// let paid = balances.ge(30).select(30, Encrypted::encrypt_trivial(0u8));
///
/// let [left, total] = key.run([&balances - &paid, paid.sum()])?;
/// let left: Vec<FheUint8> = left.to_tfhe(Export::Conformant)?;
/// assert_eq!(Vec::<u8>::from_iter(left.iter().map(|x| x.decrypt(&client))), [20, 20]);
/// assert_eq!(total.len(), 1);
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone)]
#[must_use = "a handle does nothing until it is run"]
pub struct Encrypted(pub(crate) Result<Arc<Node>>);

pub(crate) struct Node {
    pub(crate) kind: IntegerType,
    pub(crate) len: usize,
    pub(super) recipe: Recipe,
    pub(super) operands: Vec<Arc<Node>>,
}

/// How a batch is made from its operands.
pub(super) enum Recipe {
    Stored(Blocks),
    /// A single integer that the run derives.
    Derived(Derived),
    Clear(Vec<BigInt>),
    /// An operation on the integers at each position.
    Each(Op),
    /// One operation on all the integers of a batch.
    All(Op),
    /// A balanced tree of an operation on two integers.
    Tree(Op),
    Slice(Range<usize>),
    Gather(Vec<usize>),
    Concat,
}

/// An operation on single integers. The type of its result is that of its node.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    /// The sum of any number of operands.
    Add,
    Sub,
    /// A product, which may be wider than its factors.
    Mul,
    Div,
    /// The remainder that its operand, a `Div`, has left.
    Rem,
    Abs,
    And,
    Or,
    Xor,
    Not,
    Compare(Comparison),
    Min,
    Max,
    /// Whether any of any number of booleans is set.
    Any,
    Select,
    Cast,
    Shift(Shift),
    ReverseBits,
    Count(Count),
    LookUp(Arc<[BigInt]>),
    /// Adds its second operand, which is fresh encryptions of zero, to the blocks of its first.
    #[cfg_attr(not(feature = "tfhe"), expect(dead_code, reason = "only TFHE-rs' keys give zeros"))]
    ReRandomize,
}

impl Encrypted {
    /// The number of integers in the batch.
    ///
    /// # Errors
    ///
    /// The error that the handle holds, if it comes from a bad operation.
    #[expect(clippy::len_without_is_empty, reason = "a bad handle is neither")]
    pub fn len(&self) -> Result<usize> {
        self.node().map(|node| node.len)
    }

    pub(crate) fn node(&self) -> Result<&Arc<Node>> {
        self.0.as_ref().map_err(Error::clone)
    }

    #[cfg_attr(not(feature = "tfhe"), expect(dead_code, reason = "only TFHE-rs' keys have routes"))]
    pub(crate) fn derived(kind: IntegerType, integer: Derived) -> Self {
        Self(Ok(Node::new(kind, 1, Recipe::Derived(integer), [])))
    }

    /// Builds a handle from this one's node, or passes its error on.
    pub(crate) fn then(&self, build: impl FnOnce(&Arc<Node>) -> Result<Arc<Node>>) -> Self {
        Self(self.node().and_then(build))
    }

    /// An operation on each integer, whose result has the same type.
    pub(super) fn unary(&self, op: Op) -> Self {
        self.then(|node| Ok(Node::unary(op, node.kind, node)))
    }

    /// An operation on two operands of one type. Its result has the type that `result` gives.
    pub(super) fn binary_to(
        op: Op,
        a: Operand,
        b: Operand,
        result: impl FnOnce(IntegerType) -> IntegerType,
    ) -> Self {
        Self(pair(a, b).and_then(|[a, b]| Node::each(op, result(a.1.kind), [a, b])))
    }

    pub(crate) fn binary<'a, 'b>(
        op: Op,
        a: impl Into<Operand<'a>>,
        b: impl Into<Operand<'b>>,
    ) -> Self {
        Self::binary_to(op, a.into(), b.into(), |kind| kind)
    }
}

impl From<Integers> for Encrypted {
    fn from(integers: Integers) -> Self {
        let (kind, len) = (integers.kind, integers.len());
        Self(Ok(Node::new(kind, len, Recipe::Stored(integers.blocks), [])))
    }
}

/// The handle shares the integers' GPU memory.
impl From<&Integers> for Encrypted {
    fn from(integers: &Integers) -> Self {
        integers.clone().into()
    }
}

impl fmt::Debug for Encrypted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Ok(node) => write!(f, "Encrypted([{}; {}])", node.kind, node.len),
            Err(error) => write!(f, "Encrypted({error})"),
        }
    }
}

/// An operand, with its name for error messages.
pub(super) type Named = (&'static str, Arc<Node>);

impl Node {
    pub(super) fn new(
        kind: IntegerType,
        len: usize,
        recipe: Recipe,
        operands: impl IntoIterator<Item = Arc<Self>>,
    ) -> Arc<Self> {
        Arc::new(Self { kind, len, recipe, operands: operands.into_iter().collect() })
    }

    /// Applies an operation to each integer of one operand, for results of type `kind`.
    pub(super) fn unary(op: Op, kind: IntegerType, operand: &Arc<Self>) -> Arc<Self> {
        Self::new(kind, operand.len, Recipe::Each(op), [operand.clone()])
    }

    /// Applies an operation to each position of operands that are equally long or broadcast.
    pub(super) fn each(
        op: Op,
        kind: IntegerType,
        operands: impl Into<Vec<Named>>,
    ) -> Result<Arc<Self>> {
        let operands = operands.into();
        let len = operands.iter().map(|(_, node)| node.len).find(|&len| len != 1).unwrap_or(1);
        operands.iter().try_for_each(|(what, node)| check_broadcast(what, node.len, len))?;
        Ok(Self::new(kind, len, Recipe::Each(op), operands.into_iter().map(|(_, node)| node)))
    }
}

/// A long chain of nodes would overflow the stack if each dropped the next.
impl Drop for Node {
    fn drop(&mut self) {
        while let Some(operand) = self.operands.pop() {
            if let Some(mut last) = Arc::into_inner(operand) {
                self.operands.append(&mut last.operands);
            }
        }
    }
}

impl Operand<'_> {
    /// The operand's type, or `None` if it is clear.
    pub(super) fn kind(&self) -> Result<Option<IntegerType>> {
        match &self.0 {
            Source::Encrypted(handle) => handle.node().map(|node| Some(node.kind)),
            Source::Clear(_) => Ok(None),
        }
    }

    /// Checks that the operand has the type `kind`, or fits it.
    pub(super) fn typed(self, what: &'static str, kind: IntegerType) -> Result<Named> {
        let node = match self.0 {
            Source::Encrypted(handle) => handle.into_owned().0?,
            Source::Clear(values) => {
                values.iter().try_for_each(|value| kind.check_value(what, value))?;
                Node::new(kind, values.len(), Recipe::Clear(values), [])
            }
        };
        if node.kind == kind {
            Ok((what, node))
        } else {
            Err(Error::invalid(what, kind, node.kind))
        }
    }
}

/// Pairs two operands, which must both have the type of the first encrypted one.
pub(super) fn pair(a: Operand, b: Operand) -> Result<[Named; 2]> {
    let Some(kind) = a.kind()?.or(b.kind()?) else {
        let expected = "an encrypted one or a cast, to give the type";
        return Err(Error::invalid("operands", expected, "clear ones"));
    };
    Ok([a.typed("first operand", kind)?, b.typed("second operand", kind)?])
}

/// Checks that there is at least one handle, and that all have the same type.
pub(super) fn same_type(
    what: &'static str,
    handles: impl IntoIterator<Item: Borrow<Encrypted>>,
) -> Result<Vec<Named>> {
    let handles = Vec::from_iter(handles);
    at_least(what, 1, handles.len())?;
    let kind = handles[0].borrow().node()?.kind;
    handles.iter().map(|handle| Operand::from(handle.borrow()).typed(what, kind)).collect()
}
