//! Compares the output words of the 128-bit PBS with those of the exact PBS in `host-ref`. As in
//! `bootstrap.rs`, the keys have no bits below the decomposed ones wherever there are several steps.

use limbwise_fhe_pbs::BlindRotation::{self, Classic, MultiBit};
use limbwise_fhe_pbs::ModulusSwitch::Plain;
use limbwise_fhe_pbs::{
    BootstrapKey, BootstrapParameters, Decomposition, KeyswitchKey, Torus, WideBootstrapKey,
    Workspace,
};
use limbwise_fixtures::{assert_refused, uniform};
use limbwise_host_ref::tfhe::bootstrap::Key;
use limbwise_runtime::{Result, testing};
use rayon::prelude::*;
use tfhe::core_crypto::prelude::*;

struct Case {
    parameters: BootstrapParameters,
    host: Key<'static, u128>,
    table: Vec<u128>,
    inputs: Vec<u64>,
}

impl Case {
    fn new(
        [k, size]: [usize; 2],
        (base_log, levels): (u32, u32),
        rotation: BlindRotation,
        (count, steps): (usize, usize),
    ) -> Result<Self> {
        let group = if let MultiBit(group) = rotation { group as usize } else { 1 };
        let (n, digits) = (steps * group, Decomposition::wide(base_log, levels)?);
        let parameters = BootstrapParameters::new(n, k, size, digits, rotation)?;
        let words = |seed, len, bits: u32| {
            Vec::from_iter(uniform::<u128>(seed, len).iter().map(|word| word << (128 - bits)))
        };
        let key = words(1, parameters.key_len(), if steps == 1 { 128 } else { base_log * levels });
        let host = Key { glwe_dimension: k, size, base_log, levels, group, words: key.leak() };
        Ok(Self {
            parameters,
            host,
            table: words(2, size, base_log * levels),
            inputs: uniform(3, count * (n + 1)),
        })
    }

    fn each(&self, bootstrap: impl Fn(&[u64]) -> Vec<u128> + Send + Sync) -> Vec<u128> {
        self.inputs
            .par_chunks(self.parameters.input_dimension() + 1)
            .flat_map_iter(bootstrap)
            .collect()
    }

    fn exact(&self) -> Vec<u128> {
        self.each(|input| self.host.bootstrap(input, &self.table))
    }

    /// The outputs on the GPU, which must not depend on the workspace.
    fn ours(&self) -> Result<Vec<u128>> {
        let (gpu, parameters) = (testing::device(), self.parameters);
        let key = WideBootstrapKey::new(&gpu, parameters, self.host.words)?;
        let count = self.inputs.len() / (parameters.input_dimension() + 1);
        let (inputs, table) = (gpu.upload(&self.inputs)?, gpu.upload(&self.table)?);
        let run = |bytes| {
            let mut outputs = gpu.alloc(count * (parameters.output_dimension() + 1))?;
            key.bootstrap(&mut outputs, &inputs, &table, Some(&mut Workspace::new(&gpu, bytes)?))?;
            outputs.download()
        };
        let (memory, outputs) = (key.memory(count), run(key.memory(count).workspace)?);
        assert!(count == 1 || run(memory.least_workspace)? == outputs);
        Ok(outputs)
    }

    /// The outputs of TFHE-rs' double-double FFT.
    fn theirs(&self) -> Vec<u128> {
        let Key { glwe_dimension: k, size, base_log, levels, words, .. } = self.host;
        let (polys, size, modulus) =
            (GlweSize(k + 1), PolynomialSize(size), CiphertextModulus::new_native());
        let (base_log, levels) =
            (DecompositionBaseLog(base_log as usize), DecompositionLevelCount(levels as usize));
        let key = LweBootstrapKey::from_container(words, polys, size, base_log, levels, modulus);
        let mut fourier = Fourier128LweBootstrapKey::new(
            key.input_lwe_dimension(),
            polys,
            size,
            base_log,
            levels,
        );
        convert_standard_lwe_bootstrap_key_to_fourier_128(&key, &mut fourier);
        let table = GlweCiphertext::from_container(
            [&vec![0; k * size.0], &self.table[..]].concat(),
            size,
            modulus,
        );
        self.each(|input| {
            let mut output = LweCiphertext::new(0, LweSize(k * size.0 + 1), modulus);
            let input = LweCiphertext::from_container(input, CiphertextModulus::new_native());
            programmable_bootstrap_f128_lwe_ciphertext(&input, &mut output, &table, &fourier);
            output.into_container()
        })
    }

