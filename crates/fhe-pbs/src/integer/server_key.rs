//! The server key: a keyswitching key and a bootstrapping key, with the encoding of their blocks.

use std::sync::Arc;

use limbwise_runtime::{Device, Result};

use crate::core::check::{in_range, same_device};
use crate::core::{BootstrapKey, KeyswitchKey, Torus, Word};
use crate::integer::blocks::{AtomicPattern, Format, Limits};
use crate::integer::circuit::Circuit;
use crate::integer::pipeline::Pipeline;
use crate::integer::{Encoding, Fewest, combine};

/// The public keys that compute on [`Blocks`](crate::Blocks) and [`Integers`](crate::Integers), on one GPU.
///
/// Each operation checks its operands and returns an [`Operation`](crate::Operation), which does
/// the work when it is run. Ciphertexts with other parameters are rejected. Ciphertexts with the
/// same parameters under another secret key cannot be detected, and give random results.
///
/// Clones share the keys' GPU memory.
///
/// # Examples
///
/// ```
/// use limbwise_fhe_pbs::{Export, Integers, ServerKey};
/// use tfhe::prelude::*;
/// use tfhe::{ClientKey, CompressedServerKey, FheUint8};
///
/// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
/// # let (gpu, config) = (limbwise_runtime::testing::device(), toy::config());
/// let client = ClientKey::generate(config);
/// let key = ServerKey::from_tfhe(&gpu, CompressedServerKey::new(&client))?;
///
/// let a = Integers::from_tfhe(&key, &[FheUint8::encrypt(200u8, &client)])?;
/// let sums: Vec<FheUint8> = key.add(&a, &a)?.run()?.to_tfhe(Export::Exact)?;
/// let sum: u8 = sums[0].decrypt(&client);
/// assert_eq!(sum, 200u8.wrapping_add(200));
/// # Ok::<(), limbwise_runtime::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct ServerKey {
    device: Device,
    max_noise: u64,
    fewest: Fewest,
    pub(crate) polynomial_size: u32,
    pub(crate) format: Format,
    pub(crate) pipeline: Pipeline,
    pub(crate) combiner: combine::Kernels,
    #[cfg(feature = "tfhe")]
    pub(crate) stored: Arc<crate::interop::StoredKeys>,
}

impl ServerKey {
    /// Combines a keyswitching key and a bootstrapping key.
    ///
    /// Blocks are encrypted under the large secret key, which is the input key of `keyswitch` and
    /// the output key of `bootstrap`. `max_noise` is the highest [noise
    /// level](crate::Bounds::noise) that the parameters allow: TFHE-rs' `MaxNoiseLevel`.
    ///
    /// # Errors
    ///
    /// - [`Error::Invalid`](limbwise_runtime::Error::Invalid) if the keys are on different devices,
    ///   their dimensions do not match, or a block has more values than a polynomial has
    ///   coefficients.
    /// - [`Error::NoNvrtc`](limbwise_runtime::Error::NoNvrtc) if the kernels are not cached and
    ///   there is no compiler.
    pub fn new<W: Word>(
        keyswitch: KeyswitchKey<W>,
        bootstrap: BootstrapKey,
        encoding: Encoding,
        max_noise: u64,
    ) -> Result<Self> {
        let (device, parameters) = (bootstrap.device().clone(), *bootstrap.parameters());
        same_device("keyswitching key", &device, keyswitch.device())?;
        parameters.check_keyswitch(keyswitch.input_dimension(), keyswitch.output_dimension())?;
        in_range("values of a block", encoding.values(), 1..=parameters.polynomial_size() as u64)?;

        let pattern =
            if W::BITS == 32 { AtomicPattern::Keyswitch32 } else { AtomicPattern::Standard };
        Ok(Self {
            max_noise,
            fewest: Fewest::default(),
            polynomial_size: parameters.polynomial_size() as u32,
            format: Format {
                words: parameters.output_dimension() + 1,
                encoding,
                pattern,
                tag: [].into(),
            },
            pipeline: Pipeline {
                switch: Arc::new((keyswitch, Torus::new(&device)?)),
                bootstrap: Arc::new(bootstrap),
            },
            combiner: combine::Kernels::load(&device, &combine::program())?,
            #[cfg(feature = "tfhe")]
            stored: Arc::default(),
            device,
        })
    }

    /// Returns a handle to the same key that queues its work on `stream`. A small batch leaves most
    /// of a GPU idle, so batches on several streams can overlap.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`](limbwise_runtime::Error::Invalid) if `stream` belongs to another device.
    pub fn on(&self, stream: &Device) -> Result<Self> {
        same_device("stream", &self.device, stream)?;
        Ok(Self { device: stream.clone(), ..self.clone() })
    }

    /// Returns a handle to the same key whose circuits have the fewest waves or the fewest
    /// bootstraps. The choice changes the bits of results, and not their values.
    ///
    /// # Examples
    ///
    /// ```
    /// use limbwise_fhe_pbs::{Encrypted, Fewest};
    /// use tfhe::FheUint64;
    /// use tfhe::prelude::*;
    ///
    /// # mod toy { include!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/doc/toy.rs")); }
    /// # let (client, key) = toy::keys()?;
    /// let [a, b] = [7u64, 9].map(|x| Encrypted::from_tfhe(&key, &[FheUint64::encrypt(x, &client)]));
    /// for (fewest, cost) in [(Fewest::Waves, (132, 4)), (Fewest::Bootstraps, (33, 33))] {
    ///     let key = key.with_fewest(fewest);
    ///     let sum = key.plan([&a + &b])?;
    ///     assert_eq!((sum.bootstraps(), sum.waves()), cost);
    /// }
    /// # Ok::<(), limbwise_runtime::Error>(())
    /// ```
    #[must_use]
    pub fn with_fewest(&self, fewest: Fewest) -> Self {
        Self { fewest, ..self.clone() }
    }

    /// The device that holds the key, and the stream on which its operations run.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The message modulus and the carry modulus of the key's blocks.
    pub fn encoding(&self) -> Encoding {
        self.format.encoding
    }

    /// The LWE dimension of a block, which is the length of its mask.
    pub fn dimension(&self) -> usize {
        self.format.words - 1
    }

    pub(crate) fn circuit(&self) -> Circuit {
        Circuit::new(self.encoding(), self.max_noise, self.fewest)
    }

    /// The number of bootstraps at which a wave is full. This many keep the GPU busy for a long time.
    pub(crate) fn max_wave(&self) -> usize {
        256 * self.device.info().multiprocessors
    }

    pub(crate) fn limits(&self) -> Limits {
        Limits {
            format: self.format.clone(),
            device: self.device.clone(),
            max_noise: self.max_noise,
        }
    }
}
