//! The check of each step, which toy keys and full-size keys share.

use std::num::NonZeroU64;

use limbwise_fhe_pbs::Signedness::Unsigned;
use limbwise_fhe_pbs::{Encrypted, Pending};
use limbwise_fixtures::{assert_refused, uniform};
use limbwise_runtime::Result;
use tfhe::prelude::*;
use tfhe::shortint::parameters::MetaParameters;
use tfhe::zk::{CompactPkeCrs, ZkComputeLoad};
use tfhe::{
    CompactCiphertextList, CompressedCiphertextList, CompressedCiphertextListBuilder,
    CompressedSquashedNoiseCiphertextList, FheBool, FheInt8, FheUint2, FheUint6, FheUint8,
    FheUint16, FheUint64, HlCompressible, ProvenCompactCiphertextList, RangeForRandom, Seed,
    SquashedNoiseFheBool, SquashedNoiseFheInt, SquashedNoiseFheUint,
};

use super::{Sides, bytes, seeds};

/// One value of each kind. The wide one has trivial upper blocks.
fn values(Sides { client, .. }: &Sides) -> (FheBool, FheInt8, FheUint16) {
    let narrow = FheUint8::encrypt(0xa7u8, client);
    (FheBool::encrypt(true, client), FheInt8::encrypt(-77i8, client), narrow.cast_into())
}

pub(super) fn list_of(value: impl HlCompressible) -> CompressedCiphertextList {
    CompressedCiphertextListBuilder::new().push(value).build().unwrap()
}

pub(super) fn compression(sides: &Sides) -> Result<()> {
    let (flag, signed, wide) = values(sides);
    let ours = [sides.import(&flag), sides.import(&signed), sides.import(&wide)];
    let (sum, trivial) = (&ours[1] + 5, Encrypted::encrypt_trivial(9u8));
    let results = sides.key.run([
        Encrypted::compress_together(&ours),
        Encrypted::concat([&ours[1], &sum]).compress(),
        trivial.compress(),
        Encrypted::compress_together([ours[0].slice(..0)]),
        ours[0].slice(..0).compress(),
    ])?;

    let mut together = CompressedCiphertextListBuilder::new();
    together.push(flag).push(signed.clone()).push(wide);
    let expected = [
        vec![together.build().unwrap()],
        vec![list_of(signed), list_of(sides.export::<FheInt8>(&sum)?.remove(0))],
        vec![list_of(FheUint8::encrypt_trivial(9u8))],
        vec![CompressedCiphertextListBuilder::new().build().unwrap()],
        vec![],
    ];
    for (index, (ours, theirs)) in results.iter().zip(expected).enumerate() {
        assert!(ours.to_tfhe()?.iter().map(bytes).eq(theirs.iter().map(bytes)), "result {index}");
    }
    Ok(())
}

/// Under a toy key, the values straddle the GLWE ciphertexts of their list.
pub(super) fn decompression(sides: &Sides) -> Result<()> {
    let (flag, signed, _) = values(sides);
    let small = FheUint6::encrypt(0b10_01_11u8, &sides.client);
    let list =
        CompressedCiphertextListBuilder::new().push(flag).push(signed).push(small).build().unwrap();
    let ours = Encrypted::decompress(&sides.key, &list)?;
    assert_eq!(ours.len(), 3);
    assert_eq!(sides.decrypt::<FheBool, bool>(&ours[0])?, [true]);
    assert_eq!(sides.decrypt::<FheInt8, i8>(&ours[1])?, [-77]);
    assert_eq!(sides.decrypt::<FheUint6, u8>(&ours[2])?, [0b10_01_11]);
    let empty = CompressedCiphertextListBuilder::new().build().unwrap();
    assert!(Encrypted::decompress(&sides.key, &empty)?.is_empty());
    Ok(())
}

/// The boolean shifts the other values by one block, so that they straddle the packed pairs. The long
/// list has more than one mask under a toy key.
pub(super) fn expansion(sides: &Sides) -> Result<()> {
    let mut builder = CompactCiphertextList::builder(&sides.public);
    builder.push(true).push(-77i8).push(false).push(true);
    builder.extend([0u64; 16].into_iter()).push(0xe4u8);
    for list in [builder.build(), builder.build_packed()] {
        let ours = Encrypted::expand(&sides.key, &list)?;
        let flags = Encrypted::concat([&ours[0], &ours[2], &ours[3]]);
        assert_eq!(sides.decrypt::<FheBool, bool>(&flags)?, [true, false, true]);
        assert_eq!(sides.decrypt::<FheInt8, i8>(&ours[1])?, [-77]);
        assert_eq!(sides.decrypt::<FheUint8, u8>(&ours[20])?, [0xe4]);
    }
    let empty = CompactCiphertextList::builder(&sides.public).build_packed();
    assert!(Encrypted::expand(&sides.key, &empty)?.is_empty());
    Ok(())
}

