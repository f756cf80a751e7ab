//! Opens all commitments at the out-of-domain point, and checks each AIR there as the verifier will.

use limbwise_air::ColumnId;
use limbwise_runtime::Error as RuntimeError;
use p3_batch_stark::proof::OpenedValuesWithLookups;
use p3_commit::{OpenedValuesForRound, PeriodicColumns, PolynomialSpace};
use p3_field::TwoAdicField;
use p3_field::coset::TwoAdicMultiplicativeCoset;
use p3_field::{Field, PrimeCharacteristicRing};
use p3_uni_stark::{OpenedValues, PreprocessedOpenedValues, recompose_quotient_from_chunks};
use tracing::{Span, debug_span};

use super::quotient::Weighted;
use super::{Quotients, Stark, Table};
use crate::air::{MAIN, PERIODIC, PERMUTATION, PREPROCESSED, Recorded};
use crate::challenger::Challenger;
use crate::field::cast;
use crate::hashes::{Challenge, NativeChallenge};
use crate::pcs::Round;
use crate::privacy::OpeningProof;
use crate::{Error, Hashes, Privacy, Result, StockConfig};

/// The opened values of one table.
type Opened<H> = OpenedValuesWithLookups<Challenge<H>>;
type ValuesAndProof<H, P> = (Vec<Opened<H>>, OpeningProof<H, P>);

