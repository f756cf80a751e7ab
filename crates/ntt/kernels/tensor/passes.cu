// The NTT passes over a 256-bit field, with the twiddle products on the tensor cores. SPLIT chooses
// between the two networks of `../butterflies.cu`. Each block has several teams and a long range of
// tiles, so it rarely has to replace its set's matrices in shared memory.
//
// In a plain NTT, a twiddle depends on all higher digits, and few butterflies would share a matrix.
// But multiplying coefficient j of a polynomial modulo X^m - (c d)^m by c^j leaves one modulo
// X^m - d^m. With d from the pass's own digit and c from those above it, this *twist* frees the
// next pass from c. A pass applies only the part of c^j that the next digit of j gives. That is the
// same for a whole line, and above digit 1 for a whole tile.
#include "limbwise/tensor/mover.cuh"

using namespace limbwise;

struct Shared {
    Heap heap;
    Tile tiles[TEAMS];
};
static_assert(sizeof(Shared) == SHARED_BYTES, "as Rust sized it");

// The top digit has only set 0, and it has no twist, like the lowest.
enum class Kind { Top, TwistsTiles, TwistsLines, Lowest, LowestContiguous };

template <Kind KIND>
DEVICE void rounds(Tile& tile, const Heap& heap, const Pass& pass) {
    constexpr bool TOP = KIND == Kind::Top, CONTIGUOUS = KIND == Kind::LowestContiguous;
    const u32 skipped = TOP ? pass.skipped : 0;
    sync_group<TEAM>();
    FirstRound<CONTIGUOUS> first(tile);
    first.template layers<TOP>(heap, skipped);
    if (KIND == Kind::TwistsTiles) first.multiply(Factor(tile.twist));
    first.write();
    sync_group<TEAM>();
    if (SPLIT && skipped >= ROUND_BITS) return;
    LastRound<CONTIGUOUS> last(tile);
    last.template layers<TOP>(heap, skipped);
    last.write();
}

template <Kind KIND>
DEVICE void run(Value* values, const Field* source, const Matrix* twiddles,
                const Matrix* tile_twists, const Field* line_twists, Scaling scaling,
                const Pass& pass) {
    // A low-degree extension splits, and may start below the top digit.
    constexpr bool IS_OUTER = KIND != Kind::TwistsTiles && KIND != Kind::TwistsLines;
    constexpr bool CAN_BE_FIRST = SPLIT || IS_OUTER, CAN_BE_LAST = IS_OUTER;
    Shared& shared = *shared_memory<Shared>();
    Tile& tile = shared.tiles[threadIdx.x / TEAM];
    const Mover<KIND == Kind::LowestContiguous> mover(tile, pass);
    const u64 steps = u64(pass.steps_in_set) << pass.set_bits;
    const u32 begin = steps * blockIdx.x / gridDim.x, end = steps * (blockIdx.x + 1) / gridDim.x;

    const auto request = [&](Line line) {
        mover.request(source, line);
        if (KIND == Kind::TwistsTiles && warp_in_team() == 0 && line.exists)
            request_matrix(tile.twist, tile_twists[line.twist(pass)]);
    };

    Step step = {begin / pass.steps_in_set, begin % pass.steps_in_set};
    shared.heap.request(twiddles, step.set, pass.skipped);
    grid_dependency_sync();
    request(mover.line(step));
    bool heap_is_new = true;
    NO_UNROLL
    for (u32 left = end - begin; left > 0; left--) {
        await_copies();
        if (heap_is_new) __syncthreads();
        if (CAN_BE_FIRST && pass.scales_input) mover.scale_input(mover.line(step), scaling);
        rounds<KIND>(tile, shared.heap, pass);

        // The rounds have no registers to spare, so the line is located again after them.
        const Line line = mover.line(step);
        Field twist;
        if (KIND == Kind::TwistsLines) twist = load(line_twists + line.twist(pass));
        Gathered gathered[HELD];
        mover.gather(gathered);
        step = step.next(pass);
        // The next tile's copies are in flight while this one is reduced and stored.
        if (left > 1) request(mover.line(step));
        heap_is_new = step.number == 0 && left > 1;
        if (heap_is_new) __syncthreads(), shared.heap.request(twiddles, step.set, pass.skipped);

        Value x[HELD];
        UNROLL
        for (u32 i = 0; i < HELD; i++) x[i] = gathered[i].reduced();
        if (KIND == Kind::TwistsLines) {
            const Term term(line.index(pass, 0), pass.log_size, pass.reversed);
            if (pass.scales_twists) twist *= load(&scaling.low_factor(term));
            UNROLL
            for (Value& value : x) value = value * twist;
        }
        if (CAN_BE_LAST && pass.is_last) {
            UNROLL
            for (Value& value : x) value = {value.tight().limbs};
        }
        mover.store(values, x, line);
        if (CAN_BE_LAST && pass.scales_output) mover.scale_output(values, line, scaling);
    }
}

// If `source` is null, the pass works in place. There must be no more blocks than steps.
#define PASS(name, KIND)                                                                        \
    KERNEL(TEAMS* TEAM, 1)                                                                      \
    name(Value* values, const Field* source, const Matrix* twiddles, const Matrix* tile_twists, \
         const Field* line_twists, const Field* scale_low, const Field* scale_high,             \
         const Pass pass) {                                                                     \
        run<Kind::KIND>(values, source ? source : reinterpret_cast<Field*>(values), twiddles,   \
                        tile_twists, line_twists, {scale_low, scale_high}, pass);               \
    }

PASS(top_digit, Top)
PASS(high_digit, TwistsTiles)
PASS(second_digit, TwistsLines)
PASS(lowest_digit, Lowest)
PASS(lowest_digit_contiguous, LowestContiguous)
