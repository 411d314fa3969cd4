/* Copies short runs of bytes of any length with no call, mask or branch for each. */
#ifndef KOPS_TILE_RUNS_H
#define KOPS_TILE_RUNS_H

#include "simd/vec.h"

/* The largest power of two, up to a vector, that a run holds. */
KOPS_INLINE int64_t kops_piece_for(int64_t bytes) {
    return kops_min(kops_floor_power_of_two(bytes), VEC_BYTES);
}

KOPS_INLINE void kops_copy_piece(int64_t piece, char *to, const char *from) {
    if (piece < 16)
        memcpy(to, from, (size_t)piece);
    else
        vec_store_bytes(to, vec_load_bytes(from, piece), piece);
}

/* `piece` is kops_piece_for(bytes), as a constant. The last piece overlaps the one before it. */
KOPS_INLINE void kops_copy_run(int64_t piece, char *to, const char *from, int64_t bytes) {
    kops_copy_piece(piece, to, from);
    if (piece == VEC_BYTES)
        for (int64_t i = piece; i < bytes - piece; i += piece)
            kops_copy_piece(piece, to + i, from + i);
    if (piece > 1) kops_copy_piece(piece, to + bytes - piece, from + bytes - piece);
}

/* Calls function(piece, ...) with the piece for runs of `bytes` as a constant. */
#define KOPS_WITH_PIECE(bytes, function, ...)              \
    do {                                                   \
        const int64_t piece_ = kops_piece_for(bytes);      \
        if (VEC_BYTES >= 64 && piece_ == 64)               \
            function(64, __VA_ARGS__);                     \
        else if (VEC_BYTES >= 32 && piece_ == 32)          \
            function(32, __VA_ARGS__);                     \
        else if (piece_ == 16)                             \
            function(16, __VA_ARGS__);                     \
        else                                               \
            KOPS_WITH_SIZE(piece_, function, __VA_ARGS__); \
    } while (0)

/* The same with a size of 1, 2, 4 or 8. */
#define KOPS_WITH_SIZE(size, function, ...)       \
    do {                                          \
        switch (size) {                           \
        case 1: function(1, __VA_ARGS__); break;  \
        case 2: function(2, __VA_ARGS__); break;  \
        case 4: function(4, __VA_ARGS__); break;  \
        default: function(8, __VA_ARGS__); break; \
        }                                         \
    } while (0)

#endif