impl<H: Hashes, P: Privacy<H>> Stark<'_, H, P> {
    /// Returns the values of each table at `zeta`, and their proof.
    pub(crate) fn open(
        &self,
        quotients: &Quotients<H>,
        zeta: Challenge<H>,
        challenger: &mut Challenger<H>,
    ) -> Result<ValuesAndProof<H, P>> {
        let _span = debug_span!("open").entered();
        // `opens_next` is `None` for a table that has no matrix in the round.
        let points = |opens_next: fn(&Table<H::Val>) -> Option<bool>| {
            Vec::from_iter(self.tables.iter().filter_map(|table| {
                let next = zeta * H::Val::two_adic_generator(table.statement.log_height as usize);
                Some(if opens_next(table)? { vec![zeta, next] } else { vec![zeta] })
            }))
        };
        let rounds = [
            (quotients.random.as_ref(), points(|_| Some(false))),
            (Some(&self.main.committed), points(|t| Some(t.statement.air.opens_next_main))),
            (Some(&quotients.chunks), vec![vec![zeta]; quotients.chunks.matrices.len()]),
            (
                self.preprocessed.map(|traces| &traces.committed),
                points(|t| t.has_preprocessed().then_some(t.statement.air.opens_next_preprocessed)),
            ),
            (self.permutation.as_ref(), points(|t| t.has_lookups().then_some(true))),
        ];
        let is_present = rounds.each_ref().map(|(committed, _)| committed.is_some());
        let rounds =
            rounds.map(|(committed, points)| Some(Round { committed: committed?, points }));
        let rounds = Vec::from_iter(rounds.into_iter().flatten());

        let claims = self.prover.claims(&rounds)?;
        let check = || -> Result<_> {
            let _span = debug_span!("check_constraints").entered();
            let mut values = claims.values().into_iter();
            let values =
                is_present.map(|is| is.then(|| values.next()).flatten().unwrap_or_default());
            let opened = self.by_table(values);
            for (instance, table) in self.tables.iter().enumerate() {
                if !Self::holds(table, &quotients.constraints[instance], &opened[instance], zeta)? {
                    return Err(Error::FalseTrace { instance });
                }
            }
            Ok(opened)
        };
        let (proof, opened) = side_by_side(|| self.prover.prove_claims(&claims, challenger), check);
        Ok((opened?, proof?))
    }

    /// Regroups the values of the five rounds. A round that the proof lacks has no matrices.
    fn by_table(&self, rounds: [OpenedValuesForRound<Challenge<H>>; 5]) -> Vec<Opened<H>> {
        let [mut random, mut main, mut chunks, mut preprocessed, mut permutation] =
            rounds.map(|matrices| {
                matrices.into_iter().map(|points| {
                    let mut points = points.into_iter();
                    (points.next().unwrap_or_default(), points.next())
                })
            });
        let of_table = |table: &Table<H::Val>| {
            let (trace_local, trace_next) = main.next().unwrap_or_default();
            let preprocessed = table.has_preprocessed().then(|| preprocessed.next()).flatten();
            let permutation = table.has_lookups().then(|| permutation.next()).flatten();
            let (permutation_local, permutation_next) = permutation.unwrap_or_default();
            let chunks = chunks.by_ref().take(1 << table.log_chunks);
            OpenedValuesWithLookups {
                base_opened_values: OpenedValues {
                    trace_local,
                    trace_next,
                    preprocessed: preprocessed
                        .map(|(local, next)| PreprocessedOpenedValues { local, next }),
                    quotient_chunks: chunks.map(|(local, _)| local).collect(),
                    random: random.next().map(|(local, _)| local),
                },
                permutation_local,
                permutation_next: permutation_next.unwrap_or_default(),
            }
        };
        self.tables.iter().map(of_table).collect()
    }

    /// Returns whether a table's constraints equal its quotient times the vanishing polynomial. For a
    /// false trace they almost surely do not, whereas FRI would succeed.
    fn holds(
        table: &Table<H::Val>,
        constraints: &Weighted<H>,
        opened: &Opened<H>,
        zeta: Challenge<H>,
    ) -> Result<bool> {
        let (statement, base) = (&table.statement, &opened.base_opened_values);
        let coset = |shift, log_size: u32| {
            TwoAdicMultiplicativeCoset::new(shift, log_size as usize)
                .expect("the sizes are checked")
        };
        let domain = coset(H::Val::ONE, statement.log_height);
        let periodic = PeriodicColumns::new(&statement.air.periodic, domain.size())?;
        let periodic = domain.evaluate_periodic_columns_at(periodic, zeta);
        let at = domain.selectors_at_point(zeta);
        let selectors = [at.is_first_row, at.is_last_row, at.is_transition];

        let cell = |ColumnId { matrix, index }, offset| {
            let row = match (matrix, offset) {
                (PREPROCESSED, 0) => base.preprocessed_local(),
                (PREPROCESSED, _) => base.preprocessed_next(),
                (MAIN, 0) => Some(&base.trace_local[..]),
                (MAIN, _) => base.trace_next.as_deref(),
                (PERMUTATION, 0) => Some(&opened.permutation_local[..]),
                (PERMUTATION, _) => Some(&opened.permutation_next[..]),
                (PERIODIC, _) => Some(&periodic[..]),
                _ => Some(&selectors[..]),
            };
            let unopened =
                || RuntimeError::invalid("next_row_columns", "those that the AIR reads", "none");
            row.and_then(|row| row.get(index)).map(|&value| cast(value)).ok_or_else(unopened)
        };
        let mut sum = Challenge::<H>::ZERO;
        for (Recorded { symbols, graph }, weights) in constraints.graphs(table) {
            for (value, &weight) in graph.evaluate(symbols, cell)?.into_iter().zip(weights) {
                sum += cast::<NativeChallenge<H>, Challenge<H>>(value * weight);
            }
        }

        let quotient_domain = coset(H::Val::GENERATOR, statement.log_height + table.log_chunks);
        let domains = quotient_domain.split_domains(1 << table.log_chunks);
        let quotient = recompose_quotient_from_chunks::<StockConfig<H, P>>(
            &domains,
            &base.quotient_chunks,
            zeta,
        );
        Ok(sum * at.inv_vanishing == quotient)
    }
}

/// Runs `here` on this thread, and `beside` in rayon's pool. Unlike `rayon::join`, it does not move `here`
/// into the pool, where it would hold a worker while it waits for the device.
fn side_by_side<A, B: Send>(here: impl FnOnce() -> A, beside: impl FnOnce() -> B + Send) -> (A, B) {
    let (span, mut other) = (Span::current(), None);
    let own = rayon::in_place_scope(|scope| {
        scope.spawn(|_| other = Some(span.in_scope(beside)));
        here()
    });
    (own, other.expect("a scope waits for its jobs"))
}
