//! Keccak and BLAKE3 over field elements, compared with Plonky3.

use ark_ff::PrimeField;
use limbwise_fields::{Goldilocks, KoalaBear};
use limbwise_fixtures::uniform;
use limbwise_host_ref::merkle::{Blake3, Hasher, Keccak, Keccak256};
use p3_challenger::{GrindingChallenger, SerializingChallenger32, SerializingChallenger64};
use p3_field::{PrimeCharacteristicRing, PrimeField64};
use p3_keccak::{Keccak256Hash, KeccakF};
use p3_symmetric::{CompressionFunctionFromHasher, CryptographicHasher, PaddingFreeSponge};
use p3_symmetric::{PseudoCompressionFunction, SerializingHasher};

macro_rules! nodes {
    ($($name:ident: $ours:ty, $field:ty, $hash:expr;)*) => {$(
        #[test]
        fn $name() {
            let (ours, hash) = (<$ours>::default(), SerializingHasher::new($hash));
            let compression = CompressionFunctionFromHasher::<_, 2, _>::new($hash);
            let first = ours.hash_node(None, &uniform(0, 1));
            for width in [1, 2, 17, 33, 34, 35, 300] {
                let row = uniform::<<$ours as Hasher>::Field>(1, width);
                let leaf = ours.hash_node(None, &row);
                let theirs = row.iter().map(|value| <$field>::from_u64(value.into_bigint().0[0]));
                let expected: <$ours as Hasher>::Output = hash.hash_iter(theirs);
                assert_eq!(leaf, expected, "{width} columns");
                let parent = compression.compress([first, leaf]);
                assert_eq!(ours.hash_node(Some([first, leaf]), &[]), parent);
                assert_eq!(ours.hash_node(Some([first, leaf]), &row), compression.compress([parent, leaf]));
            }
        }
    )*};
}

const SPONGE: PaddingFreeSponge<KeccakF, 25, 17, 4> = PaddingFreeSponge::new(KeccakF);

nodes! {
    keccak_over_koala_bear: Keccak<KoalaBear>, p3_koala_bear::KoalaBear, SPONGE;
    keccak_over_goldilocks: Keccak<Goldilocks>, p3_goldilocks::Goldilocks, SPONGE;
    keccak256_over_koala_bear: Keccak256<KoalaBear>, p3_koala_bear::KoalaBear, Keccak256Hash;
    blake3_over_koala_bear: Blake3<KoalaBear>, p3_koala_bear::KoalaBear, p3_blake3::Blake3;
    blake3_over_goldilocks: Blake3<Goldilocks>, p3_goldilocks::Goldilocks, p3_blake3::Blake3;
}

#[test]
fn nonces_equal_those_of_plonky3s_challengers() {
    for bits in [1, 5, 10] {
        let observed = vec![bits as u8; 3];
        let seed = Keccak256Hash.hash_slice(&observed);
        let mut theirs = SerializingChallenger32::from_hasher(observed.clone(), Keccak256Hash);
        let nonce: p3_koala_bear::KoalaBear = theirs.grind(bits as usize);
        assert_eq!(Keccak256::<KoalaBear>::default().grind(seed, bits), nonce.as_canonical_u64());

        let seed = p3_blake3::Blake3.hash_slice(&observed);
        let mut theirs = SerializingChallenger64::from_hasher(observed, p3_blake3::Blake3);
        let nonce: p3_goldilocks::Goldilocks = theirs.grind(bits as usize);
        assert_eq!(Blake3::<Goldilocks>::default().grind(seed, bits), nonce.as_canonical_u64());
    }
}
