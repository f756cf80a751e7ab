//! The order of the elements on each side of a transform.

/// Whether the input, and then the output, is in natural or in bit-reversed order. The two that
/// change the order are the fast ones: the others add a bit reversal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// Both natural.
    NaturalToNatural,
    /// Natural in, bit-reversed out.
    NaturalToReversed,
    /// Bit-reversed in, natural out.
    ReversedToNatural,
    /// Both bit-reversed.
    ReversedToReversed,
}

impl Order {
    pub(crate) fn reversed_input(self) -> bool {
        matches!(self, Self::ReversedToNatural | Self::ReversedToReversed)
    }

    pub(crate) fn reversed_output(self) -> bool {
        matches!(self, Self::NaturalToReversed | Self::ReversedToReversed)
    }
}
