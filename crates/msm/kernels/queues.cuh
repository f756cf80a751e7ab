// The bookkeeping of `pairs.cu`: which segments a thread takes at once, and which of their points
// it adds to each other.
#pragma once

#include "limbwise/entry.cuh"

namespace limbwise {

// A term with this bit refers to the slot of an earlier result, and not to a base.
constexpr u32 RESULT = 1u << 31;

// A segment as a queue of points. It starts with the terms, and addition k replaces points 2k and
// 2k + 1 by one at the end. The results take turns in `slots()` slots from `first_slot` on.
struct Queue {
    Segment segment;
    u32 first_slot;

    DEVICE u32 slots() const { return (segment.len + 1) / 2; }
    DEVICE u32 slot(u32 addition) const {
        return first_slot + (addition < slots() ? addition : addition - slots());
    }

    // The points that remain after some levels, each of which adds all pairs that it finds.
    DEVICE u32 remaining(u32 levels) const { return (segment.len + (1 << levels) - 1) >> levels; }
    DEVICE u32 additions(u32 levels) const { return segment.len - remaining(levels); }

    DEVICE Term at(const Term* terms, u32 i) const {
        if (i < segment.len) return load(terms + segment.begin + i);
        return {RESULT | slot(i - segment.len) << 1};
    }
};

// The segments come in *rows* of one for each thread of a block. The jobs take the rows in turn,
// forwards and then backwards, so that all get equal work although the rows become shorter. A job
// runs its rows in *batches*, usually one.
class Job {
  public:
    DEVICE Job(const Segment* segments, u32 segment_count, u32 number, u32 jobs)
        : segments(segments), segment_count(segment_count), number(number), jobs(jobs) {}

    // Moves on to as many rows as fit in `slots`. Returns false if none is left.
    DEVICE bool next_batch(u32 slots) {
        for (begin = end; first_rank(end) < segment_count; end++) {
            const u32 needed = Queue{load(segments + first_rank(end))}.slots();
            if (needed > slots) break;
            slots -= needed;
        }
        return begin < end;
    }

    // Calls `visit(rank, queue)` for this thread's segments in the batch.
    template <class Visit>
    DEVICE void each(Visit visit) const {
        Queue queue = {};
        NO_UNROLL
        for (u32 row = begin; row < end; row++) {
            const u32 rank = first_rank(row) + threadIdx.x;
            if (rank >= segment_count) break;
            queue = {load(segments + rank), queue.first_slot + queue.slots()};
            visit(rank, queue);
        }
    }

  private:
    DEVICE u32 first_rank(u32 row) const {
        return (row * jobs + (row % 2 ? jobs - 1 - number : number)) * THREADS;
    }

    const Segment* segments;
    u32 segment_count, number, jobs, begin = 0, end = 0;
};

// A thread's list in global memory. The lists of a block are interleaved.
template <class T>
class List {
  public:
    DEVICE List(T* all, u32 len) : first(all + u64(blockIdx.x) * len * THREADS + threadIdx.x) {}
    DEVICE T& operator[](u32 i) const { return first[i * THREADS]; }

  private:
    T* first;
};

// Returns thread 0's value to the whole block.
DEVICE u32 of_first_thread(u32 value) {
    __shared__ u32 shared;
    __syncthreads();
    if (threadIdx.x == 0) shared = value;
    __syncthreads();
    return shared;
}

}  // namespace limbwise