/// The list has more bits than one proof covers, so it has two parts.
pub(super) fn proven_expansion(sides: &Sides, set: MetaParameters) -> Result<()> {
    let (key, public) = (&sides.key, &sides.public);
    let crs = CompactPkeCrs::from_config(set.into(), 8).unwrap();
    let mut builder = ProvenCompactCiphertextList::builder(public);
    let list = builder
        .push(true)
        .push(0xe4u8)
        .build_with_proof_packed(&crs, b"owner", ZkComputeLoad::Verify)
        .unwrap();
    let ours = Encrypted::verify_and_expand(key, &list, &crs, public, b"owner")?;
    assert_eq!(sides.decrypt::<FheBool, bool>(&ours[0])?, [true]);
    assert_eq!(sides.decrypt::<FheUint8, u8>(&ours[1])?, [0xe4]);
    assert_refused(Encrypted::verify_and_expand(key, &list, &crs, public, b"other"), "proof");
    Ok(())
}

pub(super) fn re_randomization(sides: &Sides) -> Result<()> {
    let (mut flag, mut signed, mut wide) = values(sides);
    let fresh = |handle: &Encrypted, label| {
        handle.re_randomize(&sides.key, &sides.public, seeds(label).take(handle.len().unwrap()))
    };
    let (input, product) = (sides.import(&signed), sides.import(&signed) * 3);
    let mut exported = sides.export::<FheInt8>(&product)?.remove(0);
    let pair = fresh(&Encrypted::concat([input, product]), 0);
    let (our_flag, our_wide) = (fresh(&sides.import(&flag), 1), fresh(&sides.import(&wide), 2));

    for (theirs, seed) in [&mut signed, &mut exported].into_iter().zip(seeds(0)) {
        theirs.re_randomize(&sides.public, seed).unwrap();
    }
    flag.re_randomize(&sides.public, seeds(1).next().unwrap()).unwrap();
    wide.re_randomize(&sides.public, seeds(2).next().unwrap()).unwrap();
    assert!(
        sides.export::<FheInt8>(&pair)?.iter().map(bytes).eq([signed, exported].iter().map(bytes))
    );
    assert!(bytes(&sides.export::<FheBool>(&our_flag)?[0]) == bytes(&flag));
    // TFHE-rs leaves the degree of a trivial block at its value, and a result here never does.
    let words = |integer: FheUint16| {
        let blocks = tfhe::integer::IntegerRadixCiphertext::into_blocks(integer.into_raw_parts().0);
        Vec::from_iter(blocks.into_iter().map(|block| block.ct))
    };
    assert!(words(sides.export(&our_wide)?.remove(0)) == words(wide));
    assert_eq!(sides.decrypt::<FheUint16, u16>(&(our_wide + 0x1080))?, [0x1127]);
    assert_eq!(sides.decrypt::<FheInt8, i8>(&pair.sum())?, [(-77i8).wrapping_mul(4)]);
    Ok(())
}

pub(super) fn random_integers(sides: &Sides) -> Result<()> {
    let (key, client) = (&sides.key, &sides.client);
    // Each case names TFHE-rs' type, the clear type, the method, and its further arguments on both sides.
    macro_rules! check {
        ($theirs:ident, $clear:ty, $method:ident($($our:expr),*; $($their:expr),*)) => {{
            let ours = (0..3).map(|seed| Encrypted::$method::<$clear>(key, Seed(seed), $($our),*));
            let theirs = (0..3).map(|seed| $theirs::$method(Seed(seed), $($their),*).decrypt(client));
            let theirs: Vec<$clear> = theirs.collect();
            assert_eq!(sides.decrypt::<$theirs, $clear>(&Encrypted::concat(ours))?, theirs, stringify!($method));
        }};
    }
    check!(FheBool, bool, generate_oblivious_pseudo_random(;));
    check!(FheInt8, i8, generate_oblivious_pseudo_random(;));
    check!(FheUint16, u16, generate_oblivious_pseudo_random(;));
    check!(FheInt8, i8, generate_oblivious_pseudo_random_bounded(7; 7));
    for bits in [0, 1, 5, 8] {
        check!(FheUint8, u8, generate_oblivious_pseudo_random_bounded(bits; bits as u64));
    }

    let (seed, bound) = (&b"any bytes"[..], NonZeroU64::new(200).unwrap());
    let range = RangeForRandom::new_from_excluded_upper_bound(bound);
    let theirs: u8 =
        FheUint8::generate_oblivious_pseudo_random_custom_range(seed, &range, None).decrypt(client);
    let ours = Encrypted::generate_oblivious_pseudo_random_custom_range::<u8>(key, seed, bound);
    assert_eq!(sides.decrypt::<FheUint8, u8>(&ours)?, [theirs]);
    Ok(())
}

