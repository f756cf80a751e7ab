//! stwo-cairo's 68 components, which upstream keeps as the fields of several structs.

use cairo_air::air::PublicData;
use cairo_air::cairo_components::CairoComponents;
use cairo_air::claims::{CairoClaim, CairoInteractionClaim};
use cairo_air::components as airs;
use cairo_air::relations::CommonLookupElements;
use limbwise_stwo::GpuComponent;
use stwo::core::fields::qm31::SecureField;
use stwo_constraint_framework::preprocessed_columns::PreProcessedColumnId;

use crate::error::guarded;
use crate::{Error, Result};

/// What a component's main columns are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// The trace of some work.
    Work,
    /// A table that depends on the run, with its multiplicities.
    Table,
    /// Only the multiplicities of a table in the preprocessed trace.
    Fixed,
}

/// A component that is present in a proof.
#[derive(Clone, Copy)]
pub(crate) struct Listed<'a> {
    pub(crate) name: &'static str,
    pub(crate) kind: Kind,
    pub(crate) component: &'a dyn GpuComponent,
}

macro_rules! components {
    ($($name:ident: $kind:ident,)*) => {
        /// The components of a proof, in the order of their columns.
        pub(crate) fn list(all: &CairoComponents) -> Vec<Listed<'_>> {
            let mut list = Vec::new();
            $(list.extend(all.$name.iter().map(|component| {
                Listed { name: stringify!($name), kind: Kind::$kind, component }
            }));)*
            list
        }

        pub(crate) fn is_fixed(name: &str) -> bool {
            [$((stringify!($name), Kind::$kind)),*].contains(&(name, Kind::Fixed))
        }

        /// The claim that has only the fixed tables among the components that `is_used` names.
        pub(crate) fn claim(public_data: PublicData, is_used: impl Fn(&str) -> bool) -> CairoClaim {
            CairoClaim { public_data, $($name: components!(@claim $kind $name is_used),)* }
        }

        /// `next_sum` yields the claimed sum of each component, in the order of [`list`].
        pub(crate) fn interaction_claim(
            claim: &CairoClaim,
            mut next_sum: impl FnMut() -> SecureField,
        ) -> CairoInteractionClaim {
            CairoInteractionClaim {
                $($name: claim.$name.as_ref().map(|_own| components!(@sums $name _own next_sum)),)*
            }
        }
    };
    (@claim Fixed $name:ident $is_used:ident) => {
        $is_used(stringify!($name)).then_some(airs::$name::Claim {})
    };
    (@claim $($other:tt)*) => { None };
    (@sums memory_id_to_big $claim:ident $next_sum:ident) => {{
        let big_claimed_sums = Vec::from_iter($claim.big_log_sizes.iter().map(|_| $next_sum()));
        let claimed_sum = big_claimed_sums.iter().sum();
        airs::memory_id_to_big::InteractionClaim { big_claimed_sums, claimed_sum }
    }};
    (@sums $name:ident $claim:ident $next_sum:ident) => {
        airs::$name::InteractionClaim { claimed_sum: $next_sum() }
    };
}

components! {
    add_opcode: Work,
    add_opcode_small: Work,
    add_ap_opcode: Work,
    assert_eq_opcode: Work,
    assert_eq_opcode_imm: Work,
    assert_eq_opcode_double_deref: Work,
    blake_compress_opcode: Work,
    call_opcode_abs: Work,
    call_opcode_rel_imm: Work,
    generic_opcode: Work,
    jnz_opcode_non_taken: Work,
    jnz_opcode_taken: Work,
    jump_opcode_abs: Work,
    jump_opcode_double_deref: Work,
    jump_opcode_rel: Work,
    jump_opcode_rel_imm: Work,
    mul_opcode: Work,
    mul_opcode_small: Work,
    qm_31_add_mul_opcode: Work,
    ret_opcode: Work,
    verify_instruction: Table,
    blake_round: Work,
    blake_g: Work,
    blake_round_sigma: Fixed,
    triple_xor_32: Work,
    verify_bitwise_xor_12: Fixed,
    add_mod_builtin: Work,
    bitwise_builtin: Work,
    mul_mod_builtin: Work,
    pedersen_builtin: Work,
    pedersen_builtin_narrow_windows: Work,
    poseidon_builtin: Work,
    range_check96_builtin: Work,
    range_check_builtin: Work,
    ec_op_builtin: Work,
    partial_ec_mul_generic: Work,
    pedersen_aggregator_window_bits_18: Work,
    partial_ec_mul_window_bits_18: Work,
    pedersen_points_table_window_bits_18: Fixed,
    pedersen_aggregator_window_bits_9: Work,
    partial_ec_mul_window_bits_9: Work,
    pedersen_points_table_window_bits_9: Fixed,
    poseidon_aggregator: Work,
    poseidon_3_partial_rounds_chain: Work,
    poseidon_full_round_chain: Work,
    cube_252: Work,
    poseidon_round_keys: Fixed,
    range_check_252_width_27: Work,
    memory_address_to_id: Table,
    memory_id_to_big: Table,
    memory_id_to_small: Table,
    range_check_6: Fixed,
    range_check_8: Fixed,
    range_check_11: Fixed,
    range_check_12: Fixed,
    range_check_18: Fixed,
    range_check_20: Fixed,
    range_check_4_3: Fixed,
    range_check_4_4: Fixed,
    range_check_9_9: Fixed,
    range_check_7_2_5: Fixed,
    range_check_3_6_6_3: Fixed,
    range_check_4_4_4_4: Fixed,
    range_check_3_3_3_3_3: Fixed,
    verify_bitwise_xor_4: Fixed,
    verify_bitwise_xor_7: Fixed,
    verify_bitwise_xor_8: Fixed,
    verify_bitwise_xor_9: Fixed,
}

/// Builds the components of a claim. Without an interaction claim, their claimed sums are zero.
/// They are boxed because they take 150 KiB, and a few copies of that would overflow a thread's stack.
pub(crate) fn build(
    claim: &CairoClaim,
    relations: &CommonLookupElements,
    sums: Option<&CairoInteractionClaim>,
    preprocessed: &[PreProcessedColumnId],
) -> Result<Box<CairoComponents>> {
    let _span = tracing::debug_span!("components").entered();
    let zeros = interaction_claim(claim, SecureField::default);
    guarded(Error::InvalidRun, || {
        Box::new(CairoComponents::new(claim, relations, sums.unwrap_or(&zeros), preprocessed))
    })
}

/// Returns the components of a list, without their names.
pub(crate) fn unnamed<'a>(list: impl IntoIterator<Item = Listed<'a>>) -> Vec<&'a dyn GpuComponent> {
    list.into_iter().map(|listed| listed.component).collect()
}