    /// Checks that the errors have under 1/16 of the variance of the decomposition's rounding, for
    /// each step. One wrong limb or digit would be millions of times that.
    fn check(&self) -> Result<()> {
        let Key { base_log, levels, group, .. } = self.host;
        let steps = (self.parameters.input_dimension() / group) as f64;
        let rounding = 4f64.powi(-((base_log * levels) as i32)) / 12.0;
        let share = variance(&self.ours()?, &self.exact()) / rounding / steps;
        assert!(share < 1.0 / 16.0, "{share}");
        Ok(())
    }
}

/// The mean square distance between corresponding words, in turns of the torus.
fn variance(a: &[u128], b: &[u128]) -> f64 {
    let errors = a.iter().zip(b).map(|(a, b)| a.wrapping_sub(*b) as i128 as f64 / 2f64.powi(128));
    errors.map(|error| error * error).sum::<f64>() / a.len() as f64
}

macro_rules! shapes {
    ($($name:ident: $glwe:expr, $digits:expr, $rotation:expr, $count_and_steps:expr;)*) => {$(
        #[test]
        fn $name() -> Result<()> {
            Case::new($glwe, $digits, $rotation, $count_and_steps)?.check()
        }
    )*};
}

shapes! {
    smoke_classic_256: [2, 256], (24, 3), Classic(Plain), (3, 3);
    smoke_group_2_256: [1, 256], (23, 3), MultiBit(2), (2, 2);
    classic_in_several_rounds: [1, 256], (24, 3), Classic(Plain), (139, 2);
    classic_with_a_key_of_128_bits: [1, 512], (24, 3), Classic(Plain), (2, 1);
    classic_in_one_limb: [1, 512], (8, 2), Classic(Plain), (2, 2);
    classic_in_five_levels_of_80_bits: [3, 1024], (16, 5), Classic(Plain), (2, 2);
    classic_with_digits_of_31_bits: [1, 256], (31, 2), Classic(Plain), (2, 2);
    group_4_2048: [2, 2048], (23, 3), MultiBit(4), (1, 2);
}

#[test]
fn the_default_shape_is_closer_to_the_exact_bootstrap_than_tfhe_rs() -> Result<()> {
    let case = Case::new([2, 2048], (24, 3), Classic(Plain), (2, 2))?;
    let exact = case.exact();
    let [ours, theirs] =
        [case.ours()?, case.theirs()].map(|outputs| variance(&outputs, &exact).log2() / 2.0);
    println!("errors of 2^{ours:.2} and, in TFHE-rs, of 2^{theirs:.2}");
    assert!(ours <= theirs && theirs < -72.0, "2^{ours} and 2^{theirs}");
    Ok(())
}

#[test]
fn bad_arguments_are_refused() -> Result<()> {
    let gpu = testing::device();
    let shape = |size, base_log, levels| {
        BootstrapParameters::new(1, 1, size, Decomposition::wide(base_log, levels)?, Classic(Plain))
    };
    for (parameters, cause) in [
        (shape(256, 32, 2)?, "base log"),
        (shape(256, 27, 3)?, "decomposed bits"),
        (shape(16_384, 24, 3)?, "shared memory"),
        (shape(256, 24, 3)?, "bootstrapping key"),
    ] {
        assert_refused(WideBootstrapKey::new(&gpu, parameters, &[]), cause);
    }
    let (parameters, digits) = (shape(256, 24, 3)?, Decomposition::wide(32, 1)?);
    let key = WideBootstrapKey::new(&gpu, parameters, &vec![0; parameters.key_len()])?;
    for (outputs, inputs, table, cause) in
        [(257, 3, 256, "to bootstrap"), (256, 2, 256, "bootstrapped"), (257, 2, 255, "table")]
    {
        let (inputs, table) = (gpu.upload(&vec![0u32; inputs])?, gpu.upload(&vec![0; table])?);
        assert_refused(key.bootstrap(&mut gpu.alloc(outputs)?, &inputs, &table, None), cause);
    }

    // Nothing that works on narrower words takes a wide decomposition.
    assert_refused(BootstrapKey::new(&gpu, parameters, &vec![0; parameters.key_len()]), "levels");
    assert_refused(KeyswitchKey::<u64>::new(&gpu, 1, 1, digits, &[0; 2]), "base log");
    let (mut outputs, inputs) = (gpu.alloc(1)?, gpu.upload(&[0u64])?);
    assert_refused(Torus::new(&gpu)?.decompose(&mut outputs, &inputs, digits), "base log");
    Ok(())
}
