// The LUT that a blind rotation starts from, and the place of its result.
#pragma once

#include "core/spectrum.cuh"
#include "core/torus.cuh"

namespace limbwise {

// Mirrors `job` in `jobs.rs`.
struct Job {
    u32 table, output;
};

// Mirrors `Layout` in `jobs.rs`. An output has one mask, which is that of the sample at coefficient
// 0, and then the bodies of `samples` samples at equal distances.
struct Layout {
    u32 log_box, samples;
};

// The body of the initial accumulator: X^-body times the job's LUT polynomial.
//
// A LUT is stored as SIZE >> log_box entries. Each entry fills a box of 2^log_box coefficients,
// which is centred on the entry's plaintext, so that noise of either sign stays inside the box.
class RotatedLut {
  public:
    DEVICE RotatedLut(const u64* tables, u32 log_box, Job job, u32 body)
        : entries(tables + u64(job.table) * (SIZE >> log_box)),
          log_box(log_box),
          shift(body + (1 << log_box) / 2) {}

    template <class Word>
    DEVICE Word word(u32 index) const {
        const u32 from = index + shift;
        const Word entry = resize<Word>(entries[from % SIZE >> log_box]);
        return from & SIZE ? -entry : entry;
    }

  private:
    const u64* entries;
    u32 log_box, shift;
};

}  // namespace limbwise
