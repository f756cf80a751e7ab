//! The components whose main columns come from upstream's generators: the builtins, three rare
//! opcodes, and the components that those call.

use std::collections::HashMap;
use std::sync::Arc;

use cairo_air::claims::CairoClaim;
use indexmap::IndexSet;
use parking_lot::Mutex;
use rayon::prelude::*;
use stwo::core::fields::m31::M31;
use stwo::prover::backend::simd::SimdBackend;
use stwo::prover::poly::BitReversedOrder;
use stwo::prover::poly::circle::CircleEvaluation;
use stwo_cairo_adapter::builtins::BuiltinSegments;
use stwo_cairo_adapter::memory::Memory;
use stwo_cairo_adapter::opcodes::CasmStatesByOpcode;
use stwo_cairo_common::preprocessed_columns::preprocessed_trace::PreProcessedTrace;
use stwo_cairo_prover::witness::cairo_claim_generator::{CairoClaimGenerator, get_sub_components};

use crate::components;

pub(super) type Columns = Vec<CircleEvaluation<SimdBackend, M31, BitReversedOrder>>;

/// Upstream's generators, which report each lookup to the generator of its table. Those counts are
/// never read, because the GPU counts all lookups. The fixed tables' generators take longer to build
/// than a short proof takes, so they are built on first use and kept.
pub(super) struct Generators {
    preprocessed: Arc<PreProcessedTrace>,
    /// The lock is never held across a call to rayon, whose waiting worker may start another run.
    fixed: Mutex<Tables>,
}

/// Each value holds only the generator of its name.
type Tables = HashMap<&'static str, Arc<CairoClaimGenerator>>;

impl Generators {
    pub(super) fn new(preprocessed: Arc<PreProcessedTrace>) -> Self {
        Self { preprocessed, fixed: Mutex::default() }
    }

    /// Returns the columns of the opcodes and builtins that `roots` names, and of all the work that
    /// those call, and enters them in the claim. Panics if the run is not valid.
    pub(super) fn write(
        &self,
        roots: &[&'static str],
        steps: CasmStatesByOpcode,
        segments: &BuiltinSegments,
        memory: &Arc<Memory>,
        claim: &mut CairoClaim,
    ) -> HashMap<&'static str, Columns> {
        let _span = tracing::debug_span!("host trace").entered();
        let build = |names: &IndexSet<_>, steps| {
            let (mut built, preprocessed) =
                (CairoClaimGenerator::default(), self.preprocessed.clone());
            built.fill_components(names, steps, segments, memory.clone(), preprocessed);
            built
        };
        let names = roots.iter().flat_map(|root| get_sub_components(root));
        let (mut tables, others): (IndexSet<_>, _) =
            names.partition(|name| components::is_fixed(name));
        tables.retain(|name| !self.fixed.lock().contains_key(name));
        let table = |name| (name, Arc::new(build(&[name].into(), CasmStatesByOpcode::default())));
        let new: Vec<_> = Vec::from_iter(tables).into_par_iter().map(table).collect();
        self.fixed.lock().extend(new);
        let fixed = self.fixed.lock().clone();
        write_all(build(&others, steps), &fixed, claim)
    }
}

