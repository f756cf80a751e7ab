//! `Gpu::commit` and `prove_ex`, against stwo's tree builder and `prove_ex` on `SimdBackend`.

use limbwise_airs::{Air, Fibonacci, Statement, Trace, commit};
use limbwise_fixtures::assert_refused;
use limbwise_runtime::{Result, testing};
use limbwise_stwo::{Gpu, GpuBackend, GpuHasher};
use serde_json::json;
use stwo::core::channel::{Blake2sChannel, Channel, MerkleChannel};
use stwo::core::fields::m31::BaseField;
use stwo::core::pcs::PcsConfig;
use stwo::core::poly::circle::CanonicCoset;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sM31MerkleChannel as Blake2sM31;
use stwo::core::vcs_lifted::blake2_merkle::Blake2sMerkleChannel as Blake2s;
use stwo::core::vcs_lifted::poseidon252_merkle::Poseidon252MerkleChannel as Poseidon252;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::backend::{Backend, BackendForChannel, Column};
use stwo::prover::poly::circle::CircleEvaluation;
use stwo::prover::poly::twiddles::TwiddleTree;
use stwo::prover::{CommitmentSchemeProver, ComponentProver};
use stwo_constraint_framework::FrameworkComponent;

use crate::{config, gpu, random};

fn twiddles<B: Backend>(log_size: u32) -> TwiddleTree<B> {
    B::precompute_twiddles(CanonicCoset::new(log_size).half_coset())
}

fn trace(log_sizes: &[u32]) -> Trace {
    let column = |(seed, &log_size): (u64, &u32)| {
        let values = random::<BaseField>(seed, 1 << log_size).into_iter().collect();
        CircleEvaluation::new(CanonicCoset::new(log_size).circle_domain(), values)
    };
    (0..).zip(log_sizes).map(column).collect()
}

fn commits_as_stwo<MC: MerkleChannel<H: GpuHasher>>(
    log_sizes: &[u32],
    config: PcsConfig,
) -> Result<()>
where
    GpuBackend: BackendForChannel<MC>,
    SimdBackend: BackendForChannel<MC>,
{
    let (trace, log_size) = (trace(log_sizes), log_sizes.iter().max().unwrap_or(&4) + 2);
    let (our_twiddles, their_twiddles) = (twiddles(log_size), twiddles(log_size));
    let mut ours = CommitmentSchemeProver::<_, MC>::new(config, &our_twiddles);
    let mut theirs = CommitmentSchemeProver::<SimdBackend, MC>::new(config, &their_twiddles);
    let (our_channel, their_channel) = (&mut MC::C::default(), &mut MC::C::default());
    let uploaded = gpu().commit(&trace, &mut ours, our_channel)?;
    commit(trace.clone(), &mut theirs, their_channel);

    assert_eq!(ours.roots().0, theirs.roots().0, "{log_sizes:?}");
    assert_eq!(our_channel.draw_secure_felt(), their_channel.draw_secure_felt());
    assert!(
        uploaded.iter().map(|own| own.to_cpu()).eq(trace.iter().map(|own| own.values.to_cpu()))
    );
    let extended = ours.evaluations()[0].iter().map(|own| own.values.to_cpu()).collect::<Vec<_>>();
    assert!(extended.into_iter().eq(theirs.evaluations()[0].iter().map(|own| own.values.to_cpu())));
    Ok(())
}

#[test]
fn smoke_a_commitment_equals_stwos_on_each_channel() -> Result<()> {
    let mixed = [5, 2, 4].repeat(7);
    commits_as_stwo::<Blake2s>(&mixed, config(2, 1))?;
    commits_as_stwo::<Blake2s>(&[4], PcsConfig { lifting_log_size: Some(7), ..config(1, 1) })?;
    commits_as_stwo::<Blake2s>(&[], config(1, 1))?;
    commits_as_stwo::<Blake2sM31>(&mixed, config(1, 1))?;
    commits_as_stwo::<Poseidon252>(&mixed, config(1, 1))
}

#[test]
#[ignore = "needs a GPU"]
fn large_commitments_of_several_batches_equal_stwos() -> Result<()> {
    commits_as_stwo::<Blake2s>(&[20, 7, 18].repeat(21), config(1, 1))?;
    commits_as_stwo::<Blake2s>(&[19; 72], config(1, 1))
}

#[test]
fn a_failed_commitment_leaves_the_scheme_and_the_channel() -> Result<()> {
    let (gpu, twiddles) = (Gpu::new(&testing::private_device())?, twiddles(14));
    let too_low = PcsConfig { lifting_log_size: Some(10), ..config(1, 1) };
    for (config, limit, cause) in
        [(too_low, None, "rows of a column"), (config(1, 1), Some(1 << 16), "memory")]
    {
        let (mut scheme, mut channel) = (
            CommitmentSchemeProver::<_, Blake2s>::new(config, &twiddles),
            Blake2sChannel::default(),
        );
        gpu.device().set_memory_limit(limit);
        assert_refused(gpu.commit(&trace(&[12; 3]), &mut scheme, &mut channel), cause);
        assert!(scheme.trees.is_empty() && channel.digest() == Blake2sChannel::default().digest());
    }
    Ok(())
}

fn provers<B: Backend>(components: &[FrameworkComponent<Air>]) -> Vec<&dyn ComponentProver<B>>
where
    FrameworkComponent<Air>: ComponentProver<B>,
{
    components.iter().map(|component| component as _).collect()
}

#[test]
fn the_auxiliary_data_equals_stwos() -> anyhow::Result<()> {
    let fibonaccis = [7, 4].map(|log_size| Fibonacci { log_size, columns: 3 }).into();
    let statement = Statement { fibonaccis, unused_preprocessed: Some(5), ..Statement::default() };
    let (gpu, (ids, preprocessed)) = (gpu(), statement.preprocessed());
    let components =
        statement.components(&ids, statement.airs(&mut Blake2sChannel::default()), &[]);
    let (our_twiddles, their_twiddles) = (twiddles(10), twiddles(10));
    let lifted = PcsConfig { lifting_log_size: Some(10), ..config(2, 2) };
    for (config, include_all) in
        [(config(1, 1), false), (config(1, 3), true), (config(2, 5), false), (lifted, true)]
    {
        let mut ours = CommitmentSchemeProver::<_, Blake2s>::new(config, &our_twiddles);
        let mut theirs =
            CommitmentSchemeProver::<SimdBackend, Blake2s>::new(config, &their_twiddles);
        let (our_channel, their_channel) =
            (&mut Blake2sChannel::default(), &mut Blake2sChannel::default());
        for trace in [preprocessed.clone(), statement.trace(1)] {
            gpu.commit(&trace, &mut ours, our_channel)?;
            commit(trace, &mut theirs, their_channel);
        }
        let ours = gpu.run(|| {
            limbwise_stwo::prove_ex(&provers(&components), our_channel, ours, include_all)
        })??;
        let theirs =
            stwo::prover::prove_ex(&provers(&components), their_channel, theirs, include_all)?;
        assert!(json!(ours) == json!(theirs), "{config:?}");
    }
    Ok(())
}
