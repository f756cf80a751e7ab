//! A circuit and its set-up, checked for consistency.

use std::fmt;

use super::VerificationKey;
use crate::{Curve, Error, Result, TestKey, Witness, WitnessError, check};

/// What a prover knows of a circuit. Every index in it is in range, and every array has its length.
#[derive(Clone, PartialEq, Eq)]
pub struct ProvingKey<E: Curve> {
    parts: KeyParts<E>,
    allows_test_key: bool,
}

/// The contents of a [`ProvingKey`] with n rows.
///
/// The signals are the witness, with its first entry taken as zero, then the additions' results.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KeyParts<E: Curve> {
    /// The verifier's part.
    pub verification_key: VerificationKey<E>,
    /// How many values a witness has.
    pub witness_len: usize,
    /// The further signals. Each may use earlier ones.
    pub additions: Vec<Addition<E::ScalarField>>,
    /// The signal on a, b and c of each gate. Rows after the last gate have signal 0.
    pub wires: [Vec<u32>; 3],
    /// The n coefficients of each of qm, ql, qr, qo and qc.
    pub selectors: [Vec<E::ScalarField>; 5],
    /// The n coefficients of each permutation polynomial.
    pub sigmas: [Vec<E::ScalarField>; 3],
    /// The generator of G1 times the first n + 6 powers of the set-up's secret.
    pub powers: Vec<E::G1Affine>,
}

/// A signal that is a combination of two others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Addition<F> {
    /// The two signals.
    pub signals: [u32; 2],
    /// Their factors.
    pub factors: [F; 2],
}

impl<E: Curve> ProvingKey<E> {
    /// Checks the parts. The powers must be on the curve; testing their subgroup too would take
    /// longer than a proof, and a proof made from bad ones does not verify.
    pub fn new(parts: KeyParts<E>) -> Result<Self> {
        parts.verification_key.check()?;
        check_lengths(&parts)?;
        check_signals(&parts)?;
        check::on_curve(&parts.powers, |index| format!("power {index} of the secret"))?;
        Ok(Self { parts, allows_test_key: false })
    }

    /// Lets the provers use it even if it is a [`TestKey`], whose proofs reveal their witnesses.
    #[must_use]
    pub fn allowing_test_key(self) -> Self {
        Self { allows_test_key: true, ..self }
    }

    /// Refuses a key whose secret is evidently known, unless [that is
    /// allowed](Self::allowing_test_key). The provers call this.
    pub fn check_contributions(&self) -> Result<(), TestKey> {
        if self.allows_test_key {
            return Ok(());
        }
        self.verification_key().check_contributions()?;
        // The blinding is a multiple of X^n - 1, which would vanish at such a secret.
        if self.parts.powers[1 << self.log_size()] == self.parts.powers[0] {
            return Err(TestKey::PowersOfTau { evidence: "tau is a root of unity" });
        }
        Ok(())
    }

    /// Its contents.
    pub fn parts(&self) -> &KeyParts<E> {
        &self.parts
    }

    /// The verifier's part.
    pub fn verification_key(&self) -> &VerificationKey<E> {
        &self.parts.verification_key
    }

    /// The circuit has `2^log_size` rows.
    pub fn log_size(&self) -> u32 {
        self.parts.verification_key.log_size
    }

    /// How many values a witness has.
    pub fn witness_len(&self) -> usize {
        self.parts.witness_len
    }

    /// The public signals of a witness of this circuit.
    pub fn public_signals<'a>(
        &self,
        witness: &'a Witness<E>,
    ) -> Result<&'a [E::ScalarField], WitnessError> {
        Ok(&witness.values_of_len(self.parts.witness_len)?[1..=self.verification_key().public_len])
    }
}

fn check_lengths<E: Curve>(parts: &KeyParts<E>) -> Result<()> {
    let (rows, gates) = (1 << parts.verification_key.log_size, parts.wires[0].len());
    let public = parts.verification_key.public_len;
    if !(public..=rows).contains(&gates) {
        return Err(Error::invalid("gates", format_args!("{public} to {rows}"), gates));
    }
    let most = (u32::MAX as usize).saturating_sub(parts.additions.len());
    if !(public + 1..=most).contains(&parts.witness_len) {
        let expected = format_args!("{} to {most}", public + 1);
        return Err(Error::invalid("values in a witness", expected, parts.witness_len));
    }
    let polynomials = parts.selectors.iter().chain(&parts.sigmas);
    let lengths = (polynomials.map(|terms| ("coefficients", rows, terms.len())))
        .chain(parts.wires.iter().map(|wires| ("wires", gates, wires.len())))
        .chain([("powers of the secret", rows + 6, parts.powers.len())]);
    check::lengths(lengths)
}

fn check_signals<E: Curve>(parts: &KeyParts<E>) -> Result<()> {
    let within = |user: &str, index: usize, signal: u32, known: usize| {
        if (signal as usize) < known {
            return Ok(());
        }
        Err(Error::invalid(
            format_args!("{user} {index}"),
            format_args!("a signal below {known}"),
            signal,
        ))
    };
    for (index, Addition { signals: [left, right], .. }) in parts.additions.iter().enumerate() {
        within("addition", index, *left.max(right), parts.witness_len + index)?;
    }
    let signals = parts.witness_len + parts.additions.len();
    let mut wires = parts.wires.iter().flat_map(|wires| wires.iter().enumerate());
    wires.try_for_each(|(index, &signal)| within("gate", index, signal, signals))
}

impl<E: Curve> fmt::Debug for ProvingKey<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ProvingKey").field("log_size", &self.log_size()).finish_non_exhaustive()
    }
}
