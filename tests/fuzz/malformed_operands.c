/* Makes an operation's operands, spoils them, and checks what the call did to memory. */
#include "tests/fuzz/malformed.h"

#include <string.h>

enum { MOST_EXTENT = MOST_TOTALS, SLOT = 1024, MOST_ELEMENTS = 2048 };

/* Each operand starts in the middle of its slot, so that some spoilt ones still fit. */
static struct memory {
    _Alignas(int64_t) uint8_t slots[MOST_OPERANDS][SLOT];
    kops_exact totals[MOST_TOTALS];
} memory, before;

typedef struct role {
    bool output, optional, member, integer;
} role;

typedef struct trial {
    arguments a;
    role roles[MOST_OPERANDS];
    int count;
    bool sound; /* so that it has to succeed */
} trial;

/* An input that is too large for its slot repeats one element. One with none has any strides. */
static void lay_out(kops_tensor *x, bool is_output) {
    bool fits = true;
    for (int i = 0; i < x->ndim; i++) fits &= x->shape[i] >= 0 && x->shape[i] <= MOST_EXTENT;
    uint64_t step = fits || is_output;
    for (int i = x->ndim - 1; i >= 0; step *= (uint64_t)x->shape[i--]) x->stride[i] = (int64_t)step;
    bool empty = false;
    for (int i = 0; i < x->ndim; i++) empty |= x->shape[i] == 0;
    for (int i = 0; i < x->ndim && empty; i++) x->stride[i] = next_number();
}

static void make_operands(trial *t, const char *words) {
    int64_t extents['z' + 1] = {['1'] = 1};
    for (const char *letter = "mnkb"; *letter; letter++) {
        const bool usual = next_below(8) < 7;
        extents[(int)*letter] = usual           ? 1 + next_below(MOST_EXTENT)
                                : next_below(3) ? next_number()
                                                : 0;
        t->sound &= usual;
    }
    t->a.rows = extents['m'];
    const kops_dtype dtype = (kops_dtype)(KOPS_F64 - next_below(KOPS_F64));
    t->sound &= dtype >= KOPS_F16;
    for (const char *c = words; *c; c += *c == ' ', t->count++) {
        kops_tensor *x = &t->a.x[t->count];
        role *r = &t->roles[t->count];
        for (; *c && *c != ' '; c++) {
            r->output |= *c == '=', r->optional |= *c == '?';
            r->member |= *c == '+', r->integer |= *c == '#';
            if (!strchr("=?+#", *c)) x->shape[x->ndim++] = extents[(int)*c];
        }
        x->dtype = !r->integer ? dtype : r->output ? KOPS_I64 : KOPS_I8;
        x->data = memory.slots[t->count] + SLOT / 2;
        lay_out(x, r->output);
        memset(memory.slots[t->count], r->output ? 0x7b : r->integer ? 0 : 0x3c, SLOT);
        t->a.at[t->count] = x;
    }
}

static void spoil(trial *t) {
    for (int left = next_below(4); left > 0; left--) {
        const int i = next_below(t->count), kind = next_below(8);
        t->sound = false;
        if (kind < 4) {
            spoil_tensor(&t->a.x[i]);
        } else if (kind == 4) {
            t->a.x[i].data = t->a.x[next_below(t->count)].data;
        } else if (kind == 5) {
            if (!t->roles[i].member) t->a.at[i] = NULL;
        } else {
            t->a.spoilt = (enum which)next_below(WHICH_END);
            t->a.number = next_number();
            t->a.real = next_real();
            t->a.place = next_below(256);
        }
    }
}

static bool is_in_slots(__int128 begin, __int128 end) {
    return begin >= (uintptr_t)memory.slots && end <= (uintptr_t)memory.slots + sizeof memory.slots;
}

/* A descriptor can be well formed and still lie about memory, or ask for years of work. Of a call
 * that has to fail, at most the scalars are read. */
static bool can_be_used(const kops_tensor *x, bool must_fail) {
    const reach r = reach_of(x);
    if (x->device != KOPS_HOST) return x->device - KOPS_CUDA(0) >= kops_cuda_device_count();
    return !r.elements || (must_fail && x->ndim) ||
           (r.elements <= MOST_ELEMENTS && is_in_slots(r.begin, r.end));
}

/* Says whether the call has to fail, and gives whether it is safe to make. */
static bool judge_operands(trial *t) {
    const kops_tensor *sound[MOST_OPERANDS];
    int count = 0;
    for (int i = 0; i < t->count; i++) {
        const role r = t->roles[i];
        const kops_tensor *x = t->a.at[i];
        if (x && !is_malformed(x, r.output))
            sound[count++] = x;
        else if (x ? !r.member || t->a.spoilt != COUNT_OF : !r.optional)
            t->a.must_fail = true;
    }
    for (int i = 0; i < count; i++)
        if (!can_be_used(sound[i], t->a.must_fail)) return false;
    return true;
}

static void excuse_outputs(const trial *t) {
    memcpy(before.totals, memory.totals, sizeof memory.totals);
    for (int i = 0; i < t->count; i++) {
        if (!t->roles[i].output || !t->a.at[i] || is_malformed(t->a.at[i], true)) continue;
        const reach r = reach_of(t->a.at[i]);
        if (!r.elements) continue;
        const size_t offset = (size_t)(r.begin - (uintptr_t)&memory);
        memcpy((char *)&before + offset, (char *)&memory + offset, (size_t)(r.end - r.begin));
    }
}

void try_operation(void) {
    static kops_context *ctx;
    if (!ctx) require(kops_context_create(&ctx) == KOPS_OK, "there is no context");
    kops_set_math(ctx, (kops_math)next_below(KOPS_MATH_BF16 + 1));

    const signature *s = &signatures[next_below(signature_count)];
    trial t = {.a.totals = memory.totals, .sound = true};
    memset(&memory, 0, sizeof memory);
    make_operands(&t, s->operands);
    spoil(&t);
    if (!judge_operands(&t)) return;

    before = memory;
    const kops_status status = s->call(ctx, &t.a);
    require_status(s->name, status, t.a.must_fail);
    require(status == KOPS_OK || !t.sound, "a sound call was refused");
    if (status == KOPS_OK) excuse_outputs(&t);
    require(memcmp(&before, &memory, sizeof memory) == 0,
            status ? "a refused call changed memory" : "memory outside the outputs changed");
}
