// Uses each of stwo-cairo's 20 opcode components, on values of both signs and of every size.
%builtins output

// The benchmarks replace this number in the compiled program.
const ROUNDS = 37;

// The compiler has no syntax for the instruction extensions, so they are written as words. `ON_ARGS`
// names the three arguments of a function as dst, op0 and op1.
const ON_ARGS = (2 ** 15 - 5) + (2 ** 15 - 4) * 2 ** 16 + (2 ** 15 - 3) * 2 ** 32 + 11 * 2 ** 48;
const ADD = 2 ** 53;
const MUL = 2 ** 54;
const AP_PLUS_ONE = 2 ** 59;
const ASSERT_EQ = 2 ** 62;
const BLAKE = 2 ** 63;
const BLAKE_FINALIZE = 2 * 2 ** 63;
const QM31 = 3 * 2 ** 63;

// A call pushes the caller's fp and the pc after the call.
func registers() -> (frame: felt*, pc: felt*) {
    ret;
}

func arithmetic(small, large) -> felt {
    tempvar negative = small * (-7);
    tempvar small_sum = negative + small;
    tempvar small_product = small * 68719476735;
    tempvar square = large * large;
    tempvar sum = square + large;
    tempvar difference = negative - sum;
    return difference * sum + small_product;
}

func jumps(count) {
    alloc_locals;
    let (frame, here) = registers();

    base:
    local absolute: felt* = here + (after_absolute - base);
    local indirect: felt* = here + (after_indirect - base);
    local callee: felt* = here + (nothing - base);
    local pointer: felt* = frame + 1;
    jmp after_immediate;

    nothing:
    ret;

    // The compiler does not follow computed jumps, so the locals are named by their places.
    after_immediate:
    jmp abs absolute;

    after_absolute:
    jmp abs [[fp + 3]];

    after_indirect:
    call abs [fp + 2];
    [ap] = [[fp + 3] + 1], ap++;
    call abs [ap - 1];
    [ap] = 1, ap++;
    jmp rel [ap - 1], ap++;
    [ap - 1] = 0;
    jmp rel 2 if [ap - 1] != 0;
    // Only the generic opcode has a conditional jump by a distance from memory.
    jmp rel [ap - 2] if [fp - 3] != 0;
    ap += [fp - 3];
    ret;
}

func qm31_sum(sum, a, b) {
    dw ON_ARGS + ASSERT_EQ + ADD + QM31;
    ret;
}

func qm31_product(product, a, b) {
    dw ON_ARGS + ASSERT_EQ + MUL + QM31;
    ret;
}

// Compresses a message twice, into the cells after it. Returns the first word of the last state.
func compress(counter, state: felt*, message: felt*) -> felt {
    [ap] = message + 16;
    dw ON_ARGS + AP_PLUS_ONE + BLAKE;
    // The compiler forgets names after a word, and `message` is the last argument.
    [ap] = [fp - 3] + 24;
    dw ON_ARGS + AP_PLUS_ONE + BLAKE_FINALIZE;
    return [[fp - 3] + 24];
}

func hash(word) -> felt {
    alloc_locals;
    local state: (felt, felt, felt, felt, felt, felt, felt, felt) = (word, 1, 2, 3, 5, 8, 13, 21);
    local low: (felt, felt, felt, felt, felt, felt, felt, felt) = (0, word, 2, 4, 8, 16, 32, 64);
    local high: (felt, felt, felt, felt, felt, felt, felt, felt) = (
        9, 8, 7, 6, 5, 4, 3, 2 ** 32 - 1
    );
    ap += 16;
    let (frame, _) = registers();
    return compress(64, frame, frame + 8);
}

func rounds(count, large, word) -> felt {
    alloc_locals;
    if (count == 0) {
        return large + word;
    }
    let next_large = arithmetic(count, large);
    let next_word = hash(word);
    jumps(count);
    // An element of QM31 has a coordinate in each 36 bits, and i is 2^36.
    qm31_sum(count + 3 + 2 ** 108, count, 3 + 2 ** 108);
    qm31_product(count * 2 ** 36 + 2 ** 31 - 2, count + 2 ** 36, 2 ** 36);
    return rounds(count - 1, next_large, next_word);
}

func main(output_ptr: felt*) -> (output_ptr: felt*) {
    let result = rounds(ROUNDS, 2 ** 250 + 12345, 7);
    assert [output_ptr] = result;
    return (output_ptr=output_ptr + 1);
}
