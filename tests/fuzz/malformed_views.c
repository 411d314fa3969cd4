/* Chains of views. Each is refused, or is well formed and stays inside what it came from. */
#include "tests/fuzz/malformed.h"

#include <kops/dltensor.h>
#include <string.h>

typedef struct view {
    const char *call;
    kops_tensor x;
} view;

#define VIEW(call, ...) ((view){#call, call(__VA_ARGS__)})

typedef struct list {
    int count;
    int64_t numbers[KOPS_MAX_DIMS];
    bool null;
} list;

#define NUMBERS(l) ((l).null ? NULL : (l).numbers)

static int64_t next_extent(void) {
    return next_below(4) < 3 ? next_below(5) : next_number();
}

static list next_list(void) {
    list l = {.count = next_below(8) < 7 ? next_below(4) : next_int()};
    l.null = next_below(32) == 31;
    for (int i = 0; i < l.count && i < KOPS_MAX_DIMS; i++) l.numbers[i] = next_extent();
    return l;
}

/* No view reads its elements, so any address will do. */
static view first_view(void) {
    static const int64_t origin;
    const void *data = next_below(16) == 15 ? NULL : &origin;
    const kops_dtype dtype =
        (kops_dtype)(next_below(8) < 7 ? 1 + next_below(KOPS_F64) : next_int());
    const list shape = next_list();
    switch (next_below(6)) {
    case 0: return VIEW(kops_row_major, data, dtype, shape.count, NUMBERS(shape));
    case 1: return VIEW(kops_column_major, data, dtype, shape.count, NUMBERS(shape));
    case 2: return VIEW(kops_scalar, data, dtype);
    case 3: return VIEW(kops_vector, data, dtype, shape.numbers[0]);
    case 4: return VIEW(kops_matrix, data, dtype, shape.numbers[0], shape.numbers[1]);
    default: {
        const list stride = next_list();
        return VIEW(kops_strided, data, dtype, shape.count, NUMBERS(shape), NUMBERS(stride));
    }
    }
}

static view through_dlpack(const kops_tensor *x) {
    enum { SIZE = 48, POINTERS_AT = 24, OFFSET_AT = 40 }; /* of a DLTensor */
    _Alignas(void *) uint8_t dl[SIZE] = {0};
    const kops_status status = kops_to_dltensor(dl, x);
    require_status("kops_to_dlpack", status, is_malformed(x, false));
    /* The list of extents is as long as any rank that can be accepted. */
    if (next_below(2))
        dl[sizeof(void *) + (size_t)next_below(POINTERS_AT - sizeof(void *))] =
            (uint8_t)next_below(256);
    if (next_below(8) == 7) memset(dl + POINTERS_AT + 8 * next_below(2), 0, sizeof(void *));
    if (next_below(8) == 7) memcpy(dl + OFFSET_AT, &(int64_t){next_number()}, sizeof(int64_t));
    return (view){"kops_from_dlpack", kops_from_dltensor(next_below(32) == 31 ? NULL : dl)};
}

static view next_view(kops_tensor x) {
    const int axis = next_below(8) < 7 ? next_below(6) - 2 : next_int();
    const list l = next_list();
    int order[KOPS_MAX_DIMS];
    for (int i = 0; i < KOPS_MAX_DIMS; i++) order[i] = (int)l.numbers[i];
    switch (next_below(8)) {
    case 0: return VIEW(kops_slice, x, axis, l.numbers[0], l.numbers[1], next_number());
    case 1: return VIEW(kops_transpose, x, axis, order[0]);
    case 2: return VIEW(kops_permute, x, l.null ? NULL : order);
    case 3: return VIEW(kops_select, x, axis, l.numbers[0]);
    case 4: return VIEW(kops_unsqueeze, x, axis);
    case 5: return VIEW(kops_broadcast, x, l.count, NUMBERS(l));
    case 6: return VIEW(kops_reshape, x, l.count, NUMBERS(l));
    default: return VIEW(kops_on, x, next_int());
    }
}

/* Views leave the device for operations to check. */
static bool has_bad_layout(kops_tensor x) {
    x.device = KOPS_HOST;
    return is_malformed(&x, false);
}

static bool lies_past_all_memory(kops_tensor x) {
    return !has_bad_layout(x) && ((intptr_t)x.data < 0 || reach_of(&x).begin < 0);
}

static void judge_view(view v) {
    if (v.x.dtype)
        require(!has_bad_layout(v.x), v.call);
    else
        require_message(v.call);
}

void try_views(void) {
    view v = first_view();
    judge_view(v);
    for (int left = 1 + next_below(4); left > 0; left--) {
        if (next_below(4) == 3) spoil_tensor(&v.x);
        const kops_tensor x = v.x;
        if (lies_past_all_memory(x)) return;
        forget_message();
        if (next_below(8) == 7) {
            judge_view(v = through_dlpack(&x));
            continue;
        }
        v = next_view(x);
        if (!x.dtype) { /* the message of the first refusal stays */
            require(!v.x.dtype, "a refused view was not passed on");
            continue;
        }
        judge_view(v);
        if (!v.x.dtype) continue;
        require(!has_bad_layout(x), "a malformed tensor was viewed");
        const reach whole = reach_of(&x), part = reach_of(&v.x);
        require(!part.elements || (part.begin >= whole.begin && part.end <= whole.end),
                "a view reaches outside its tensor");
    }
}
