// The main columns of stwo-cairo's opcode components, with one thread for each step of the VM.
//
// Every row is the registers, the columns of the method of `Step` that `OPCODE` names, and a flag
// that is zero in padding rows.
#include "arithmetic.cuh"

using namespace limbwise;

struct Registers {
    u32 pc, ap, fp;
};

struct Step : Registers, Instruction {
    Row& r;
    const Memory& memory;

    template <class... Operands>
    DEVICE void put_offsets(Operands... operands) {
        (r.put(biased_offset(operands)), ...);
    }
    template <class... Flags>
    DEVICE void put_flags(Flags... flags) {
        (r.put(flag(flags)), ...);
    }

    // Writes the register that an operand is relative to, and returns the operand's address.
    DEVICE u32 locate(Operand operand) {
        const u32 is_on_fp = flag(operand == DST ? DST_FP : operand == OP0 ? OP0_FP : OP1_FP);
        const u32 base = operand == OP1 && flag(OP1_IMMEDIATE) ? pc : is_on_fp ? fp : ap;
        r.put(base);
        return base + offset(operand);
    }

    // Each kind of read writes the id of a cell, and as much of its value as the AIR needs.
    DEVICE u32 read_id(u32 address) {
        const u32 id = memory.id(address);
        r.put(id);
        return id;
    }

    template <u32 Limbs>
    DEVICE Felt read_limbs(u32 address) {
        const Felt value = memory.value(read_id(address));
        r.put_limbs<Limbs>(value);
        return value;
    }

    // An address has 29 bits, the last of which has a column of its own too.
    DEVICE u32 read_address(u32 address) {
        const Felt value = read_limbs<4>(address);
        r.put(value.bits(28, 1));
        return value.bits(0, 29);
    }

    // A small integer x has 29 bits and a sign. If it is negative, the memory holds p + x, whose
    // middle limbs are all ones unless x is -1.
    DEVICE int read_small(u32 address) {
        const Felt value = memory.value(read_id(address));
        const u32 is_negative = value.limb(27) == 256;
        const u32 has_borrowed = is_negative && value.limb(20) == 511;
        r.put(is_negative), r.put(has_borrowed);
        r.put_limbs<3>(value);
        r.put(value.bits(27, 2)), r.put(value.bits(28, 1));
        return value.bits(0, 29) - is_negative - (has_borrowed << 29);
    }

    struct Addresses {
        u32 dst, op0, op1;
    };

    DEVICE Addresses decode_arithmetic() {
        put_offsets(DST, OP0, OP1);
        put_flags(DST_FP, OP0_FP, OP1_IMMEDIATE, OP1_FP, AP_PLUS_ONE);
        return {locate(DST), locate(OP0), locate(OP1)};
    }

    template <u32 ResultLimbs, u32 OperandLimbs, class Hints>
    DEVICE void arithmetic(Hints put_hints) {
        const auto [dst, op0, op1] = decode_arithmetic();
        const Felt result = read_limbs<ResultLimbs>(dst), a = read_limbs<OperandLimbs>(op0);
        put_hints(r, result, a, read_limbs<OperandLimbs>(op1));
    }

    DEVICE void add_opcode() { arithmetic<FELT_LIMBS, FELT_LIMBS>(put_sum_hints); }
    DEVICE void mul_opcode() { arithmetic<FELT_LIMBS, FELT_LIMBS>(put_product_hints); }
    DEVICE void mul_opcode_small() { arithmetic<8, 4>(put_small_product_hints); }

    DEVICE void add_opcode_small() {
        const auto [dst, op0, op1] = decode_arithmetic();
        read_small(dst), read_small(op0), read_small(op1);
    }

    DEVICE void add_ap_opcode() {
        put_offsets(OP1), put_flags(OP1_IMMEDIATE, OP1_FP);
        // The range check of the new ap looks its low 11 bits up apart.
        r.put((ap + read_small(locate(OP1))) % (1 << 11));
    }

    // Equal values have equal ids, so the assertions read no value.
    DEVICE void assert_eq_opcode() {
        put_offsets(DST, OP1), put_flags(DST_FP, OP1_FP, AP_PLUS_ONE);
        const u32 dst = locate(DST);
        locate(OP1), read_id(dst);
    }

    DEVICE u32 decode_with_immediate() {
        put_offsets(DST), put_flags(DST_FP, AP_PLUS_ONE);
        return locate(DST);
    }

    DEVICE void assert_eq_opcode_imm() { read_id(decode_with_immediate()); }

    DEVICE void assert_eq_opcode_double_deref() {
        put_offsets(DST, OP0, OP1), put_flags(DST_FP, OP0_FP, AP_PLUS_ONE);
        const u32 dst = locate(DST);
        read_address(locate(OP0)), read_id(dst);
    }

    DEVICE void jnz_opcode_non_taken() { read_id(decode_with_immediate()); }

    DEVICE void jnz_opcode_taken() {
        put_nonzero_hints(r, read_limbs<FELT_LIMBS>(decode_with_immediate()));
        read_small(pc + 1);
    }

    DEVICE u32 decode_jump() {
        put_offsets(OP1), put_flags(OP1_FP, AP_PLUS_ONE);
        return locate(OP1);
    }

    DEVICE void jump_opcode_abs() { read_address(decode_jump()); }
    DEVICE void jump_opcode_rel() { read_small(decode_jump()); }
    DEVICE void jump_opcode_rel_imm() { put_flags(AP_PLUS_ONE), read_small(pc + 1); }

    DEVICE void jump_opcode_double_deref() {
        put_offsets(OP0, OP1), put_flags(OP0_FP, AP_PLUS_ONE);
        read_address(read_address(locate(OP0)) + offset(OP1));
    }

    // A call pushes fp and the pc to return to.
    DEVICE void read_new_frame() { read_address(ap), read_address(ap + 1); }

    DEVICE void call_opcode_rel_imm() { read_new_frame(), read_small(pc + 1); }

    DEVICE void call_opcode_abs() {
        put_offsets(OP1), put_flags(OP1_FP);
        read_new_frame(), read_address(locate(OP1));
    }

    DEVICE void ret_opcode() { read_address(fp - 1), read_address(fp - 2); }
};

// The rows after the first `count` repeat the first step.
KERNEL(THREADS)
write_steps(u32* trace, u32 log_size, u32 width, const Registers* steps, u32 count, const u32* ids,
            const Felt* big_values, const SmallValue* small_values, u32 id_count, u32 big_count,
            u32 small_count) {
    Row r = {trace, u32(thread_index()), log_size, width};
    if (r.row >> log_size) return;
    const Memory memory = {ids, big_values, small_values, id_count, big_count, small_count};
    const Registers registers = steps[r.row < count ? r.row : 0];
    r.put(registers.pc), r.put(registers.ap), r.put(registers.fp);
    Step{registers, {memory.value(memory.id(registers.pc))}, r, memory}.OPCODE();
    r.put(r.row < count);
}
