//! Decompression: a sample of a list's GLWE ciphertext, and a PBS under the decompression key.

use std::sync::Arc;

use limbwise_runtime::{Error, Result};
use tfhe::CompressedCiphertextList;
use tfhe::conformance::ParameterSetConformant;
use tfhe::core_crypto::prelude::{
    CiphertextModulus, GlweCiphertextConformanceParams, LweCiphertext, LweSize, MonomialDegree,
    extract_lwe_sample_from_glwe_ciphertext,
};

use super::wire::{Glwe, List, transcode};
use super::{Contents, ListShape, Routes, required};
use crate::core::BootstrapKey;
use crate::core::parameters::log_size;
use crate::integer::inputs::Compact;
use crate::integer::route::{Bootstrap, Route, Sample};
use crate::integer::{Encoding, Encrypted, ServerKey};
use crate::interop::{check_native, malformed};

#[derive(Debug)]
pub(crate) struct Decompression {
    route: Arc<Route>,
    per_glwe: usize,
    /// The shape of the lists, if the key set has a compression key to give it.
    shape: Option<ListShape>,
}

impl Decompression {
    pub(in crate::interop) fn new(
        routes: &Routes,
        key: BootstrapKey,
        per_glwe: usize,
        shape: Option<ListShape>,
    ) -> Self {
        // A compressed block has its message in the carry bits, so a LUT has one box for each message.
        let messages = routes.key.encoding().message_modulus();
        let tables = [messages, 1].map(|max| routes.table(messages, |x| 2 * x.min(max))).into();
        let dimension = key.parameters().input_dimension();
        let bootstrap = Bootstrap { pipeline: routes.direct(Arc::new(key)), tables };
        Self { route: routes.route(dimension, None, Some(bootstrap)), per_glwe, shape }
    }

    /// Checks a list of this many blocks, and returns the logarithm of its polynomial size.
    fn check(&self, List { glwes, format, .. }: &List, blocks: usize) -> Result<u32> {
        Error::check_len(
            "GLWE ciphertexts of a list",
            blocks.div_ceil(self.per_glwe),
            glwes.len(),
        )?;
        let Some(first) = glwes.first() else { return Ok(0) };
        let format =
            format.as_ref().ok_or_else(|| Error::invalid("list", "one with moduli", "none"))?;
        check_native("modulus of a list", format.modulus)?;
        let (own, encoding) =
            (&self.route.format, Encoding::new(format.moduli[0], format.moduli[1])?);
        own.check(own.words, encoding, format.pattern.try_into()?)?;
        if encoding.message_modulus() != encoding.carry_modulus() {
            return Err(Error::invalid("moduli for decompression", "equal ones", encoding));
        }
        Error::check_len("blocks in a GLWE of a list", self.per_glwe, format.per_glwe)?;

        let size = self.shape.map_or(first.polynomial_size().0, |shape| shape.polynomial_size);
        let (log_size, dimension) = (log_size(size)?, self.route.dimension);
        let bits = self.shape.map_or(first.packed_integers().log_modulus().0, |shape| shape.bits);
        let expected = GlweCiphertextConformanceParams {
            glwe_dim: first.glwe_dimension(),
            polynomial_size: first.polynomial_size(),
            ct_modulus: CiphertextModulus::new_native(),
        };
        Error::check_len("polynomial size of a list", size, expected.polynomial_size.0)?;
        Error::check_len(
            "dimension of a list",
            dimension,
            expected.glwe_dim.0.saturating_mul(size),
        )?;
        for (glwe, first) in glwes.iter().zip((0..).step_by(self.per_glwe)) {
            let bodies = self.per_glwe.min(blocks - first);
            Error::check_len("blocks in a GLWE of a list", bodies, glwe.bodies_count().0)?;
            Error::check_len(
                "bits of a compressed word",
                bits,
                glwe.packed_integers().log_modulus().0,
            )?;
            if !glwe.is_conformant(&expected) {
                return Err(malformed("list"));
            }
        }
        Ok(log_size)
    }
}

impl Encrypted {
    /// Returns a handle to each value of a compressed list, like `get` in TFHE-rs. A run decompresses
    /// all the blocks that it needs, from any number of lists, in one wave. See [`Self::compress`]
    /// for an example.
    ///
    /// The handle to a string holds an error.
    ///
    /// # Errors
    ///
    /// [`Error::Invalid`] if the key has no decompression key, or the list has other parameters or
    /// contradicts itself.
    pub fn decompress(key: &ServerKey, list: &CompressedCiphertextList) -> Result<Vec<Self>> {
        let own = required(&key.stored.decompression, "a decompression key", "enable_compression")?;
        let list: List = transcode(&list.clone().into_raw_parts().0)?;
        let contents = Contents::new(key, &list.kinds)?;
        let log_size = own.check(&list, contents.blocks)?;

        let (glwes, dimension) = (list.glwes, own.route.dimension);
        let len = glwes.len() * dimension + contents.blocks;
        let compact =
            Compact::new(len, move || Ok(glwes.iter().flat_map(mask_and_bodies).collect()));
        Ok(contents.handles(&own.route, &compact, |block, is_boolean| {
            let (mask, power) =
                (block / own.per_glwe * (dimension + own.per_glwe), block % own.per_glwe);
            let (body, table) = (mask + dimension + power, usize::from(is_boolean));
            Sample { mask, body, log_size, power, table, constant: 0 }
        }))
    }
}

/// The mask of a GLWE ciphertext's first sample, and the bodies of all. Sample i has that mask times X^i.
fn mask_and_bodies(compressed: &Glwe<u64>) -> Vec<u64> {
    let glwe = compressed.extract();
    let dimension = glwe.get_mask().as_ref().len();
    let mut first = LweCiphertext::new(0, LweSize(dimension + 1), glwe.ciphertext_modulus());
    extract_lwe_sample_from_glwe_ciphertext(&glwe, &mut first, MonomialDegree(0));
    [first.get_mask().as_ref(), &glwe.as_ref()[dimension..][..compressed.bodies_count().0]].concat()
}
