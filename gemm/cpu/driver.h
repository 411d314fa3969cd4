/* What the threads of one product share, how that is set up, and what they do. */
#ifndef KOPS_GEMM_CPU_DRIVER_H
#define KOPS_GEMM_CPU_DRIVER_H

#include "gemm/cpu/pack.h"
#include "gemm/cpu/route.h"

/* Rows of a that are packed, multiplied and finished together. A multiple of any tile's rows, and
 * enough to transpose in whole cache lines. */
enum { KOPS_GEMM_BAND = 48 };

/* Where the microkernel keeps its sums. */
typedef enum kops_gemm_home {
    KOPS_SUMS_ARE_C,  /* in c, and it applies alpha, beta and the bias itself */
    KOPS_SUMS_IN_C,   /* in c, where the epilogue rewrites them */
    KOPS_SUMS_NEARBY, /* in the worker's room, a block at a time */
    KOPS_SUMS_APART   /* in `partial`, for an epilogue after all the slices are done */
} kops_gemm_home;

typedef struct kops_gemm_job {
    const kops_gemm_plan *plan;
    kops_gemm_route route;
    kops_isa isa;
    kops_dtype total; /* in which slices are added and the zero point is taken off */
    kops_dtype work;  /* of the rest of the epilogue */
    bool needs_amx;   /* oneDNN was chosen for it alone */
    kops_gemm_home home;
    char *partial; /* batches x slices x m x n sums */
    int64_t partial_bytes;

    int64_t row_parts, col_parts; /* a task is one part of one slice of one batch */
    int64_t block_rows;
    bool a_in_place; /* but for a last step that is not whole */
    bool keeps_a;    /* a block's rows stay packed, for all of k, from one block to the next */
    int64_t a_pitch, sums_pitch;

    /* Each worker has a room: a kops_gemm_stage, and then buffers at these offsets. */
    char *rooms;
    int64_t room_bytes, a_offset, b_offset, b_terms_offset, sums_offset;
} kops_gemm_job;

/* The steps that follow the route, in order. The first returns the number of workers. */
int kops_gemm_share(const kops_call *call, kops_gemm_job *job);
kops_status kops_gemm_take_memory(kops_call *call, kops_gemm_job *job, int workers);
void kops_gemm_run_tasks(const kops_call *call, kops_gemm_job *job, int workers);

/* A rectangle of one batch's c. */
typedef struct kops_gemm_area {
    int64_t batch, row, col, rows, cols;
} kops_gemm_area;

/* Sums one slice for an area and, unless the sums are kept apart, writes c. */
void kops_gemm_drive(const kops_gemm_job *job, char *room, kops_gemm_area area, int64_t slice);

/* The epilogue: turns an area's sums into c. */
void kops_gemm_finish(const kops_gemm_job *job, kops_gemm_area area, kops_gemm_matrix sums,
                      kops_gemm_stage *stage);

/* The epilogue's last step, for an area whose sums are c. */
void kops_gemm_activate(const kops_gemm_job *job, kops_gemm_area area, kops_gemm_matrix x);

static inline kops_gemm_matrix
kops_gemm_operand_at(const kops_gemm_job *job, kops_gemm_operand operand, kops_gemm_area area) {
    return kops_gemm_corner(kops_gemm_matrix_of(&job->plan->x[operand], area.batch), area.row,
                            area.col);
}

/* Bytes from panel to panel in a worker's block of b. The extra line keeps the panels out of each
 * other's cache sets while they are filled. */
static inline int64_t kops_gemm_panel_room(const kops_gemm_job *job, int64_t depth) {
    const kops_gemm_route *route = &job->route;
    const kops_gemm_layout layout =
        route->feed == KOPS_FEED_WIDENED ? job->plan->packed->layout : route->layout;
    return kops_gemm_panel_bytes(layout, route->kernel->b, depth) + KOPS_CACHE_LINE;
}

static inline kops_gemm_matrix kops_gemm_partial_at(const kops_gemm_job *job, kops_gemm_area area,
                                                    int64_t slice) {
    const kops_dtype type = job->route.kernel->sum;
    const int64_t matrix = area.batch * job->route.slices + slice;
    return kops_gemm_corner(kops_gemm_rows(type, job->partial, job->plan->n * kops_size(type)),
                            matrix * job->plan->m + area.row, area.col);
}

#endif
