/* Brings the operands of the fused kernels, a tile at a time. */
#include "normalize/cpu/fusion.h"

/* x and the addend meet in the sum's port, if there is one, and are read back by another. */
typedef struct term_ports {
    kops_map_fn *kernel;
    char *buffer;
    kops_port back;
} term_ports;

static void open_ports(kops_fusion *f, char *memory, term_ports *terms) {
    const kops_normalization *task = f->tile.task;
    char *stage = memory, *next = stage + 8 / kops_size(task->work) * f->buffer_bytes;
    for (int i = 0; i < f->plan.count; i++) {
        const bool weighs = i == KOPS_FUSED_WEIGHT || i == KOPS_FUSED_BIAS;
        f->ports[i] = (kops_port){.tiling = &f->tiling,
                                  .operand = &f->plan.operands[i],
                                  .isa = f->tile.isa,
                                  .dtype = kops_fused_dtype(f, i),
                                  .splat_dtype = weighs ? task->work : 0,
                                  .stage = stage};
        if (kops_fused_needs_buffer(f, i)) f->ports[i].buffer = next, next += f->buffer_bytes;
    }
    if (!task->addend) return;
    terms->kernel = kops_term_kernel(f->tile.isa, task, f->terms), terms->buffer = next;
    if (!task->sum) return;
    terms->back = f->ports[KOPS_FUSED_SUM];
    terms->back.dtype = f->tile.stored, terms->back.buffer = next;
}

static kops_panel make_terms(kops_fusion *f, term_ports *terms, const kops_cursor *at,
                             kops_panel x) {
    const kops_normalization *task = f->tile.task;
    const kops_port *sum = &f->ports[KOPS_FUSED_SUM];
    const kops_panel buffer = {.data = terms->buffer, .pitch = at->cols * kops_size(f->terms)};
    const kops_map_args args = {.out = task->sum ? kops_port_target(sum, at) : buffer,
                                .in = {x, kops_port_read(&f->ports[KOPS_FUSED_ADDEND], at)},
                                .rows = at->rows,
                                .cols = at->cols,
                                .parameter.f64 = task->gain};
    terms->kernel(&args);
    if (!task->sum) return buffer;
    kops_port_commit(sum, at, args.out);
    return kops_port_read(&terms->back, at);
}

static kops_fused_fn *kernel_for(const kops_fused_tile *t) {
    const bool softmax = kops_is_softmax(t->task->kind);
    if (t->is_sheet) return kops_norm_sheet_kernels_for(t->isa)->standardize[t->stored];
    if (t->by_rows) {
        const struct kops_norm_row_kernels *rows = kops_norm_row_kernels_for(t->isa);
        return (softmax ? rows->soften : rows->standardize)[t->stored];
    }
    const struct kops_norm_column_kernels *columns = kops_norm_column_kernels_for(t->isa);
    return (softmax ? columns->soften : columns->standardize)[t->stored];
}

void kops_fusion_run(kops_fusion *f, kops_isa isa, bool stream, char *memory, int64_t begin,
                     int64_t end) {
    kops_fused_tile *t = &f->tile;
    const kops_normalization *task = t->task;
    kops_value constants[] = {kops_value_of(task->work, task->scale),
                              kops_value_of(task->work, task->shift)};
    t->weight = (kops_panel){(char *)&constants[0], 0, true};
    t->bias = (kops_panel){(char *)&constants[1], 0, true};
    t->isa = isa, t->spare = memory;
    term_ports terms;
    open_ports(f, memory + kops_spare_bytes(t), &terms);
    t->stream = stream && !f->ports[KOPS_FUSED_OUT].buffer;

    kops_fused_fn *kernel = kernel_for(t);
    const unsigned kept = ~f->plan.reduced;
    kops_cursor at = {0};
    kops_cursor_seek(&at, &f->tiling, kept, begin);
    for (int64_t tile = begin; tile < end; tile++) {
        if (tile > begin) kops_cursor_next(&at, &f->tiling, kept);
        t->in = kops_port_read(&f->ports[KOPS_FUSED_IN], &at);
        if (task->addend) t->in = make_terms(f, &terms, &at, t->in);
        if (task->weight) t->weight = kops_port_read(&f->ports[KOPS_FUSED_WEIGHT], &at);
        if (task->bias) t->bias = kops_port_read(&f->ports[KOPS_FUSED_BIAS], &at);
        t->out = kops_port_target(&f->ports[KOPS_FUSED_OUT], &at);
        t->count = t->by_rows ? at.rows : at.cols;
        kernel(t);
        kops_port_commit(&f->ports[KOPS_FUSED_OUT], &at, t->out);
    }
}
