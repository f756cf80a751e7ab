//! The record of phase 2 of a trusted set-up, which is section 10 of a `.zkey`.

use std::borrow::Cow;
use std::io::{Read, Seek};

use crate::container::{Container, Section, counts, point, point_size, points, words};
use crate::{Curve, Error, Protocol, Result, check, zkey};

pub(super) const SECTION: u32 = 10;

// A contribution ends with optional fields. Each starts with one of these tags, in this order.
const NAME: u8 = 1;
const LOG_ITERATIONS: u8 = 2;
const BEACON_HASH: u8 = 3;
const MAX_FIELDS_BYTES: u32 = 2 * (2 + u8::MAX as u32) + 2;

/// The history of a Groth16 key. [`ProvingKey::read`](super::ProvingKey::read) skips it, because a
/// prover does not need it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ceremony<E: Curve> {
    /// The Blake2b-512 hash of the key before any contribution.
    pub circuit_hash: [u8; 64],
    /// The contributions, oldest first.
    pub contributions: Vec<Contribution<E>>,
}

/// One contribution, which has multiplied δ by a secret x, with its proof of knowledge of x.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Contribution<E: Curve> {
    /// δ in G1 after this contribution.
    pub delta_g1: E::G1Affine,
    /// A random point s of G1, and then x times s.
    pub pair_g1: [E::G1Affine; 2],
    /// x times the point of G2 that `transcript` hashes to.
    pub response_g2: E::G2Affine,
    /// The hash of the circuit, all earlier contributions and `pair_g1`.
    pub transcript: [u8; 64],
    /// The contributor's name, which no hash covers.
    pub name: Name,
    /// The public source of x, if this is a beacon.
    pub beacon: Option<Beacon>,
}

/// The name of a contributor: up to 255 bytes, which may be none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Name(Vec<u8>);

/// A public random value, from which a contribution's secret is derived by a slow hash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Beacon {
    hash: Vec<u8>,
    log_iterations: u8,
}

impl Name {
    /// Checks the length of a name.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if it has more than 255 bytes.
    pub fn new(name: &str) -> Result<Self> {
        if name.len() > u8::MAX.into() {
            return Err(Error::invalid("bytes in a name", "at most 255", name.len()));
        }
        Ok(Self(name.into()))
    }

    /// Returns the name, with any invalid UTF-8 replaced. It may have control characters.
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }
}

impl Beacon {
    /// Makes a beacon whose `hash` goes through `2^log_iterations` rounds of SHA-256.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] unless the hash has 1 to 255 bytes and `log_iterations` is 10 to 63, as
    /// snarkjs requires.
    pub fn new(hash: &[u8], log_iterations: u8) -> Result<Self> {
        if !(1..=u8::MAX.into()).contains(&hash.len()) {
            return Err(Error::invalid("bytes in a beacon's hash", "1 to 255", hash.len()));
        }
        if !(10..=63).contains(&log_iterations) {
            return Err(Error::invalid("exponent of a beacon", "10 to 63", log_iterations));
        }
        Ok(Self { hash: hash.to_vec(), log_iterations })
    }

    /// Returns the public random value.
    pub fn hash(&self) -> &[u8] {
        &self.hash
    }

    /// Returns the base-2 logarithm of the rounds of SHA-256.
    pub fn log_iterations(&self) -> u8 {
        self.log_iterations
    }
}

impl<E: Curve> Ceremony<E> {
    /// Reads the ceremony of a Groth16 `.zkey`, and skips the rest of the file. Each point must be
    /// in its group, but the proofs of knowledge are not verified.
    ///
    /// # Errors
    ///
    /// [`Error::Io`] if the reader fails. Every other variant of [`Error`] names a fault in the file.
    pub fn read(reader: impl Read + Seek) -> Result<Self> {
        let mut file = Container::open(reader, b"zkey")?;
        zkey::header::<E, _, 0>(&mut file, Protocol::Groth16)?;
        let mut section = file.section(SECTION, "the contributions")?;
        let (circuit_hash, count) = (section.array()?, section.u32()?);
        let contributions = (1..=count).map(|number| Contribution::read(&mut section, number));
        let contributions = contributions.collect::<Result<_>>()?;
        section.expect_end()?;
        Ok(Self { circuit_hash, contributions })
    }

    pub(super) fn encode(&self) -> Result<Vec<u8>> {
        let mut bytes = [self.circuit_hash.to_vec(), counts([self.contributions.len()])?].concat();
        bytes.extend(self.contributions.iter().flat_map(Contribution::encode));
        Ok(bytes)
    }
}

impl<E: Curve> Contribution<E> {
    fn read(section: &mut Section<impl Read>, number: u32) -> Result<Self> {
        let what = format!("a point of contribution {number}");
        let mut g1 = || {
            let point = section.item(&what, point_size::<E::G1Config>(), point)?;
            check::secret(&point, &what).map(|()| point)
        };
        let (delta_g1, pair_g1) = (g1()?, [g1()?, g1()?]);
        let response_g2 = section.item(&what, point_size::<E::G2Config>(), point)?;
        check::secret(&response_g2, &what)?;
        let (transcript, kind, len) = (section.array()?, section.u32()?, section.u32()?);

        let malformed = || {
            let what = format_args!("the end of contribution {number}");
            Error::invalid(what, "its name and its beacon, if any", "other bytes")
        };
        if len > MAX_FIELDS_BYTES {
            return Err(malformed());
        }
        let fields = section.bytes(len as usize)?;
        let (name, fields) = match &fields[..] {
            [NAME, len, rest @ ..] => rest.split_at_checked((*len).into()).ok_or_else(malformed)?,
            fields => (&[][..], fields),
        };
        let beacon = match (kind, fields) {
            (0, []) => None,
            (1, [LOG_ITERATIONS, log, BEACON_HASH, len, hash @ ..])
                if hash.len() == usize::from(*len) =>
            {
                Some(Beacon::new(hash, *log)?)
            }
            _ => return Err(malformed()),
        };
        Ok(Self { delta_g1, pair_g1, response_g2, transcript, name: Name(name.to_vec()), beacon })
    }

    fn encode(&self) -> Vec<u8> {
        let mut fields = Vec::new();
        if let name @ [_, ..] = &self.name.0[..] {
            fields.extend([NAME, name.len() as u8].iter().chain(name));
        }
        if let Some(Beacon { hash, log_iterations }) = &self.beacon {
            fields.extend([LOG_ITERATIONS, *log_iterations, BEACON_HASH, hash.len() as u8]);
            fields.extend(hash);
        }
        [
            points(&[self.delta_g1, self.pair_g1[0], self.pair_g1[1]]),
            points(&[self.response_g2]),
            self.transcript.to_vec(),
            words([self.beacon.is_some().into(), fields.len() as u32]),
            fields,
        ]
        .concat()
    }
}
