pragma circom 2.2.0;

bus Point() {
    signal x;
    signal y;
}

bus Path(n) {
    Point() stops[n];
    signal weights[n];
}

// Each input has its own factor in the sum, so a value in the wrong place changes the witness.
template Buses() {
    input Point() origin;
    input Path(2) paths[2];
    signal output sum;

    var total = origin.x + 10 * origin.y;
    for (var i = 0; i < 2; i++) {
        for (var j = 0; j < 2; j++) {
            var stop = paths[i].stops[j].x + 10 * paths[i].stops[j].y + 100 * paths[i].weights[j];
            total = 1000 * total + stop;
        }
    }
    sum <== total * origin.x;
}

component main = Buses();
