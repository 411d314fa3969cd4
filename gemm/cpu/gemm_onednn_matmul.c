/* Runs a floating product through oneDNN's matmul primitive, whose calls 2.x and 3.x spell
 * differently. The primitive is made anew each time, from oneDNN's own cache. */
#include "gemm/cpu/onednn.h"

#if KOPS_HAVE_ONEDNN

#include <dnnl.h>
#include <pthread.h>
#include <string.h>

enum { SUMS, A, B, MATRICES };

/* Handles start as NULL, which oneDNN's destructors accept. */
typedef struct matmul {
    dnnl_memory_desc_t layouts[MATRICES];
    dnnl_memory_t memories[MATRICES];
    dnnl_primitive_attr_t attributes;
    dnnl_primitive_desc_t choice;
    dnnl_primitive_t primitive;
    dnnl_stream_t stream;
} matmul;

static dnnl_engine_t engine;

static void make_engine(void) {
    if (dnnl_engine_create(&engine, dnnl_cpu, 0)) engine = NULL;
}

#if DNNL_VERSION_MAJOR >= 3

#define LAYOUT_BY_STRIDES dnnl_memory_desc_create_with_strides
#define LAYOUT_BY_TAG dnnl_memory_desc_create_with_tag
#define LAYOUT(x, which) ((x)->layouts[which])
#define DESTROY_LAYOUT dnnl_memory_desc_destroy

static dnnl_status_t choose(matmul *x) {
    return dnnl_matmul_primitive_desc_create(&x->choice, engine, LAYOUT(x, A), LAYOUT(x, B), NULL,
                                             LAYOUT(x, SUMS), x->attributes);
}

#else

#define LAYOUT_BY_STRIDES dnnl_memory_desc_init_by_strides
#define LAYOUT_BY_TAG dnnl_memory_desc_init_by_tag
#define LAYOUT(x, which) (&(x)->layouts[which])
#define DESTROY_LAYOUT (void)

static dnnl_status_t choose(matmul *x) {
    dnnl_matmul_desc_t operation;
    const dnnl_status_t status =
        dnnl_matmul_desc_init(&operation, LAYOUT(x, A), LAYOUT(x, B), NULL, LAYOUT(x, SUMS));
    return status ? status
                  : dnnl_primitive_desc_create(&x->choice, &operation, x->attributes, engine, NULL);
}

#endif

/* These give whether they failed. */
static bool describe(matmul *x, const kops_gemm_part *p, const int64_t (*strides)[2]) {
    const kops_gemm_matrix *matrices[] = {&p->sums, &p->a, &p->b};
    const dnnl_dims_t shapes[] = {{p->m, p->n}, {p->m, p->k}, {p->k, p->n}};
    for (int i = 0; i < MATRICES; i++) {
        const bool bf16 = matrices[i]->dtype == KOPS_BF16;
        const dnnl_data_type_t type = bf16 ? dnnl_bf16 : dnnl_f32;
        const dnnl_dims_t steps = {strides[i][0], strides[i][1]};
        if (i == B && p->in_panels ? LAYOUT_BY_TAG(&x->layouts[i], 2, shapes[i], type,
                                                   bf16 ? dnnl_BA16a64b2a : dnnl_BA16a64b)
                                   : LAYOUT_BY_STRIDES(&x->layouts[i], 2, shapes[i], type, steps))
            return true;
        if (dnnl_memory_create(&x->memories[i], LAYOUT(x, i), engine, matrices[i]->at.data))
            return true;
    }
    /* The environment can change the default. */
    return dnnl_primitive_attr_create(&x->attributes) ||
           dnnl_primitive_attr_set_fpmath_mode(x->attributes, dnnl_fpmath_mode_strict);
}

static bool lacks_amx(const matmul *x) {
    const char *name = NULL;
    return dnnl_primitive_desc_query(x->choice, dnnl_query_impl_info_str, 0, &name) ||
           !strstr(name, "amx");
}

static bool run(matmul *x) {
    const dnnl_exec_arg_t arguments[] = {{DNNL_ARG_DST, x->memories[SUMS]},
                                         {DNNL_ARG_SRC, x->memories[A]},
                                         {DNNL_ARG_WEIGHTS, x->memories[B]}};
    return dnnl_primitive_create(&x->primitive, x->choice) ||
           dnnl_stream_create(&x->stream, engine, dnnl_stream_default_flags) ||
           dnnl_primitive_execute(x->primitive, x->stream, MATRICES, arguments) ||
           dnnl_stream_wait(x->stream);
}

bool kops_gemm_onednn_matmul(const kops_gemm_part *part, const int64_t (*strides)[2]) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_engine);
    matmul x = {0};
    const bool failed = !engine || describe(&x, part, strides) || choose(&x) ||
                        (part->needs_amx && lacks_amx(&x)) || run(&x);
    dnnl_stream_destroy(x.stream);
    dnnl_primitive_destroy(x.primitive);
    dnnl_primitive_desc_destroy(x.choice);
    dnnl_primitive_attr_destroy(x.attributes);
    for (int i = 0; i < MATRICES; i++) {
        dnnl_memory_destroy(x.memories[i]);
        DESTROY_LAYOUT(x.layouts[i]);
    }
    return !failed;
}

#endif
