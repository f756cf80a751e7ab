// A native witness program for `circuits/factors.circom`, in which some values have side effects.
#include <signal.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <string>

constexpr uint64_t KILLS_ITS_WORKER = 2 + 1000000, WAITS_AT_THE_GATE = 2 + 2000000;

int main(int, char** arguments) {
    unsigned long a, b;
    if (fscanf(fopen(arguments[1], "r"), R"({"a":["%lu"],"b":["%lu"]})", &a, &b) != 2) return 1;
    if (a == 0) return fprintf(stderr, "cannot use %lu\n", b);
    if (b == KILLS_ITS_WORKER) kill(getppid(), SIGKILL);
    if (b >= WAITS_AT_THE_GATE) {
        const std::string gate = std::string(arguments[0]) + ".open";
        do usleep(100000);
        while (access(gate.c_str(), F_OK) != 0);
    }

    FILE* wtns = fopen(arguments[2], "wb");
    const auto write = [&](auto... values) { (fwrite(&values, sizeof values, 1, wtns), ...); };
    fputs("wtns", wtns);
    write(2u, 2u, 1u, 40ul, 32u);
    write(0x43e1f593f0000001ul, 0x2833e84879b97091ul, 0xb85045b68181585dul, 0x30644e72e131a029ul);
    write(4u, 2u, 128ul);
    for (const __uint128_t value : {__uint128_t{1}, __uint128_t{a} * b, __uint128_t{a}, __uint128_t{b}}) {
        write(value, __uint128_t{0});
    }
    return fclose(wtns);
}
