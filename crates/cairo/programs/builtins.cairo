// Uses the builtins that every preprocessed trace supports.
%builtins output range_check bitwise poseidon range_check96 add_mod mul_mod

const ROUNDS = 19;

struct Builtins {
    output: felt*,
    range_check: felt*,
    bitwise: felt*,
    poseidon: felt*,
    range_check96: felt*,
    add_mod: felt*,
    mul_mod: felt*,
}

// A call pushes the caller's fp and the pc after the call.
func registers() -> (frame: felt*, pc: felt*) {
    ret;
}

// Has a modular builtin check one operation modulo 2^384 - 317. A number is four words of 96 bits.
func check_modular(instance: felt*, a, b, result) {
    alloc_locals;
    local first: (felt, felt, felt, felt) = (a, 0, 0, 0);
    local second: (felt, felt, felt, felt) = (b, 0, 0, 0);
    local third: (felt, felt, felt, felt) = (result, 0, 0, 0);
    local offsets: (felt, felt, felt) = (0, 4, 8);
    let (frame, _) = registers();
    assert instance[0] = 2 ** 96 - 317;
    assert instance[1] = 2 ** 96 - 1;
    assert instance[2] = 2 ** 96 - 1;
    assert instance[3] = 2 ** 96 - 1;
    assert instance[4] = cast(frame, felt);
    assert instance[5] = cast(frame + 12, felt);
    assert instance[6] = 1;
    return ();
}

func rounds(count, seed, next: Builtins) -> Builtins {
    alloc_locals;
    if (count == 0) {
        return next;
    }
    assert next.poseidon[0] = seed;
    assert next.poseidon[1] = count;
    assert next.poseidon[2] = 2;
    local hash = next.poseidon[3];
    assert next.output[0] = next.poseidon[4] + next.poseidon[5];

    assert next.bitwise[0] = hash;
    assert next.bitwise[1] = 2 ** 47 - 1;
    local low = next.bitwise[2];
    assert next.bitwise[4] = next.bitwise[3] + low;

    assert next.range_check[0] = low * 2 ** 80;
    assert next.range_check96[0] = low * low;
    check_modular(next.add_mod, low, count, low + count);
    check_modular(next.mul_mod, low, low, low * low);
    return rounds(
        count - 1,
        hash,
        Builtins(
            output=next.output + 1,
            range_check=next.range_check + 1,
            bitwise=next.bitwise + 5,
            poseidon=next.poseidon + 6,
            range_check96=next.range_check96 + 1,
            add_mod=next.add_mod + 7,
            mul_mod=next.mul_mod + 7,
        ),
    );
}

func main{
    output_ptr: felt*,
    range_check_ptr: felt*,
    bitwise_ptr: felt*,
    poseidon_ptr: felt*,
    range_check96_ptr: felt*,
    add_mod_ptr: felt*,
    mul_mod_ptr: felt*,
}() {
    rounds(ROUNDS, 1, [cast(fp - 2 - Builtins.SIZE, Builtins*)]);
    ret;
}
