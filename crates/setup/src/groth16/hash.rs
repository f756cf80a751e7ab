//! Blake2b-512 over points, encoded as bellman's ceremony and snarkjs encode them.

use ark_ec::AffineRepr;
use ark_ff::{Field, PrimeField};
use blake2::{Blake2b512, Digest};
use limbwise_circom::Curve;
use limbwise_circom::groth16::Contribution;
use rayon::prelude::*;

/// One parallel task encodes this many points.
const TASK: usize = 1 << 10;
/// The other cores encode this many points while one hashes the previous ones.
const BATCH: usize = 64 * TASK;

#[derive(Clone, Default)]
pub(super) struct Hasher(Blake2b512);

impl Hasher {
    pub(super) fn bytes(mut self, bytes: &[u8]) -> Self {
        self.0.update(bytes);
        self
    }

    pub(super) fn count(self, count: usize) -> Self {
        self.bytes(&(count as u32).to_be_bytes())
    }

    pub(super) fn points<P: AffineRepr>(mut self, points: &[P]) -> Self {
        let mut encoded = Vec::<Vec<u8>>::new();
        for batch in points.chunks(BATCH).chain([&[][..]]) {
            let hash = || encoded.iter().for_each(|bytes| self.0.update(bytes));
            encoded = rayon::join(hash, || batch.par_chunks(TASK).map(encode).collect()).1;
        }
        self
    }

    pub(super) fn list<P: AffineRepr>(self, points: &[P]) -> Self {
        self.count(points.len()).points(points)
    }

    pub(super) fn contribution<E: Curve>(self, contribution: &Contribution<E>) -> Self {
        let Contribution { delta_g1, pair_g1: [s, sx], response_g2, transcript, .. } = contribution;
        self.points(&[*delta_g1, *s, *sx]).points(&[*response_g2]).bytes(transcript)
    }

    pub(super) fn finish(self) -> [u8; 64] {
        self.0.finalize().into()
    }
}

/// Encodes x and then y as big-endian integers, with c1 before c0 in G2. Infinity is all zeros.
fn encode<P: AffineRepr>(points: &[P]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(size_of_val(points));
    for (x, y) in points.iter().map(|point| point.xy().unwrap_or_default()) {
        for coordinate in [x, y] {
            let start = bytes.len();
            for part in coordinate.to_base_prime_field_elements() {
                part.into_bigint()
                    .as_ref()
                    .iter()
                    .for_each(|limb| bytes.extend(limb.to_le_bytes()));
            }
            bytes[start..].reverse();
        }
    }
    bytes
}
