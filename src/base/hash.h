/* A fast 64-bit hash. Header-only, because the recorders link nothing of ours. It is not cryptographic. */
#pragma once

#include <stdint.h>
#include <string.h>

static inline uint64_t gw_hash_mix(uint64_t a, uint64_t b) {
    uint64_t mixed = (a ^ (a >> 29)) * 0x9e3779b97f4a7c15U + b;
    mixed = (mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93U;
    return mixed ^ (mixed >> 31);
}

static inline uint64_t gw_hash(const void *data, size_t size, uint64_t seed) {
    const unsigned char *bytes = data;
    uint64_t lanes[4] = {seed, size, 1, 2};
    for (; size > 0;) {
        uint64_t words[4] = {0};
        size_t step = size < sizeof words ? size : sizeof words;
        if (step == sizeof words)
            memcpy(words, bytes, sizeof words);
        else
            memcpy(words, bytes, step);
        for (int i = 0; i < 4; i++) {
            lanes[i] = (lanes[i] ^ words[i]) * 0x9e3779b97f4a7c15U;
            lanes[i] ^= lanes[i] >> 29;
        }
        bytes += step;
        size -= step;
    }
    return gw_hash_mix(gw_hash_mix(lanes[0], lanes[1]), gw_hash_mix(lanes[2], lanes[3]));
}
