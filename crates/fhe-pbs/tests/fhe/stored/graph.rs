//! Tests the steps as nodes of a program: how they are batched, dropped, and kept apart when bad.

use std::collections::HashSet;

use limbwise_fhe_pbs::Signedness::Unsigned;
use limbwise_fhe_pbs::{Encrypted, Export, Lazy, Pending, ServerKey, Workspace};
use limbwise_fixtures::tfhe::{self as sets, CLASSIC};
use limbwise_fixtures::{assert_refused, rng};
use limbwise_host_ref::tfhe::packing::expand;
use limbwise_runtime::{Result, testing};
use rand::Rng;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tfhe::integer::U256;
use tfhe::integer::ciphertext::DataKind;
use tfhe::prelude::*;
use tfhe::shortint::ciphertext::{CompactCiphertextList as Part, Degree};
use tfhe::shortint::parameters::{LweCiphertextCount, SupportedCompactPkeZkScheme};
use tfhe::zk::{CompactPkeCrs, CompactPkeProof, ZkComputeLoad};
use tfhe::{
    CompactCiphertextList, ConfigBuilder, FheBool, FheUint4, FheUint8, FheUint160,
    ProvenCompactCiphertextList, Seed, SquashedNoiseFheUint, Tag,
};

use super::steps::list_of;
use super::{Sides, bytes, seeds};
use crate::keys::TOY;

/// Reads the fields of one type of TFHE-rs as another.
fn transcode<T: DeserializeOwned>(value: &impl Serialize) -> T {
    bincode::deserialize(&bincode::serialize(value).unwrap()).unwrap()
}

fn cost<L: Lazy>(key: &ServerKey, results: impl IntoIterator<Item = L>) -> Result<(usize, usize)> {
    key.plan(results).map(|operation| (operation.bootstraps(), operation.waves()))
}

fn stored(sides: &Sides, value: u8) -> Result<Encrypted> {
    let list = list_of(FheUint8::encrypt(value, &sides.client));
    Ok(Encrypted::decompress(&sides.key, &list)?.remove(0))
}

fn random(sides: &Sides, seed: u128) -> Encrypted {
    Encrypted::generate_oblivious_pseudo_random::<u8>(&sides.key, Seed(seed))
}

#[test]
fn each_step_takes_one_wave_for_all_handles_and_only_the_blocks_that_are_needed() -> Result<()> {
    let sides = Sides::toy(CLASSIC)?;
    let (key, [a, b]) = (&sides.key, [stored(&sides, 0x5a)?, stored(&sides, 2)?]);
    assert_eq!(cost(key, [&a, &b, &a])?, (8, 1));
    assert_eq!(cost(key, [Encrypted::concat([&a, &b]).get(1)])?, (4, 1));
    assert_eq!(cost(key, (0..5).map(|seed| random(&sides, seed)))?, (20, 1));
    assert_eq!(
        cost(key, [a.re_randomize(key, &sides.public, seeds(0).take(1)).compress()])?,
        (4, 1)
    );
    assert_eq!(cost(key, [(&a ^ &b).squash_noise(), b.squash_noise()])?, (8 + 4 + 4, 3));

    let high = a.bitslice(4..8).cast(4, Unsigned);
    assert_eq!(cost(key, [&high])?, (2, 1));
    assert_eq!(sides.decrypt::<FheUint4, u8>(&high)?, [5]);
    Ok(())
}

#[test]
fn a_bad_result_leaves_the_lists_of_the_others_unchanged() -> Result<()> {
    let sides = Sides::toy(sets::without_squashing(CLASSIC))?;
    let theirs = [1u8, 2].map(|value| FheUint8::encrypt(value, &sides.client));
    let [a, b] = theirs.each_ref().map(|integer| sides.import(integer));
    let handles = [a.compress(), Encrypted::compress_together([&b, &(&a / 0)]), b.compress()];
    assert_refused(sides.key.run(handles.each_ref()), "zero");

    let mut results = sides.key.plan(&handles)?.run()?;
    assert_refused(results.remove(1), "zero");
    for (ours, theirs) in results.into_iter().zip(theirs) {
        assert!(bytes(&ours?.to_tfhe()?[0]) == bytes(&list_of(theirs)));
    }
    Ok(())
}

