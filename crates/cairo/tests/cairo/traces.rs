//! Compares each main column, multiplicities included, with that of upstream's generator.

use std::sync::{Arc, LazyLock};

use limbwise_cairo::PreProcessedTraceVariant::{self, CanonicalSmall, CanonicalWithoutPedersen};
use limbwise_cairo::{ProverInput, TraceWriter, registry};
use limbwise_runtime::{Nvrtc, Variant, Version};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};
use stwo::prover::backend::Column;
use stwo_cairo_adapter::builtins::MemorySegmentAddresses;
use stwo_cairo_prover::witness::cairo::create_cairo_claim_generator;
use stwo_cairo_prover::witness::opcodes::get_opcodes;

use crate::programs::{BUILTINS, EC_OP, PEDERSEN, fibonacci, opcodes};
use crate::{assert_refused, gpu, run};

static SMALL: LazyLock<TraceWriter> =
    LazyLock::new(|| TraceWriter::new(&gpu(), CanonicalSmall).unwrap());

fn check(writer: &TraceWriter, variant: PreProcessedTraceVariant, input: ProverInput) {
    let ours = writer.write(input.clone()).unwrap();
    let preprocessed = Arc::new(variant.to_preprocessed_trace());
    let (columns, claim, _) = create_cairo_claim_generator(input, preprocessed).write_trace();
    assert_eq!(json!(ours.claim), json!(claim));
    assert_eq!(ours.columns.len(), columns.len());
    for (index, (ours, theirs)) in ours.columns.iter().zip(columns).enumerate() {
        assert!(ours.values.to_cpu() == theirs.values.to_cpu(), "column {index} differs");
    }
}

#[test]
fn smoke_every_opcode_matches_upstream() {
    let input = run(&opcodes(3));
    assert_eq!(get_opcodes(&input.state_transitions.casm_states_by_opcode).len(), 20);
    check(&SMALL, CanonicalSmall, input);
}

#[test]
fn the_builtins_match_upstream() {
    check(&SMALL, CanonicalSmall, run(BUILTINS));
    check(&SMALL, CanonicalSmall, run(PEDERSEN));
}

#[test]
fn ec_op_matches_upstream_where_it_has_its_tables() {
    let writer = TraceWriter::new(&gpu(), CanonicalWithoutPedersen).unwrap();
    check(&writer, CanonicalWithoutPedersen, run(EC_OP));
    assert_refused(writer.write(run(PEDERSEN)), "has no table for the pedersen builtin");
    assert_refused(SMALL.write(run(EC_OP)), "CanonicalSmall has no table for the ec_op builtin");
}

/// Adds, multiplies and tests pairs of numbers from both sides of each limit between two components.
#[test]
fn arithmetic_on_seeded_numbers_of_every_size_matches_upstream() {
    const PUSH: &str = "0x480680017fff8000";
    const SUM_AND_PRODUCT: [&str; 2] = ["0x48307fff7ffe8000", "0x48507ffe7ffd8000"];
    const SKIP_IF_NONZERO: [&str; 2] = ["0x20680017fff7fff", "0x2"];
    let rng = &mut StdRng::seed_from_u64(1);
    let mut number = || {
        let bits = [0, 1, 9, 27, 28, 29, 30, 35, 36, 37, 72, 73, 128, 251][rng.gen_range(0..14)];
        let power = cairo_vm::Felt252::TWO.pow(bits as u32);
        let random =
            (0..bits).fold(cairo_vm::Felt252::ZERO, |sum, _| sum + sum + rng.gen_range(0..2u64));
        let size = [random, power, power - 1][rng.gen_range(0..3)];
        format!("{:#x}", if rng.gen_bool(0.4) { -size } else { size })
    };
    let mut body = Vec::new();
    for _ in 0..1500 {
        body.extend([PUSH.to_owned(), number(), PUSH.to_owned(), number()]);
        body.extend(SUM_AND_PRODUCT.into_iter().chain(SKIP_IF_NONZERO).map(str::to_owned));
    }
    // `main` starts after six words, and its code does not depend on its address.
    let mut program: Value = serde_json::from_str(&fibonacci(20)).unwrap();
    program["data"].as_array_mut().unwrap().splice(6..6, body.into_iter().map(Value::from));
    check(&SMALL, CanonicalSmall, run(&program.to_string()));
}

