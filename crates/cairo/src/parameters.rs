//! stwo-cairo's parameters, and the channels that they can name.

use std::mem::discriminant;

use limbwise_stwo::Cell;
use serde::Serialize;
use serde::de::DeserializeOwned;
use stwo::core::channel::MerkleChannel;
use stwo::core::fri::FriConfig;
use stwo::core::pcs::PcsConfig;
use stwo::core::vcs_lifted::merkle_hasher::MerkleHasherLifted;
use stwo_cairo_serialize::{CairoDeserialize, CairoSerialize};

use crate::{
    Blake2sM31MerkleChannel, Blake2sMerkleChannel, ChannelHash, Error, Poseidon252MerkleChannel,
    PreProcessedTraceVariant, ProverParameters, Result,
};

/// The parameters that stwo-cairo uses when it is given none, for 96 bits of security.
pub const DEFAULT_PARAMETERS: ProverParameters = ProverParameters {
    channel_hash: ChannelHash::Blake2s,
    channel_salt: 0,
    pcs_config: PcsConfig {
        pow_bits: 26,
        fri_config: FriConfig {
            log_blowup_factor: 1,
            log_last_layer_degree_bound: 0,
            n_queries: 70,
            fold_step: 1,
        },
        lifting_log_size: None,
    },
    preprocessed_trace: PreProcessedTraceVariant::Canonical,
    store_polynomials_coefficients: false,
    include_all_preprocessed_columns: false,
};

/// One of stwo-cairo's three channels.
pub trait CairoChannel:
    MerkleChannel<
        H: MerkleHasherLifted<Hash: Cell + CairoSerialize + CairoDeserialize>
               + Serialize
               + DeserializeOwned,
    > + 'static
{
    /// The channel's name in [`ProverParameters`].
    const HASH: ChannelHash;
}

impl CairoChannel for Blake2sMerkleChannel {
    const HASH: ChannelHash = ChannelHash::Blake2s;
}

impl CairoChannel for Blake2sM31MerkleChannel {
    const HASH: ChannelHash = ChannelHash::Blake2sM31;
}

impl CairoChannel for Poseidon252MerkleChannel {
    const HASH: ChannelHash = ChannelHash::Poseidon252;
}

pub(crate) fn check<MC: CairoChannel>(parameters: &ProverParameters) -> Result<()> {
    let ProverParameters { channel_hash, pcs_config, preprocessed_trace, .. } = parameters;
    let log_blowup = pcs_config.fri_config.log_blowup_factor;
    let least_lifting = preprocessed_trace.max_log_trace_size().saturating_add(log_blowup);
    let fault = if discriminant(channel_hash) != discriminant(&MC::HASH) {
        format!("`channel_hash` is {channel_hash:?}, but the channel is {:?}", MC::HASH)
    } else if log_blowup == 0 || least_lifting > MAX_LOG_DOMAIN {
        let max = MAX_LOG_DOMAIN - preprocessed_trace.max_log_trace_size();
        format!("`log_blowup_factor` must be from 1 to {max}, and is {log_blowup}")
    } else if let Some(lifting) = pcs_config.lifting_log_size
        && !(least_lifting..=MAX_LOG_DOMAIN).contains(&lifting)
    {
        format!(
            "`lifting_log_size` must be from {least_lifting} to {MAX_LOG_DOMAIN}, and is {lifting}"
        )
    } else {
        return Ok(());
    };
    Err(Error::BadParameters(fault))
}

/// The log size of the largest canonic domain of the circle.
pub(crate) const MAX_LOG_DOMAIN: u32 = stwo::core::circle::M31_CIRCLE_LOG_ORDER - 1;