#[test]
fn smoke_a_run_uses_the_memory_it_reports_and_gives_the_same_bits_in_any_workspace() -> Result<()> {
    let gpu = testing::private_device();
    let sides = Sides::new(&gpu, sets::toy(sets::legacy(sets::without_compression(CLASSIC))))?;
    let list = CompactCiphertextList::builder(&sides.public).push(9u8).push(true).build_packed();
    let inputs = Encrypted::expand(&sides.key, &list)?;
    let fresh = inputs[0].re_randomize(&sides.key, &sides.public, seeds(0).take(1));
    let parts = [(fresh ^ random(&sides, 1)).squash_noise(), inputs[1].squash_noise()];
    let handles = [Pending::compress_together(&parts), parts[0].compress()];

    let key = sides.key.on(&gpu.new_stream()?)?;
    let lists = |workspace: Option<&mut Workspace>| -> Result<Vec<Vec<u8>>> {
        let operation = key.plan(&handles)?;
        let results =
            if let Some(own) = workspace { operation.run_in(own) } else { operation.run() };
        results?.into_iter().map(|result| Ok(bytes(&result?.to_tfhe()?[0]))).collect()
    };
    gpu.reset_counters()?;
    let (before, memory) = (gpu.counters()?.memory_in_use, key.plan(&handles)?.memory());
    let expected = lists(None)?;
    // The kernels' short lists of indices are uploaded beside the workspace.
    let peak = gpu.counters()?.peak_memory - before;
    assert!(
        (0..1024).contains(&(peak - memory.output - memory.workspace)),
        "{peak} for {memory:?}"
    );

    let least = memory.least_workspace;
    for size in [least, least.midpoint(memory.workspace)] {
        assert!(lists(Some(&mut Workspace::new(&gpu, size)?))? == expected);
    }
    assert_refused(lists(Some(&mut Workspace::new(&gpu, least - 1)?)), "workspace");
    Ok(())
}

#[test]
fn a_list_that_needs_no_bootstrap_expands_to_the_bits_of_both_references() -> Result<()> {
    let sides = Sides::new(&testing::device(), ConfigBuilder::with_custom_parameters(TOY))?;
    let list = CompactCiphertextList::builder(&sides.public).push(0xe4u8).build();
    let [ours] = sides.key.run([Encrypted::concat(Encrypted::expand(&sides.key, &list)?)])?;
    let theirs: FheUint8 = list.expand().unwrap().get(0).unwrap().unwrap();
    assert!(bytes(&ours.to_tfhe::<FheUint8>(Export::Conformant)?[0]) == bytes(&theirs));

    let compact: Part = transcode(&list);
    let (mask, bodies) = compact.ct_list.as_ref().split_at(sides.key.dimension());
    assert!(ours.blocks().words().download()? == expand(mask, bodies));
    Ok(())
}

/// A program draws its inputs from every source, re-randomises some of its values, and squashes all.
#[test]
fn seeded_programs_over_all_sources_match_clear_arithmetic() -> Result<()> {
    let sides = Sides::toy(CLASSIC)?;
    let (key, client) = (&sides.key, &sides.client);
    for seed in 0..3 {
        let rng = &mut rng(seed);
        let [a, b, c] = rng.r#gen::<[u8; 3]>();
        let list = CompactCiphertextList::builder(&sides.public).push(false).push(b).build_packed();
        let drawn = FheUint8::generate_oblivious_pseudo_random(Seed(seed.into())).decrypt(client);
        let mut values = vec![
            (stored(&sides, a)?, a),
            (Encrypted::expand(key, &list)?.remove(1), b),
            (sides.import(&FheUint8::encrypt(c, client)), c),
            (random(&sides, seed.into()), drawn),
            (Encrypted::encrypt_trivial(77u8), 77),
        ];
        for step in 0..12 {
            let [(x, a), (y, b)] = [(); 2].map(|()| values[rng.gen_range(0..values.len())].clone());
            values.push(match rng.gen_range(0..5) {
                0 => (x + y, a.wrapping_add(b)),
                1 => (x * y, a.wrapping_mul(b)),
                2 => (x.max(y) >> 3, a.max(b) >> 3),
                _ => (x.re_randomize(key, &sides.public, seeds(step).take(1)), a),
            });
        }
        let (handles, expected): (Vec<_>, Vec<_>) = values.into_iter().unzip();
        let [squashed] = key.run([Encrypted::concat(handles).squash_noise()])?;
        let squashed = squashed.to_tfhe::<SquashedNoiseFheUint>()?;
        assert_eq!(Vec::<u8>::from_iter(squashed.iter().map(|own| own.decrypt(client))), expected);
    }
    Ok(())
}

