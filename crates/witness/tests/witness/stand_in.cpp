// Behaves as circom's native witness program does, in the way that the input "mode" chooses. It logs
// its input, and its witness over Goldilocks is 1 and the mode.

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

enum Mode { SUCCEED, FAIL_ASSERTION, HANG, ALLOCATE, QUOTE_INPUT, WRITE_NOTHING, CHATTER };

uint64_t prime = 0xffffffff00000001;

int main(int, char **arguments) {
    char json[1000] = {};
    fread(json, 1, sizeof json - 1, fopen(arguments[1], "r"));
    const uint64_t mode = atoi(strstr(json, "\"mode\":[\"") + 9);
    setbuf(stdout, nullptr);
    puts(json);

    if (mode == CHATTER) {
        for (int line = 0; line < 20000; line++) puts("a line of the log");
    }
    if (mode == FAIL_ASSERTION || mode == CHATTER) {
        puts("Failed assert in template/function Check line 7. Followed trace of components: main.c");
        fprintf(stderr, "Assertion failed on %s\n", json);
        abort();
    }
    if (mode == HANG) {
        // The child keeps the output open, as a program does that a script has started.
        if (fork() == 0) sleep(1000);
        return 0;
    }
    if (mode == ALLOCATE) puts(new char[1 << 30]());
    if (mode == QUOTE_INPUT) return fprintf(stderr, "Invalid number in %s\n", json) > 0;
    if (mode == WRITE_NOTHING) return 0;

    // No secret may reach a file with a name, or a core dump.
    FILE *witness = fopen(arguments[2], "wb");
    struct stat input_file, witness_file;
    struct rlimit core;
    stat(arguments[1], &input_file);
    stat(arguments[2], &witness_file);
    getrlimit(RLIMIT_CORE, &core);
    if (input_file.st_nlink != 0 || witness_file.st_nlink != 0 || core.rlim_max != 0) return 2;

    const uint32_t header[] = {0x736e7477, 2, 2, 1, 16, 0, 8}, count_and_section[] = {2, 2, 16, 0};
    const uint64_t values[] = {1, mode};
    fwrite(header, sizeof header, 1, witness);
    fwrite(&prime, sizeof prime, 1, witness);
    fwrite(count_and_section, sizeof count_and_section, 1, witness);
    fwrite(values, sizeof values, 1, witness);
    return 0;
}
