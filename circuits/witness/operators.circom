pragma circom 2.0.0;

// A witness program keeps a value as a 32-bit integer, as plain limbs or in Montgomery form, and
// takes another path for each. This returns `x` in each of them, as far as it fits.
function inForm(x, form) {
    var large = 2 ** 62 + 12345;
    if (form == 1) {
        return (x + 2147483647 + 2147483647) - 2147483647 - 2147483647;
    }
    if (form == 2) {
        return (x + large) - large;
    }
    return x;
}

// The operands are passed by value, so no operator sees what another has done to their form.
function apply(operator, a, b) {
    if (operator == 0) { return a + b; }
    if (operator == 1) { return a - b; }
    if (operator == 2) { return a * b; }
    if (operator == 3) { return a / b; }
    if (operator == 4) { return b == 0 ? 0 : a \ b; }
    if (operator == 5) { return b == 0 ? 0 : a % b; }
    if (operator == 6) { return a ** b; }
    if (operator == 7) { return a << b; }
    if (operator == 8) { return a >> b; }
    if (operator == 9) { return a & b; }
    if (operator == 10) { return a | b; }
    if (operator == 11) { return a ^ b; }
    if (operator == 12) { return ~a; }
    if (operator == 13) { return -a; }
    if (operator == 14) { return !a; }
    if (operator == 15) { return a && b; }
    if (operator == 16) { return a || b; }
    if (operator == 17) { return a < b; }
    if (operator == 18) { return a <= b; }
    if (operator == 19) { return a > b; }
    if (operator == 20) { return a >= b; }
    if (operator == 21) { return a == b; }
    return a != b;
}

// Operators in a loop are compiled in another way. Each here also takes the results of others.
function chain(a, b) {
    var bits[2] = [3, 5];
    var sum = 0;
    for (var round = 0; round < 2; round++) {
        var order = (a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a == b);
        sum = 64 * sum + order + 32 * (a != b) + (a ? 7 : 11) + bits[(a - b) & 1];
        sum += (a + b) + 3 * (a - b) + 5 * (a * b) + 7 * (a >> b) + 9 * (a & b) + 11 * (a << b);
        a = a * a - b;
        b = (b >> 1) + 1;
    }
    return sum;
}

// Applies every operator to every pair of the inputs, in every pair of forms. Nothing is constrained.
template Operators(n) {
    signal input in[n];
    signal output out[n][n][24];

    for (var i = 0; i < n; i++) {
        for (var j = 0; j < n; j++) {
            for (var operator = 0; operator < 24; operator++) {
                out[i][j][operator] <-- overForms(operator, in[i], in[j]);
            }
        }
    }
}

// Weights the results of the nine pairs of forms, so that one signal shows an error in any of them.
function overForms(operator, x, y) {
    var sum = 0;
    for (var forms = 0; forms < 9; forms++) {
        var a = inForm(x, forms \ 3);
        var b = inForm(y, forms % 3);
        var result = 0;
        if (operator == 23) {
            result = chain(a, b);
        } else {
            result = apply(operator, a, b);
        }
        sum = 3 * sum + result;
    }
    return sum;
}

component main = Operators(12);