/// A sender may call any digit a boolean. As in TFHE-rs, all but zero are true.
#[test]
fn a_boolean_out_of_a_compact_list_is_zero_or_one() -> Result<()> {
    let sides = Sides::toy(super::light(CLASSIC))?;
    let mut builder = CompactCiphertextList::builder(&sides.public);
    let digits = builder.push_with_num_bits(0b10_11u8, 4).unwrap().build_packed();
    let (list, _, tag): (Part, Vec<DataKind>, Tag) = transcode(&digits);
    let flags = transcode(&(list, vec![DataKind::Boolean; 2], tag));
    let flags = Encrypted::concat(Encrypted::expand(&sides.key, &flags)?);
    assert_eq!(sides.decrypt::<FheBool, bool>(&!&flags)?, [false, false]);
    assert_eq!(sides.decrypt::<FheUint8, u8>(&flags.cast_to::<u8>().sum())?, [2]);
    Ok(())
}

/// A proof covers neither the degree of a list nor the types of its values.
#[test]
fn a_proven_list_that_understates_its_degree_still_gives_booleans() -> Result<()> {
    let config = ConfigBuilder::with_custom_parameters(TOY);
    let Sides { client, public, key } = Sides::new(&testing::device(), config)?;
    let mut parameters = public.parameters();
    parameters.zk_scheme = SupportedCompactPkeZkScheme::V2;
    let crs = CompactPkeCrs::from_shortint_params(parameters, LweCiphertextCount(2)).unwrap();
    let mut builder = ProvenCompactCiphertextList::builder(&public);
    let list =
        builder.push(0xffu8).build_with_proof_packed(&crs, b"", ZkComputeLoad::Verify).unwrap();
    let (mut parts, _, tag): (Vec<(Part, CompactPkeProof)>, Vec<DataKind>, Tag) = transcode(&list);
    parts[0].0.degree = Degree::new(3);
    let list = transcode(&(parts, vec![DataKind::Boolean; 2], tag));

    let flags = Encrypted::concat(Encrypted::verify_and_expand(&key, &list, &crs, &public, b"")?);
    let count: FheUint8 =
        key.run([flags.cast_to::<u8>().sum()])?[0].to_tfhe(Export::Exact)?.remove(0);
    assert_eq!(FheDecrypt::<u8>::decrypt(&count, &client), 2);
    Ok(())
}

/// That includes the blocks whose values are known, and blocks that are linear in one condition.
#[test]
fn every_block_after_a_re_randomisation_has_a_mask_of_its_own_that_depends_on_the_seed()
-> Result<()> {
    let sides = Sides::toy(super::light(CLASSIC))?;
    let byte = sides.import(&FheUint8::encrypt(0xa7u8, &sides.client));
    let flag = sides.import(&FheBool::encrypt(true, &sides.client));
    let mut masks = Vec::new();
    for seed in [0, 1] {
        let [byte, flag] = [&byte, &flag]
            .map(|own| own.re_randomize(&sides.key, &sides.public, seeds(seed).take(1)));
        let choice = flag.select(Encrypted::encrypt_trivial(0b01_10u8), 0b10_01);
        let results = sides.key.run([&byte & 0x0f, choice])?;
        let words = results.iter().map(|own| own.blocks().words().download());
        let words = words.collect::<Result<Vec<_>>>()?.concat();
        masks.extend(
            words
                .chunks(sides.key.dimension() + 1)
                .map(|block| block[0].cast_signed().unsigned_abs()),
        );
    }
    // In each run, the two upper blocks of the choice are zeros out of one PBS.
    assert_eq!(
        HashSet::<u64>::from_iter(masks.iter().copied()).len(),
        masks.len() - 2,
        "{masks:x?}"
    );
    Ok(())
}

/// These are the lines of the manual's table of fhEVM's operations that differ from a plain operator.
#[test]
fn the_manuals_forms_of_a_shift_and_a_cast_give_the_results_of_fhevm() -> Result<()> {
    let sides = Sides::new(&testing::device(), ConfigBuilder::with_custom_parameters(TOY))?;
    let [a, b] = [0x96u8, 11].map(|value| sides.import(&FheUint8::encrypt(value, &sides.client)));
    let shifts = Encrypted::concat([&a << (&b % 8), &a >> (&b % 8), a.rotate_left(&b), &a << &b]);
    assert_eq!(sides.decrypt::<FheUint8, u8>(&shifts)?, [0xb0, 0x12, 0xb4, 0]);
    let flags = Encrypted::concat([a.cast_to::<bool>(), a.cast(1, Unsigned)]);
    assert_eq!(sides.decrypt::<FheBool, bool>(&flags)?, [true, false]);

    let drawn =
        Encrypted::generate_oblivious_pseudo_random_bounded::<U256>(&sides.key, Seed(1), 160);
    let theirs: U256 = FheUint160::generate_oblivious_pseudo_random(Seed(1)).decrypt(&sides.client);
    assert_eq!(sides.decrypt::<FheUint160, U256>(&drawn.cast(160, Unsigned))?, [theirs]);
    Ok(())
}
