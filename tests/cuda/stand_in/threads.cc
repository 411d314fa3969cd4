/* Runs a grid one block at a time. Each thread is a fiber, and runs until it must wait or ends. */
#include "tests/cuda/stand_in/fiber.h"

#include <bit>
#include <cstdio>
#include <numeric>
#include <random>

namespace stand_in {

coordinates here;
constinit thread_local running_thread running = {};

namespace {

struct thread {
    fiber context;
    uint16_t warp_barriers;

    /* The meeting of its warp that it waits in. The value becomes the result. */
    meeting kind;
    unsigned mask;
    int source;
    uint64_t value;
};

const entry_point *kernel;
const void *arguments;
fiber host;
thread threads[most_threads];
std::minstd_rand dice;

/* Counts on from block to block, so that no record of an access outlives its block. */
uint32_t block_barriers;
uint16_t warp_barriers; /* of all warps together, so that lanes which meet agree on the count */

struct {
    unsigned ended, waiting; /* threads; the latter at the block's barrier */
    int line, votes, last_votes;
    unsigned waiting_lanes[most_threads / warp_size];
} block;

/* A stack, so that one warp gets as far ahead of the others as it can. */
unsigned ready[most_threads], ready_count;

/* Readies threads of a range in a new order, but for the one that is running. */
template <class Wanted> void wake(unsigned first, unsigned count, Wanted wanted) {
    const unsigned size = std::bit_ceil(count), flips = unsigned(dice()) % size;
    for (unsigned i = 0; i < size; i++)
        if (const unsigned t = i ^ flips; t < count && first + t != here.thread.x && wanted(t))
            ready[ready_count++] = first + t;
}

void wake_block() {
    block_barriers++;
    wake(0, here.threads.x, [](unsigned) { return true; });
}

[[noreturn]] void report_deadlock() {
    if (block.waiting)
        stand_in_fault("divergent barrier: only %u of %u threads reach line %d", block.waiting,
                       here.threads.x, block.line);
    stand_in_fault("divergent warp: a shuffle, vote or __syncwarp lacks lanes that its mask names");
}

/* Not inlined, since a fiber may come back on another thread of the host's. */
__attribute__((noinline)) void note_running() {
    const thread &self = threads[here.thread.x];
    running.stack = self.context.stack;
    running.now = {block_barriers, self.warp_barriers, uint16_t(here.thread.x)};
}

void give_way(fiber &self) {
    if (!ready_count && block.ended < here.threads.x) report_deadlock();
    if (!ready_count) return switch_fibers(self, host);
    here.thread.x = ready[--ready_count];
    switch_fibers(self, threads[here.thread.x].context);
}

void thread_body() {
    for (;;) {
        note_running();
        kernel->run(arguments);
        block.ended++;
        give_way(threads[here.thread.x].context);
    }
}

void run_block() {
    block = {};
    here.thread.x = most_threads;
    wake_block();
    running.block_start = block_barriers;
    give_way(host);
    running.stack = {};
}

template <class F> void for_lanes(unsigned mask, F f) {
    for (; mask; mask &= mask - 1) f(std::countr_zero(mask));
}

/* Gives each lane its result. A source outside the mask has no certain value. */
void settle(thread *warp, meeting kind, unsigned mask) {
    uint64_t values[warp_size], ballot = 0;
    if (kind == meeting::sync) warp_barriers++;
    for_lanes(mask,
              [&](int i) { values[i] = warp[i].value, ballot |= uint64_t(!!values[i]) << i; });
    for_lanes(mask, [&](int i) {
        thread &t = warp[i];
        if (kind == meeting::sync) t.warp_barriers = warp_barriers;
        if (kind == meeting::ballot) t.value = ballot;
        if (kind == meeting::shuffle)
            t.value = mask >> t.source & 1 ? values[t.source] : garbage * (UINT64_MAX / 0xff);
    });
}

} // namespace

int meet_block(bool vote, int line) {
    if (block.waiting && line != block.line)
        stand_in_fault("divergent barrier: threads wait at lines %d and %d", block.line, line);
    block.line = line, block.votes += vote;
    if (++block.waiting < here.threads.x) {
        give_way(threads[here.thread.x].context);
    } else {
        block.last_votes = block.votes;
        block.waiting = 0, block.votes = 0;
        wake_block();
    }
    note_running();
    return block.last_votes;
}

uint64_t meet_warp(meeting kind, unsigned mask, uint64_t value, int source) {
    const unsigned lane = here.thread.x % warp_size, first = here.thread.x - lane;
    if (here.threads.x - first < warp_size) mask &= (1U << (here.threads.x - first)) - 1;
    if (!(mask >> lane & 1)) stand_in_fault("divergent warp: mask %#x lacks its own lane", mask);
    thread *warp = threads + first, &self = warp[lane];
    self.kind = kind, self.mask = mask, self.value = value, self.source = source;

    unsigned &waiting = block.waiting_lanes[first / warp_size];
    bool complete = ((waiting |= 1U << lane) & mask) == mask;
    if (complete)
        for_lanes(mask, [&](int i) { complete &= warp[i].kind == kind && warp[i].mask == mask; });
    if (complete) {
        settle(warp, kind, mask);
        waiting &= ~mask;
        wake(first, warp_size, [&](unsigned i) { return mask >> i & 1; });
    } else {
        give_way(self.context);
    }
    note_running();
    return self.value;
}

void run_grid(const entry_point &entry, unsigned blocks, unsigned block_size, const void *data) {
    kernel = &entry, arguments = data;
    here = {{}, {}, {block_size, 1, 1}, {blocks, 1, 1}};
    prepare_access_checks();
    for (thread *t = threads; t < threads + block_size; t++) {
        t->warp_barriers = warp_barriers;
        if (!t->context.stack.size) t->context.body = thread_body;
    }
    /* A step with no factor in common with the count visits each block once. */
    uint64_t at = dice(), step = dice();
    while (std::gcd(step, blocks) != 1) step++;
    for (unsigned i = 0; i < blocks; i++, at += step) {
        here.block.x = unsigned(at % blocks);
        run_block();
    }
}

void print_running_thread() {
    if (running.stack.size)
        fprintf(stderr, "  in thread %u of %u, block %u of %u, on device %d\n  of %s\n",
                here.thread.x, here.threads.x, here.block.x, here.blocks.x, working_device,
                kernel->name);
}

} // namespace stand_in

void stand_in_seed(uint64_t seed) {
    stand_in::dice.seed(seed);
}
