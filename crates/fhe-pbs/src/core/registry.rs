//! The CUDA programs of `core`, with the constants of the usual parameter sets.

use limbwise_runtime::Variant;

use crate::core::BlindRotation::{Classic, MultiBit};
use crate::core::key_spectra::KeyLayout;
use crate::core::rotation::Shape;
use crate::core::{
    BootstrapParameters, Decomposition, ModulusSwitch, Word, bundles, fourier, hopper, key_spectra,
    keyswitch, packing, polynomials, rotation, torus, wide,
};

/// The shared memory per thread block of the smallest supported GPU.
const MIN_SHARED_MEMORY: usize = 99 << 10;

pub(crate) fn variants() -> Vec<Variant> {
    let mut variants = [word_variants::<u32>(8), word_variants::<u64>(14)].concat();

    let classic = Classic(ModulusSwitch::CentredMean);
    for (label, glwe_dimension, log_size, base_log, levels, rotation) in [
        ("classic-1-1", 4, 9, 23, 1, classic),
        ("classic-2-2", 1, 11, 23, 1, classic),
        ("classic-3-3", 1, 13, 15, 2, classic),
        ("group-2", 1, 12, 21, 1, MultiBit(2)),
        ("group-3", 1, 11, 14, 2, MultiBit(3)),
        ("group-4", 1, 11, 22, 1, MultiBit(4)),
    ] {
        // No kernel is specialised by the LWE dimension.
        let (lwe_dimension, decomposition) = (rotation.group(), Decomposition { base_log, levels });
        let parameters = BootstrapParameters {
            lwe_dimension,
            glwe_dimension,
            log_size,
            decomposition,
            rotation,
        };
        let program = Shape::new(parameters, MIN_SHARED_MEMORY).program();
        variants.push(rotation::Kernels::variant(label, program));
        if !parameters.is_classic() {
            variants.push(bundles::Kernels::variant(label, bundles::program(&parameters)));
        }
        let key = |layout| key_spectra::program(&parameters, layout);
        variants.push(key_spectra::Kernels::variant(label, key(KeyLayout::General)));
        if hopper::supports(&parameters) {
            variants.extend(hopper::variants(label, &parameters));
            let label = &format!("{label}-hopper");
            variants.push(key_spectra::Kernels::variant(label, key(KeyLayout::Hopper)));
        }
    }
    for (label, base_log, rotation) in [("classic", 24, classic), ("group-4", 23, MultiBit(4))] {
        let decomposition = Decomposition { base_log, levels: 3 };
        let parameters = BootstrapParameters {
            lwe_dimension: rotation.group(),
            glwe_dimension: 2,
            log_size: 11,
            decomposition,
            rotation,
        };
        variants.push(wide::Kernels::variant(label, wide::Shape::new(parameters).program()));
    }
    variants.push(packing::Kernels::<u64>::variant("u64", packing::program::<u64>()));
    variants.push(packing::Kernels::<u128>::variant("u128", packing::program::<u128>()));
    variants
}

fn word_variants<W: Word>(log_size: u32) -> Vec<Variant> {
    let label = &format!("u{}", W::BITS);
    let sized = &format!("{label}-{}", 1 << log_size);
    vec![
        torus::Kernels::<W>::variant(label, torus::program::<W>()),
        polynomials::Kernels::<W>::variant(label, polynomials::program::<W>()),
        keyswitch::Kernels::<W>::variant(label, keyswitch::program::<W>()),
        fourier::Kernels::<W>::variant(sized, fourier::program::<W>(log_size)),
    ]
}
