// Outputs the point 3G + mG of the STARK curve, whose generator is G.
%builtins output ec_op

func main{output_ptr: felt*, ec_op_ptr: felt*}() {
    assert ec_op_ptr[0] = 0x411494b501a98abd8262b0da1351e17899a0c4ef23dd2f96fec5ba847310b20;
    assert ec_op_ptr[1] = 0x7e1b3ebac08924d2c26f409549191fcf94f3bf6f301ed3553e22dfb802f0686;
    assert ec_op_ptr[2] = 0x1ef15c18599971b7beced415a40f0c7deacfd9b0d1819e03d723d8bc943cfca;
    assert ec_op_ptr[3] = 0x5668060aa49730b7be4801df46ec62de53ecd11abe43a32873000c36e8dc1f;
    assert ec_op_ptr[4] = 2 ** 200 + 2 ** 77 + 40;
    assert output_ptr[0] = ec_op_ptr[5];
    assert output_ptr[1] = ec_op_ptr[6];
    let output_ptr = output_ptr + 2;
    let ec_op_ptr = ec_op_ptr + 7;
    return ();
}
