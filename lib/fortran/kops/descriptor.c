/* kops_view: from a Fortran descriptor to a tensor. */
#include "bridge.h"

#include <ISO_Fortran_binding.h>
#include <kops.h>
#include <stdbool.h>
#include <stdio.h>

/* The module's kops_tensor. */
typedef struct view {
    kops_tensor c;
    int64_t bits;
    bool literal;
} view;

static view refused(const char *why) {
    char text[KOPS_FORTRAN_MESSAGE_SIZE];
    snprintf(text, sizeof text, "kops_view: %s", why);
    kops_fortran_set_message(text);
    kops_fortran_blame_view();
    return (view){0};
}

static view view_of(const CFI_cdesc_t *a, kops_dtype dtype) {
    if (!a->base_addr) return refused("a is not allocated, or not associated");
    if (a->rank > KOPS_MAX_DIMS) return refused("a has more than KOPS_MAX_DIMS dimensions");
    if (kops_dtype_size(dtype) != a->elem_len)
        return refused("dtype must be one of the same size as a's elements");

    const CFI_index_t size = (CFI_index_t)a->elem_len;
    int64_t shape[KOPS_MAX_DIMS] = {0}, stride[KOPS_MAX_DIMS] = {0};
    bool empty = false, whole = true;
    for (int d = 0, axis = a->rank - 1; axis >= 0; d++, axis--) {
        /* gfortran gives a(5:1) a negative extent. */
        shape[axis] = a->dim[d].extent > 0 ? a->dim[d].extent : 0;
        stride[axis] = a->dim[d].sm / size;
        empty |= !shape[axis];
        whole &= shape[axis] == 1 || a->dim[d].sm % size == 0;
    }
    if (!empty && !whole)
        return refused("a's stride is not a whole number of elements, as in a packed type");
    if (!empty && (uintptr_t)a->base_addr % a->elem_len)
        return refused("a is not aligned to the size of its elements, as in a packed type");

    const view x = {.c = kops_strided(empty ? NULL : a->base_addr, dtype, a->rank, shape, stride)};
    if (x.c.dtype) return x;
    kops_fortran_restate(a->rank, KOPS_FORTRAN_REVERSED);
    kops_fortran_blame_view();
    return x;
}

/* Fortran allows a C function only one interface, so each kind has a name of its own. */
#define DEFINE_VIEW(kind, own)                                              \
    view kops_fortran_view_##kind(const CFI_cdesc_t *a, const int *dtype) { \
        return view_of(a, dtype ? (kops_dtype)dtype[0] : (own));            \
    }

DEFINE_VIEW(bool, KOPS_BOOL)
DEFINE_VIEW(i8, KOPS_I8)
DEFINE_VIEW(i16, KOPS_I16)
DEFINE_VIEW(i32, KOPS_I32)
DEFINE_VIEW(i64, KOPS_I64)
DEFINE_VIEW(f32, KOPS_F32)
DEFINE_VIEW(f64, KOPS_F64)
