//! The parameter sets, each with the companions that TFHE-rs gives it by default.

use clap::ValueEnum;
use tfhe::integer::ClientKey;
use tfhe::shortint::parameters::*;

#[derive(Clone, Copy, ValueEnum)]
pub enum Set {
    Classic,
    MultiBit,
}

impl Set {
    pub fn new_client(self) -> ClientKey {
        match self {
            Self::Classic => ClientKey::new(PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128),
            Self::MultiBit => {
                ClientKey::new(PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128)
            }
        }
    }

    pub fn compression(self) -> CompressionParameters {
        match self {
            Self::Classic => COMP_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
            Self::MultiBit => {
                COMP_PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128
            }
        }
    }

    pub fn casting(self) -> ShortintKeySwitchingParameters {
        match self {
            Self::Classic => PARAM_KEYSWITCH_TO_SMALL_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
            Self::MultiBit => {
                PARAM_GPU_MULTI_BIT_GROUP_4_KEYSWITCH_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128
            }
        }
    }

    pub fn squashing(self) -> NoiseSquashingParameters {
        match self {
            Self::Classic => NOISE_SQUASHING_PARAM_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128,
            Self::MultiBit => {
                NOISE_SQUASHING_PARAM_GPU_MULTI_BIT_GROUP_4_MESSAGE_2_CARRY_2_KS_PBS_TUNIFORM_2M128
            }
        }
    }
}