/// Squashed values must decrypt, and their lists must have the bytes that TFHE-rs makes of them.
pub(super) fn squashing(sides: &Sides) -> Result<()> {
    let (client, (flag, signed, _)) = (&sides.client, values(sides));
    let odd = FheUint2::encrypt(3u8, client);
    let odd = sides.import(&odd).cast(6, Unsigned) * 19;
    let handles =
        [sides.import(&flag), sides.import(&signed), odd.clone()].map(|own| own.squash_noise());
    let squashed = sides.key.run(handles.each_ref())?;
    let our_flag = squashed[0].to_tfhe::<SquashedNoiseFheBool>()?.remove(0);
    let our_signed = squashed[1].to_tfhe::<SquashedNoiseFheInt>()?.remove(0);
    let our_odd = squashed[2].to_tfhe::<SquashedNoiseFheUint>()?.remove(0);
    let clear: (bool, i8, u8) =
        (our_flag.decrypt(client), our_signed.decrypt(client), our_odd.decrypt(client));
    assert_eq!((clear, our_odd.num_bits(), our_odd.tag()), ((true, -77, 57), 6, client.tag()));
    assert_refused(squashed[1].to_tfhe::<SquashedNoiseFheUint>(), "a signed integer");

    // Only the words may differ from TFHE-rs' own result.
    let fields = |integer: &SquashedNoiseFheUint| {
        let radix = integer.underlying_squashed_noise_ciphertext();
        let blocks = radix.packed_blocks().iter();
        let blocks = blocks.map(|own| (own.degree(), own.message_modulus(), own.carry_modulus()));
        (Vec::from_iter(blocks), bytes(integer).len())
    };
    assert_eq!(
        fields(&our_odd),
        fields(&sides.export::<FheUint6>(&odd)?[0].squash_noise().unwrap())
    );

    let [together, alone] =
        sides.key.run([Pending::compress_together(&handles), handles[1].compress()])?;
    let mut builder = CompressedSquashedNoiseCiphertextList::builder();
    assert!(
        bytes(&alone.to_tfhe()?[0]) == bytes(&builder.push(our_signed.clone()).build().unwrap())
    );
    let mut builder = CompressedSquashedNoiseCiphertextList::builder();
    let theirs = builder.push(our_flag).push(our_signed).push(our_odd).build().unwrap();
    assert!(bytes(&together.to_tfhe()?[0]) == bytes(&theirs));
    let unpacked: u8 = theirs.get::<SquashedNoiseFheUint>(2).unwrap().unwrap().decrypt(client);
    assert_eq!(unpacked, 57);
    Ok(())
}

/// Takes 300 integers through every step in turn, so that each has several chunks, and a list has
/// many GLWE ciphertexts.
pub(super) fn large_batches(sides: &Sides) -> Result<()> {
    let (key, clear) = (&sides.key, uniform::<u64>(1, 300));
    let list =
        CompactCiphertextList::builder(&sides.public).extend(clear.iter().copied()).build_packed();
    let expanded = Encrypted::concat(Encrypted::expand(key, &list)?);
    let list = key.run([Encrypted::compress_together([expanded])])?[0].to_tfhe()?.remove(0);
    let last: u64 = list.get::<FheUint64>(299).unwrap().unwrap().decrypt(&sides.client);
    assert_eq!(last, clear[299]);

    let loaded = Encrypted::concat(Encrypted::decompress(key, &list)?);
    let fresh = loaded.re_randomize(key, &sides.public, seeds(0).take(clear.len()));
    let [lists] = key.run([Pending::compress_together([fresh.squash_noise()])])?;
    let list = lists.to_tfhe()?.remove(0);
    for (index, &expected) in clear.iter().enumerate() {
        let got: u64 =
            list.get::<SquashedNoiseFheUint>(index).unwrap().unwrap().decrypt(&sides.client);
        assert_eq!(got, expected, "integer {index}");
    }
    Ok(())
}
