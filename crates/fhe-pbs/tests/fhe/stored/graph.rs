//! Tests the steps as nodes of a program: how they are batched, dropped, and kept apart when bad.

use limbwise_fhe_pbs::{Encrypted, Export, Lazy, Pending, ServerKey, Workspace};
use limbwise_fixtures::tfhe::{self as sets, CLASSIC};
use limbwise_fixtures::{assert_refused, rng};
use limbwise_host_ref::tfhe::packing::expand;
use limbwise_runtime::{Result, testing};
use rand::Rng;
use tfhe::prelude::*;
use tfhe::{
    CompactCiphertextList, ConfigBuilder, FheBool, FheUint4, FheUint8, Seed, SquashedNoiseFheUint,
};

use super::steps::list_of;
use super::{Sides, bytes, seeds};
use crate::keys::TOY;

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

    let high = a.bitslice(4..8).cast(4, limbwise_fhe_pbs::Signedness::Unsigned);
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

    let compact: tfhe::shortint::ciphertext::CompactCiphertextList =
        bincode::deserialize(&bincode::serialize(&list).unwrap()).unwrap();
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
    let digits =
        bincode::serialize(&builder.push_with_num_bits(0b10_11u8, 4).unwrap().build_packed())
            .unwrap();
    let (list, _, tag): (
        tfhe::shortint::ciphertext::CompactCiphertextList,
        Vec<tfhe::integer::ciphertext::DataKind>,
        tfhe::Tag,
    ) = bincode::deserialize(&digits).unwrap();
    let flags = (list, vec![tfhe::integer::ciphertext::DataKind::Boolean; 2], tag);
    let flags = bincode::deserialize(&bincode::serialize(&flags).unwrap()).unwrap();
    let flags = Encrypted::concat(Encrypted::expand(&sides.key, &flags)?);
    assert_eq!(sides.decrypt::<FheBool, bool>(&!&flags)?, [false, false]);
    assert_eq!(sides.decrypt::<FheUint8, u8>(&flags.cast_to::<u8>().sum())?, [2]);
    Ok(())
}
