//! What `initialize_domain` sets up: a root of unity for each card, and the plans made from it.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, VecDeque};
use std::iter;

use limbwise_field_cuda::Field;
use limbwise_ntt::Ntt;
use limbwise_runtime::{Error, Result};
use parking_lot::Mutex;

use crate::queue::Queue;

/// A coset's tables are small, but a caller may draw a new shift for every proof.
const MOST_COSETS: usize = 32;

/// The domains of one field, by `device_id`.
pub(crate) struct Domains<F>(Mutex<BTreeMap<usize, Domain<F>>>);

struct Domain<F> {
    /// Entry k has order 2^k, and is the square of the next.
    roots: Vec<F>,
    /// By the logarithm of their size. Each is made when it is first needed.
    subgroups: BTreeMap<u32, Ntt<F>>,
    /// The newest first.
    cosets: VecDeque<Ntt<F>>,
}

impl<F: Field> Domains<F> {
    pub(crate) const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    /// A domain may grow, but never changes the root of a size: other code may rely on it.
    pub(crate) fn initialize(&self, device_id: usize, root: F) -> Result<()> {
        let roots = roots_below(root)?;
        let mut domains = self.0.lock();
        let domain = domains.entry(device_id).or_insert_with(|| Domain {
            roots: Vec::new(),
            subgroups: BTreeMap::new(),
            cosets: VecDeque::new(),
        });
        if iter::zip(&domain.roots, &roots).any(|(old, new)| old != new) {
            let expected = "the card's earlier root, or what squaring leads to or from it";
            return Err(Error::invalid("primitive_root", expected, root));
        }
        domain.roots.extend(roots.into_iter().skip(domain.roots.len()));
        Ok(())
    }

    /// The plan for `shift` times the subgroup of size `2^log_size`.
    pub(crate) fn plan(&self, queue: &Queue, log_size: u32, shift: F) -> Result<Ntt<F>> {
        let mut domains = self.0.lock();
        let domain = domains.get_mut(&queue.device_id).ok_or_else(|| {
            Error::invalid("domain", "a call of `initialize_domain` for this card first", "none")
        })?;
        let Some(&root) = domain.roots.get(log_size as usize) else {
            let most = domain.roots.len() - 1;
            let expected = format_args!("at most 2^{most}, the order of the domain's root");
            return Err(Error::invalid(
                "size of a transform",
                expected,
                format_args!("2^{log_size}"),
            ));
        };
        let subgroup = match domain.subgroups.entry(log_size) {
            Entry::Occupied(entry) => entry.into_mut(),
            // The plan outlives the caller's stream, so it gets one of its own.
            Entry::Vacant(entry) => {
                entry.insert(Ntt::with_root(&queue.device.new_stream()?, log_size, root)?)
            }
        };
        let mut known = iter::once(&*subgroup).chain(&domain.cosets);
        if let Some(plan) = known.find(|plan| (plan.root(), plan.shift()) == (root, shift)) {
            return Ok(plan.clone());
        }
        let coset = subgroup.coset(shift)?;
        domain.cosets.truncate(MOST_COSETS - 1);
        domain.cosets.push_front(coset.clone());
        Ok(coset)
    }
}

/// The repeated squares of `root`, from 1 back to itself.
fn roots_below<F: Field>(root: F) -> Result<Vec<F>> {
    let squares = iter::successors(Some(root), |root| (!root.is_one()).then(|| root.square()));
    let mut roots: Vec<F> = squares.take(F::TWO_ADICITY as usize + 1).collect();
    roots.reverse();
    if roots[0].is_one() {
        return Ok(roots);
    }
    Err(Error::invalid("primitive_root", "one whose order is a power of two", root))
}
