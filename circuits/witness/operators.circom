pragma circom 2.1.0;

// A witness program keeps a value as a 32-bit integer, as plain limbs or in Montgomery form, and
// takes another path for each. This returns `x` in each of them, as far as it fits.
function inForm(x, form) {
    var large = 0x4000000000003039;
    if (form == 1) {
        // This is computed at run time, and so is plain, whereas a large constant is not.
        var plain = (x * 0 + 2147483647) * 2;
        return (x + plain) - plain;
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
    var weights[2] = [3, 5];
    var sum = 0;
    for (var round = 0; round < 2; round++) {
        var order = (a < b) + 2 * (a <= b) + 4 * (a > b) + 8 * (a >= b) + 16 * (a == b);
        sum = 64 * sum + order + 32 * (a != b) + weights[(a - b) & 1];
        if (a) {
            sum += 7;
        }
        sum += (a + b) + 3 * (a - b) + 5 * (a * b) + 7 * (a >> b) + 9 * (a & b) + 11 * (a << b);
        a = a * a - b;
        b = (b >> 1) + 1;
    }
    return sum;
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

// The compiler would run this whole loop itself if it knew `count`.
function overPairs(in, count) {
    // The largest positive value and the smallest negative one depend on the prime.
    var values[32];
    values[0] = (count - count - 1) \ 2;
    values[1] = values[0] + 1;
    for (var i = 2; i < count; i++) {
        values[i] = in[i - 2];
    }
    var results[32][24];
    for (var i = 0; i < count; i++) {
        for (var j = 0; j < count; j++) {
            for (var operator = 0; operator < 24; operator++) {
                var result = overForms(operator, values[i], values[j]);
                results[i][operator] = 7 * results[i][operator] + result;
            }
        }
    }
    return results;
}

// Applies every operator to every pair among the first `count` values, and sums the results for each
// left operand. Nothing is constrained.
template Operators() {
    signal input count;
    signal input in[30];
    signal output out[32][24] <-- overPairs(in, count);
}

component main = Operators();
