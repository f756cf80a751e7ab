// Outputs the end of a chain of Pedersen hashes.
%builtins output pedersen

func chain{pedersen_ptr: felt*}(count, digest) -> felt {
    if (count == 0) {
        return digest;
    }
    assert pedersen_ptr[0] = digest;
    assert pedersen_ptr[1] = count;
    let next = pedersen_ptr[2];
    let pedersen_ptr = pedersen_ptr + 3;
    return chain(count - 1, next);
}

func main{output_ptr: felt*, pedersen_ptr: felt*}() {
    let digest = chain(5, 0);
    assert [output_ptr] = digest;
    let output_ptr = output_ptr + 1;
    return ();
}
