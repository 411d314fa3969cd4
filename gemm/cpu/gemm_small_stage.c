/* Passes operands of small products through the stack, to convert or transpose them. */
#include "gemm/cpu/small.h"

/* One operand of a run of products. */
typedef struct operand {
    kops_dtype dtype;
    kops_block at;
    int64_t next;
} operand;

KOPS_INLINE void copy_run(kops_isa isa, operand to, operand from, int64_t count, int64_t rows,
                          int64_t cols, void *stage) {
    if (to.next == rows * to.at.row_stride && from.next == rows * from.at.row_stride)
        rows *= count, count = 1;
    for (; count; count--, to.at.data += to.next, from.at.data += from.next)
        if (to.dtype == from.dtype)
            kops_move_kernels_for(isa)->move(kops_size(to.dtype), to.at, from.at, rows, cols);
        else
            kops_transfer_tile(isa, to.dtype, to.at, from.dtype, from.at, rows, cols, stage);
}

/* Moves an operand's place to dense rows in the room. */
KOPS_INLINE operand make_room(const kops_small_job *j, char **room, kops_block *at, int64_t *next,
                              int64_t count, int64_t rows, int64_t cols) {
    const int64_t size = kops_size(j->type);
    *at = (kops_block){*room, cols * size, size};
    *next = rows * cols * size;
    *room += count * *next;
    return (operand){j->type, *at, *next};
}

void kops_small_stage_and_run(const kops_small_job *j, const kops_gemm_small *p) {
    /* This holds a b of KOPS_SMALL_BYTES too, and a run of several products is smaller still. */
    _Alignas(KOPS_CACHE_LINE) char memory[sizeof(double[3][KOPS_SMALL_CONVERTED])];
    int64_t stage[KOPS_SMALL_CONVERTED];
    char *room = memory;
    kops_gemm_small s = *p;
    const int64_t count = p->count, m = p->m, n = p->n, k = p->k;
    if (j->staged & KOPS_STAGE_B)
        copy_run(j->isa, make_room(j, &room, &s.b, &s.b_next, count, k, n),
                 (operand){j->b->dtype, p->b, p->b_next}, count, k, n, stage);
    if (j->staged & KOPS_STAGE_A)
        copy_run(j->isa, make_room(j, &room, &s.a, &s.a_next, count, m, k),
                 (operand){j->a->dtype, p->a, p->a_next}, count, m, k, stage);
    if (!(j->staged & KOPS_STAGE_C)) {
        j->kernel(&s);
        return;
    }
    const operand c = {j->c->dtype, p->c, p->c_next};
    const operand sums = make_room(j, &room, &s.c, &s.c_next, count, m, n);
    if (s.scaling.adds_old) copy_run(j->isa, sums, c, count, m, n, stage);
    j->kernel(&s);
    copy_run(j->isa, c, sums, count, m, n, stage);
}
