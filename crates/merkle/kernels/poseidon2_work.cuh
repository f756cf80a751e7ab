// The proof of work of a duplex sponge on Poseidon2. Rust's `Poseidon2Work` describes it.
#pragma once

#include "limbwise/poseidon2.cuh"

namespace limbwise {

template <class Sponge, u32 Sampled>
struct Poseidon2Work {
    struct alignas(16) Seed {
        Field state[Sponge::WIDTH], step[Sponge::WIDTH];
    };

    static DEVICE u32 work(const Seed& seed, u64 candidate, u32) {
        const Field nonce = Field::from_integer({u32(candidate), u32(candidate >> 32)});
        Field state[Sponge::WIDTH];
        UNROLL
        for (u32 i = 0; i < Sponge::WIDTH; i++) state[i] = seed.state[i] + nonce * seed.step[i];
        Sponge::permute(state);
        return state[Sampled].to_integer()[0];
    }
};

}  // namespace limbwise
