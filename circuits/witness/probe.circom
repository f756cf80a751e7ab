pragma circom 2.1.0;

function count(n) {
    var steps = 0;
    while (steps != n) {
        steps++;
    }
    return steps;
}

// Each level takes 400 kB of the program's stack.
function descend(levels) {
    var frame[10000];
    if (levels == 0) {
        return 0;
    }
    return frame[0] + descend(levels - 1);
}

function chatter(lines) {
    for (var line = 0; line < lines; line++) {
        log("line", line);
    }
    return lines;
}

// Returns its input, and takes as much time, memory and log as it is asked to.
template Probe() {
    signal input values[2][12];
    signal input steps;
    signal input levels;
    signal input linesToLog;
    signal output echo[2][12] <== values;
    signal output work <-- count(steps) + descend(levels) + chatter(linesToLog);

    // In a new instance, a signal that is never assigned is 0.
    signal output sometimes;
    if (steps == 1) {
        sometimes <-- values[0][0];
    }
}

component main = Probe();
