//! The examples with a trace kernel and with a hand-written component.

#[path = "../../examples/hand_written.rs"]
#[expect(dead_code, reason = "its `main` opens a GPU")]
mod hand_written;
#[path = "../../examples/blake3/prover.rs"]
mod prover;

use anyhow::Result;
use limbwise_airs::blake3::{self as hashes, air, protocol};
use stwo::prover::backend::Column;

use crate::gpu;

#[test]
fn a_hand_written_component_proves_only_what_holds() -> Result<()> {
    let refusal = hand_written::prove_and_verify(&gpu(), 2).unwrap_err();
    assert!(refusal.is::<stwo::prover::ProvingError>(), "{refusal}");
    hand_written::prove_and_verify(&gpu(), 3)
}

#[test]
fn smoke_the_trace_kernel_and_the_count_match_the_host_and_blake3() -> Result<()> {
    let messages = hashes::messages(4);
    let ours = prover::Prover::new(&gpu())?.trace(&messages)?;
    let ours = Vec::from_iter(ours.iter().map(|column| column.values.to_cpu()));
    assert!(
        ours.iter().cloned().eq(hashes::trace(&messages).iter().map(|own| own.values.to_cpu()))
    );

    let digests = &ours[air::COLUMNS - blake3::OUT_LEN..air::COLUMNS];
    for (row, message) in messages.iter().enumerate() {
        let expected = blake3::hash(message.map(u32::to_le_bytes).as_flattened());
        assert!(digests.iter().map(|byte| byte[row].0).eq(expected.as_bytes().map(u32::from)));
    }
    Ok(())
}

#[test]
#[ignore = "needs a GPU"]
fn large_proofs_of_hashes_equal_simds_and_compile_nothing() -> Result<()> {
    let gpu = limbwise_stwo::Gpu::new(&limbwise_runtime::testing::private_device())?;
    let prover = prover::Prover::new(&gpu)?;
    prover.compile()?;
    for log_size in [6, 12] {
        let (messages, config) = (hashes::messages(log_size), hashes::config(log_size));
        gpu.device().reset_counters()?;
        let (ours, theirs) =
            (prover.prove(&messages, config)?, hashes::prove(&messages, config, true)?);
        assert!(serde_json::to_vec(&ours)? == serde_json::to_vec(&theirs)?);
        assert!(protocol::verify(log_size, config, ours));
    }
    assert_eq!(gpu.device().counters()?.programs_loaded, 0);
    Ok(())
}
