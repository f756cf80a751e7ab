//! The values that columns hold.

use std::fmt::Debug;

use ark_ff::BigInt;
use limbwise_field_cuda::{M31, QM31, Stark252, from_coordinates};
use limbwise_runtime::Plain;
use starknet_ff::FieldElement;
use stwo::core::fields::m31::BaseField;
use stwo::core::fields::qm31::SecureField;
use stwo::core::vcs::blake2_hash::Blake2sHash;

/// What a [`GpuColumn`](crate::GpuColumn) can hold: stwo's two fields and its two digests.
pub trait Cell: OnDevice + Copy + Debug + Default + Send + Sync + 'static {}

impl Cell for BaseField {}
impl Cell for SecureField {}
impl Cell for Blake2sHash {}
impl Cell for FieldElement {}

/// Private, so it also seals [`Cell`].
pub trait OnDevice: Sized {
    /// Its default is zero bytes.
    type Device: Plain;
    const WORDS: usize = size_of::<Self::Device>() / size_of::<u32>();

    fn to_device(self) -> Self::Device;
    fn from_words(words: &[u32]) -> Self;

    /// As it would come back from the device.
    fn reduced(self) -> Self {
        self
    }
}

impl OnDevice for BaseField {
    type Device = M31;

    fn to_device(self) -> M31 {
        M31::new(self.0)
    }

    fn from_words(words: &[u32]) -> Self {
        Self::from_u32_unchecked(words[0])
    }

    fn reduced(self) -> Self {
        self.0.into()
    }
}

impl OnDevice for SecureField {
    type Device = QM31;

    fn to_device(self) -> QM31 {
        from_coordinates(self.to_m31_array().map(BaseField::to_device))
    }

    fn from_words(words: &[u32]) -> Self {
        Self::from_u32_unchecked(words[0], words[1], words[2], words[3])
    }

    fn reduced(self) -> Self {
        Self::from_m31_array(self.to_m31_array().map(BaseField::reduced))
    }
}

impl OnDevice for Blake2sHash {
    type Device = [u8; 32];

    fn to_device(self) -> [u8; 32] {
        self.0
    }

    fn from_words(words: &[u32]) -> Self {
        Self(bytemuck::pod_read_unaligned(bytemuck::cast_slice(words)))
    }
}

/// Both are in Montgomery's form.
impl OnDevice for FieldElement {
    type Device = Stark252;

    fn to_device(self) -> Stark252 {
        Stark252::new_unchecked(BigInt(self.into_mont()))
    }

    fn from_words(words: &[u32]) -> Self {
        Self::from_mont(bytemuck::pod_read_unaligned(bytemuck::cast_slice(words)))
    }
}
