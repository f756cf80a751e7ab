// One thread's share of the sorted entries, and its way through their buckets.
//
// Every thread takes an equal share, whatever the buckets' sizes. It owns the buckets that start in
// its share. If its first entries continue an earlier thread's bucket, their sum is its leftover,
// for `add_leftovers` in `reduce.cu`.
#pragma once

#include "limbwise/curve.cuh"
#include "limbwise/entry.cuh"

namespace limbwise {

// Mirrors `Sharing` in `accumulate.rs`.
struct Sharing {
    // Where many digits were zero, fewer threads keep shares of this many entries...
    u32 wanted;
    // ...unless fewer than these would be left with work.
    u32 wave;
};

struct Share {
    const Entry* entries;
    u32 begin, end;

    // All shares start at multiples of `unit`.
    DEVICE Share(const Entry* entries, u32 count, Sharing sharing, u32 unit) : entries(entries) {
        const auto among = [&](u32 threads) { return (count + threads - 1) / threads; };
        const u32 least = max(among(gridDim.x * THREADS), min(sharing.wanted, among(sharing.wave)));
        const u32 len = (least + unit - 1) / unit * unit;
        begin = min(thread_index() * len, u64(count)), end = min(begin + len, count);
    }

    // Outside the share it has no digit, and base 0.
    DEVICE Entry operator[](u32 i) const {
        return i - begin < end - begin ? entries[i] : Entry{NO_DIGIT, 0};
    }

    // The bucket that an earlier thread owns, if there is one.
    DEVICE u32 continued() const {
        const u32 first = (*this)[begin].bucket();
        return first != NO_BUCKET && begin > 0 && entries[begin - 1].bucket() == first ? first
                                                                                       : NO_BUCKET;
    }
};

class Filling {
  public:
    Xyzz sum = {};

    DEVICE Filling(const Share& share, Xyzz* buckets, Xyzz* leftovers, u32* leftover_buckets)
        : buckets(buckets) {
        const u32 continued = leftover_buckets[thread_index()] = share.continued();
        home = continued == NO_BUCKET ? buckets + share[share.begin].bucket()
                                      : leftovers + thread_index();
    }

    // Stores the sum after the last entry of a bucket, and starts again.
    DEVICE void advance(Entry added, Entry next) {
        if (next.bucket() == added.bucket()) return;
        *home = sum;
        home = buckets + next.bucket();
        sum.zz = Coordinate::zero();
    }

  private:
    Xyzz *buckets, *home;
};

// An addition is longer than the instruction cache. Warps that keep in step share its misses. A
// thread with a shorter share ends, and so holds up no other.
DEVICE void keep_in_step() { __syncthreads(); }

}  // namespace limbwise