/// Runs each generator after those that feed it. Chains that share only tables run side by side.
fn write_all(
    mut own: CairoClaimGenerator,
    fixed: &Tables,
    claim: &mut CairoClaim,
) -> HashMap<&'static str, Columns> {
    const BUILT: &str = "`get_sub_components` names each generator that another one calls";
    let written = Mutex::new((claim, HashMap::new()));
    // An argument is a generator of this run, as `&name` or `&mut name`, or that of a fixed table.
    macro_rules! arguments {
        ($call:expr, [$($done:expr),*]) => { $call($($done),*) };
        ($call:expr, [$($done:expr),*] &mut $name:ident, $($rest:tt)*) => {
            arguments!($call, [$($done,)* own.$name.as_mut().expect(BUILT)] $($rest)*)
        };
        ($call:expr, [$($done:expr),*] &$name:ident, $($rest:tt)*) => {
            arguments!($call, [$($done,)* own.$name.as_ref().expect(BUILT)] $($rest)*)
        };
        ($call:expr, [$($done:expr),*] $name:ident, $($rest:tt)*) => {
            arguments!($call, [$($done,)* fixed[stringify!($name)].$name.as_ref().expect(BUILT)] $($rest)*)
        };
    }
    macro_rules! chains {
        ($({ $($name:ident($($argument:tt)*);)* })*) => {
            rayon::scope(|scope| {$(
                scope.spawn(|_| {$(
                    if let Some(generator) = own.$name.take() {
                        let (trace, own_claim, _) =
                            arguments!(generators::$name::ClaimGenerator::write_trace, [generator] $($argument)*,);
                        let (claim, columns) = &mut *written.lock();
                        claim.$name = Some(own_claim);
                        columns.insert(stringify!($name), trace.to_evals());
                    }
                )*});
            )*})
        };
    }
    use stwo_cairo_prover::witness::components as generators;
    chains! {
        {
            blake_compress_opcode(
                &memory_address_to_id, &memory_id_to_big, &verify_instruction, range_check_7_2_5,
                verify_bitwise_xor_8, &mut blake_round, &mut triple_xor_32
            );
            blake_round(
                blake_round_sigma, &memory_address_to_id, &memory_id_to_big, range_check_7_2_5,
                &mut blake_g
            );
            blake_g(
                verify_bitwise_xor_8, verify_bitwise_xor_12, verify_bitwise_xor_4,
                verify_bitwise_xor_7, verify_bitwise_xor_9
            );
            triple_xor_32(verify_bitwise_xor_8);
        }
        {
            generic_opcode(
                &memory_address_to_id, &memory_id_to_big, &verify_instruction, range_check_9_9,
                range_check_20, range_check_18, range_check_11
            );
        }
        {
            qm_31_add_mul_opcode(
                &memory_address_to_id, &memory_id_to_big, &verify_instruction, range_check_4_4_4_4
            );
        }
        { add_mod_builtin(&memory_address_to_id, &memory_id_to_big); }
        {
            mul_mod_builtin(
                &memory_address_to_id, &memory_id_to_big, range_check_12, range_check_3_6_6_3,
                range_check_18
            );
        }
        {
            bitwise_builtin(
                &memory_address_to_id, &memory_id_to_big, verify_bitwise_xor_9, verify_bitwise_xor_8
            );
        }
        { range_check96_builtin(&memory_address_to_id, &memory_id_to_big, range_check_6); }
        { range_check_builtin(&memory_address_to_id, &memory_id_to_big); }
        {
            ec_op_builtin(
                &memory_address_to_id, &memory_id_to_big, range_check_8, &mut partial_ec_mul_generic
            );
            partial_ec_mul_generic(range_check_8, range_check_9_9, range_check_20);
        }
        {
            pedersen_builtin(&memory_address_to_id, &pedersen_aggregator_window_bits_18);
            pedersen_aggregator_window_bits_18(
                &memory_id_to_big, range_check_8, &mut partial_ec_mul_window_bits_18
            );
            partial_ec_mul_window_bits_18(
                pedersen_points_table_window_bits_18, range_check_9_9, range_check_20
            );
        }
        {
            pedersen_builtin_narrow_windows(&memory_address_to_id, &pedersen_aggregator_window_bits_9);
            pedersen_aggregator_window_bits_9(
                &memory_id_to_big, range_check_8, &mut partial_ec_mul_window_bits_9
            );
            partial_ec_mul_window_bits_9(
                pedersen_points_table_window_bits_9, range_check_9_9, range_check_20
            );
        }
        {
            poseidon_builtin(&memory_address_to_id, &poseidon_aggregator);
            poseidon_aggregator(
                &memory_id_to_big, &mut poseidon_full_round_chain, &mut range_check_252_width_27,
                &mut cube_252, range_check_3_3_3_3_3, range_check_4_4_4_4, range_check_4_4,
                &mut poseidon_3_partial_rounds_chain
            );
            poseidon_3_partial_rounds_chain(
                poseidon_round_keys, &mut cube_252, range_check_4_4_4_4, range_check_4_4,
                &mut range_check_252_width_27
            );
            poseidon_full_round_chain(&mut cube_252, poseidon_round_keys, range_check_3_3_3_3_3);
            cube_252(range_check_9_9, range_check_20);
            range_check_252_width_27(range_check_9_9, range_check_18);
        }
    }
    written.into_inner().1
}
