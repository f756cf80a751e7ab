// Outputs a Fibonacci number modulo the prime, in four steps for each term.
%builtins output

// The benchmarks replace this number in the compiled program.
const TERMS = 1000;

func main(output_ptr: felt*) -> (output_ptr: felt*) {
    [ap] = 0, ap++;
    [ap] = 1, ap++;
    [ap] = TERMS, ap++;

    next_term:
    [ap] = [ap - 2], ap++;
    [ap] = [ap - 3] + [ap - 4], ap++;
    [ap] = [ap - 3] - 1, ap++;
    jmp next_term if [ap - 1] != 0;

    [ap - 3] = [output_ptr];
    return (output_ptr=output_ptr + 1);
}