#[test]
fn a_damaged_run_is_refused_by_its_cause() {
    let damaged = |damage: fn(&mut ProverInput)| {
        let mut input = run(&fibonacci(5));
        damage(&mut input);
        SMALL.write(input)
    };
    assert_refused(damaged(|input| input.memory.small_values.clear()), "is empty");
    assert_refused(damaged(|input| input.state_transitions.final_state.ap.0 = 0), "is empty");
    assert_refused(
        damaged(|input| input.state_transitions.casm_states_by_opcode = Default::default()),
        "it has no steps",
    );
    assert_refused(
        damaged(|input| input.state_transitions.casm_states_by_opcode.ret_opcode[0].pc.0 = 1 << 30),
        "the pc 1073741824 lies outside the memory",
    );
    assert_refused(
        damaged(|input| input.memory.small_values.resize((1 << 20) + 1, 0)),
        "has no table for a memory of 2^21 rows",
    );
    assert_refused(
        damaged(|input| {
            let segment = MemorySegmentAddresses { begin_addr: 1, stop_ptr: 4 };
            input.builtin_segments.range_check_builtin = Some(segment);
        }),
        "not a power of two",
    );
}

#[test]
fn a_run_that_would_index_upstreams_tables_out_of_bounds_is_refused() {
    let damaged = |program: &str, damage: &dyn Fn(&mut ProverInput)| {
        let mut input = run(program);
        damage(&mut input);
        SMALL.write(input)
    };
    let set = |input: &mut ProverInput, segment: Option<MemorySegmentAddresses>, value| {
        input.memory.address_to_id[segment.unwrap().begin_addr].0 =
            input.memory.small_values.len() as u32;
        input.memory.small_values.extend(value);
    };
    for (value, cause) in
        [(Some(1 << 96), "range_check96 builtin"), (None, "an id without a value")]
    {
        let damage = |input: &mut ProverInput| {
            set(input, input.builtin_segments.range_check96_builtin, value)
        };
        assert_refused(damaged(BUILTINS, &damage), cause);
    }
    let wide_modulus =
        |input: &mut ProverInput| set(input, input.builtin_segments.mul_mod_builtin, Some(1 << 96));
    assert_refused(damaged(BUILTINS, &wide_modulus), "mul_mod builtin is wrong");
    let other_factor = |input: &mut ProverInput| {
        let first = input.builtin_segments.mul_mod_builtin.unwrap().begin_addr;
        let values = input.memory.get(first as u32 + 4).as_small() as usize;
        set(input, Some(MemorySegmentAddresses { begin_addr: values, stop_ptr: values }), Some(5));
    };
    assert_refused(damaged(BUILTINS, &other_factor), "mul_mod builtin is wrong");
    assert_refused(
        damaged(BUILTINS, &|input| input.memory.f252_values[0][7] = 1 << 27 | 1),
        "below the prime",
    );
    let far = |input: &mut ProverInput| {
        input.state_transitions.casm_states_by_opcode.generic_opcode[0].ap.0 = 1 << 30
    };
    assert_refused(damaged(&opcodes(1), &far), "moves ap out of the memory");
}

/// The other tests may run on the emulator, which takes code that NVRTC does not.
#[test]
fn the_kernels_compile_for_the_oldest_gpu_without_a_warning() {
    let nvrtc = Nvrtc::find().unwrap();
    for Variant { program, .. } in registry() {
        let compiled = nvrtc.compile_unoptimised(&program, Version { major: 8, minor: 0 }).unwrap();
        assert!(!compiled.log.contains("warning"), "{}", compiled.log);
    }
}
