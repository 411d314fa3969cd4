/* Tiles of terms in, and rows of results out. */
#include "reduce/cpu/term_reader.h"

static kops_dtype read_type(const kops_reduce_task *task, int input, bool as_given) {
    return as_given ? kops_exact_type_of(task, input) : task->work;
}

int64_t kops_reader_bytes(const kops_reduce_task *task) {
    if (kops_has_formula(task)) return KOPS_TILE_BYTES + kops_evaluator_bytes(task->expr);
    return (int64_t)(1 + task->expr->inputs) * KOPS_TILE_BYTES;
}

void kops_reader_init(kops_term_reader *reader, const kops_reduce_task *task,
                      const kops_tiling *tiling, kops_isa isa, bool as_given, char *memory) {
    reader->task = task, reader->tiling = tiling, reader->spare = memory;
    if (kops_has_formula(task)) {
        kops_evaluator_init(&reader->evaluator, task->expr, tiling, isa, task->work,
                            memory + KOPS_TILE_BYTES);
        return;
    }
    for (int i = 0; i < task->expr->inputs; i++)
        reader->ports[i] = (kops_port){.tiling = tiling,
                                       .operand = &tiling->plan->operands[i],
                                       .isa = isa,
                                       .dtype = read_type(task, i, as_given),
                                       .buffer = memory += KOPS_TILE_BYTES,
                                       .stage = reader->spare};
}

int64_t kops_reader_room(const kops_reduce_task *task, const kops_tiling *tiling, bool as_given) {
    int64_t size = 0;
    if (kops_has_formula(task))
        size = kops_max(kops_size(task->work),
                        kops_evaluator_buffered_size(task->expr, tiling, task->work));
    else
        for (int i = 0; i < task->expr->inputs; i++)
            size = kops_max(size, kops_buffered_size(tiling, &tiling->plan->operands[i],
                                                     read_type(task, i, as_given)));
    return size ? KOPS_TILE_BYTES / size : 0;
}

kops_exact_tile kops_read_terms(kops_term_reader *reader, const kops_cursor *at) {
    static const kops_number one = {1, 1, 1};
    kops_exact_tile tile = {.rows = kops_run_count(reader->tiling, at),
                            .cols = kops_run_length(reader->tiling, at)};
    if (kops_has_formula(reader->task)) {
        tile.a = kops_evaluate_times(&reader->evaluator, at, &one).a;
        tile.a_type = reader->task->work;
        return tile;
    }
    tile.a = kops_port_read(&reader->ports[0], at), tile.a_type = reader->ports[0].dtype;
    if (reader->task->expr->inputs == 2)
        tile.b = kops_port_read(&reader->ports[1], at), tile.b_type = reader->ports[1].dtype;
    return tile;
}

void kops_store_results(kops_isa isa, kops_dtype dtype, kops_block out, kops_dtype work,
                        double *values, int64_t count, char *stage) {
    if (!kops_passes_through_f32(work, dtype)) {
        kops_transfer(isa, dtype, out, KOPS_F64, (kops_block){(char *)values, 0, sizeof *values}, 1,
                      count, stage);
        return;
    }
    kops_convert(isa, KOPS_F32, stage, KOPS_F64, values, count);
    kops_transfer(isa, dtype, out, KOPS_F32, (kops_block){stage, 0, sizeof(float)}, 1, count,
                  values);
}
