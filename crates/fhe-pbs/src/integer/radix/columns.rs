//! Sums whose carries have not been propagated, and their compression as in Wallace, *A Suggestion
//! for a Fast Multiplier*, 1964.
//!
//! Addition and subtraction only collect terms. The carries wait until an operation needs digits.

use limbwise_runtime::Result;

use crate::integer::Fewest;
use crate::integer::circuit::{Circuit, Value};

/// Each addition copies its terms, so their number is limited under any key.
const MAX_HEIGHT: u64 = 100;

/// An integer as a sum of terms, in one column for each power of the radix, modulo the power above
/// the last column. A term may be negative.
#[derive(Clone, Debug)]
pub(crate) struct Columns {
    pub(super) terms: Vec<Vec<Value>>,
    /// Whether the masks of two terms may be opposite, as they are in `x - x`.
    pub(super) may_cancel: bool,
}

impl Columns {
    pub(crate) fn zero(len: usize) -> Self {
        Self { terms: vec![Vec::new(); len], may_cancel: false }
    }

    pub(crate) fn of(digits: impl IntoIterator<Item = Value>) -> Self {
        Self { terms: digits.into_iter().map(|digit| vec![digit]).collect(), may_cancel: false }
    }

    /// Adds `other` times `sign`, which is 1 or −1, shifted up by `shift` columns.
    pub(crate) fn add(&mut self, other: &Self, sign: i64, shift: usize) {
        self.may_cancel = true;
        for (own, terms) in self.terms.iter_mut().skip(shift).zip(&other.terms) {
            let terms = terms.iter().filter(|term| term.as_constant() != Some(0));
            own.extend(terms.map(|term| term.times(sign)));
        }
    }

    pub(super) fn minus(mut self, other: &Self) -> Self {
        self.add(other, -1, 0);
        self
    }

    /// Adds a term, if its column exists. Unless the term has a PBS of its own, the caller must set
    /// `may_cancel`.
    pub(super) fn push(&mut self, column: usize, term: Value) {
        if let Some(terms) = self.terms.get_mut(column) {
            terms.push(term);
        }
    }

    fn height(&self) -> usize {
        self.terms.iter().map(Vec::len).max().unwrap_or(0)
    }
}

impl Circuit {
    /// Compresses a sum whose columns have too many terms. Each operation that reads a sum repeats
    /// its remaining compression, so a low limit saves bootstraps. A high limit saves waves in a
    /// chain of additions.
    pub(crate) fn limit_height(&mut self, sum: Columns) -> Result<Columns> {
        let limit = match self.fewest {
            Fewest::Waves => self.max_noise.saturating_pow(2),
            Fewest::Bootstraps => self.max_noise,
        };
        self.compress_to(sum, limit.min(MAX_HEIGHT) as usize)
    }

    /// Compresses a sum until no column has more than `height` terms, which must be at least 3.
    pub(super) fn compress_to(&mut self, mut sum: Columns, height: usize) -> Result<Columns> {
        if sum.height() > height {
            self.normalise(&mut sum)?;
        }
        while sum.height() > height {
            let sums = Vec::from_iter(sum.terms.iter().map(|terms| self.gather(terms)));
            sum = self.compress(sums)?;
        }
        Ok(sum)
    }

    /// Prepares a sum for [`Self::gather`]: no term is negative, the terms that are ready first come
    /// first, and the constants are one last digit in each column.
    pub(super) fn normalise(&mut self, sum: &mut Columns) -> Result<()> {
        let (base, mut constant) = (self.base(), 0);
        // Whether the carry into the column depends on a mask, and the range of that carry.
        let (mut is_masked, mut carry) = (false, [0, 0]);
        for terms in &mut sum.terms {
            constant += terms.iter().map(|term| term.min).sum::<i64>();
            terms.retain(|term| term.as_constant().is_none());
            terms.iter_mut().for_each(|term| *term = term.offset(-term.min));
            terms.sort_by_key(|term| term.depth);
            if sum.may_cancel && !is_masked {
                self.keep_mask(terms)?;
            }

            let digit = constant.rem_euclid(base);
            let max = digit + terms.iter().map(|term| term.max).sum::<i64>();
            carry = [(digit + carry[0]) / base, (max + carry[1]) / base];
            is_masked = carry[0] < carry[1] && (is_masked || terms.iter().any(|t| t.encrypted));
            terms.extend((digit > 0).then(|| Value::constant(digit)));
            constant = constant.div_euclid(base);
        }
        sum.may_cancel = false;
        Ok(())
    }

    /// The masks of a column's terms may cancel, as in `x - (x & 0xff)`, and a PBS of their sum would
    /// hide nothing. So one term gets a mask of its own, whose carry then masks the columns above.
    fn keep_mask(&mut self, terms: &mut Vec<Value>) -> Result<()> {
        let mut encrypted = (0..terms.len()).filter(|&index| terms[index].encrypted);
        let (Some(first), Some(second)) = (encrypted.next(), encrypted.next()) else {
            return Ok(());
        };
        let masked =
            match [first, second].map(|index| terms[index].bounds().is_clean(self.encoding)) {
                // Packing scales one of the two masks. If the column has no other term, later LUTs are
                // composed with this one, and it costs no wave.
                [true, true] => {
                    let second = terms.remove(second);
                    self.map_pair(&terms[first], &second, |a, b| a + b)?
                }
                _ => self.remask(&terms[first])?,
            };
        terms.remove(first);
        // Two terms that are known to cancel leave a constant, and the next two must be tried.
        if !masked.encrypted {
            self.keep_mask(terms)?;
        }
        terms.push(masked);
        Ok(())
    }

    /// Greedily adds the terms into as few sums as possible, each of which a PBS can take.
    pub(super) fn gather(&self, terms: &[Value]) -> Vec<Value> {
        let (mut sums, mut open) = (Vec::new(), Value::constant(0));
        for term in terms {
            let longer = open.plus(term);
            if self.can_bootstrap(&longer) {
                open = longer;
            } else {
                sums.push(std::mem::replace(&mut open, term.clone()));
            }
        }
        sums.push(open);
        sums
    }

    /// Whether a PBS could still take the sum after one more digit.
    pub(super) fn has_room(&self, sum: &Value) -> bool {
        self.can_bootstrap(&sum.plus(&Value::up_to(self.base() - 1)))
    }

    /// One level of a Wallace tree: splits the gathered sums of each column into digits.
    pub(super) fn compress(&mut self, sums: Vec<Vec<Value>>) -> Result<Columns> {
        let mut next = Columns::zero(sums.len());
        // The last level splits every sum. Otherwise a carry could ripple through one full column
        // after another.
        let is_last = sums.iter().all(|sums| sums.len() == 1);
        // Columns go from the top down, so that a deferred sum is the first of its column, and is
        // the next to be filled.
        for (column, mut sums) in sums.into_iter().enumerate().rev() {
            let deferred = sums.pop_if(|last| !is_last && self.has_room(last));
            next.terms[column].extend(deferred);
            for sum in &sums {
                (column..)
                    .zip(self.split(sum)?)
                    .for_each(|(column, digit)| next.push(column, digit));
            }
        }
        Ok(next)
    }

    /// Splits a value that is not negative into its digits, of which there is at least one.
    pub(super) fn split(&mut self, sum: &Value) -> Result<Vec<Value>> {
        let (base, bits) = (self.base(), self.block_bits());
        let count = sum.max.max(1).ilog(base) as usize + 1;
        self.map_each(sum, count, |digit, sum| (sum >> (digit * bits)) % base)
    }
}
