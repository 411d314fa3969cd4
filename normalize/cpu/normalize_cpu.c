/* The host driver for the normalize family. Samples that suit no fused kernel get their statistics
 * first. Threads then share the whole batch by elements, and fuse or map whatever they meet. */
#include "normalize/cpu/batch.h"
#include "normalize/cpu/fusion.h"
#include "normalize/cpu/mapper.h"
#include "normalize/record.h"
#include "tile/map.h"

typedef struct batch_job {
    kops_host_batch batch;
    bool stream;
    char *memory;
    int64_t worker_bytes;
} batch_job;

/* Where an element falls among a sample's tiles. Neighbouring ranges agree on it. */
static int64_t tile_at(const kops_host_batch *b, int64_t sample, int64_t element, int64_t tiles) {
    const int64_t within = element - b->places[sample].first_element;
    const int64_t elements = kops_sample_elements(b, sample);
    if (within <= 0 || within >= elements) return within <= 0 ? 0 : tiles;
    return (int64_t)((double)within / (double)elements * (double)tiles + 0.5);
}

static void take_elements(void *context, int worker, int64_t begin, int64_t end) {
    const batch_job *job = context;
    const kops_host_batch *b = &job->batch;
    char *memory = job->memory + worker * job->worker_bytes;
    for (int64_t i = kops_sample_at(b, begin); b->places[i].first_element < end; i++) {
        if (!kops_sample_elements(b, i)) continue;
        const int64_t record = b->places[i].first_record;
        if (record == KOPS_NO_RECORDS && kops_computes_statistics(b->task)) {
            kops_fusion f;
            kops_fusion_cut(&f, b->call, b->task, i);
            kops_fusion_run(&f, b->call->ctx->isa, job->stream, memory,
                            tile_at(b, i, begin, f.tiles), tile_at(b, i, end, f.tiles));
        } else {
            kops_mapper m;
            kops_mapper_cut(&m, b->call, b->task, i);
            kops_mapper_run(&m, b->table ? b->table + record : NULL, job->stream, memory,
                            tile_at(b, i, begin, m.tiles), tile_at(b, i, end, m.tiles));
        }
    }
    if (job->stream) kops_stream_fence();
}

/* Decides each sample's way, and so its place in the table and the memory that a worker needs. */
static kops_status place_samples(batch_job *job, bool may_fuse) {
    kops_host_batch *b = &job->batch;
    const kops_normalization *task = b->task;
    KOPS_TRY(kops_scratch(b->call, (task->in.count + 1) * (int64_t)sizeof *b->places, &b->places));
    int64_t elements = 0, tiles = 0;
    for (int64_t i = 0; i < task->in.count; i++) {
        const int64_t own = kops_extent_of(&task->in.samples[i], ~0u);
        b->places[i] = (kops_batch_place){elements, KOPS_NO_RECORDS};
        elements += own;
        if (!own && !kops_saves_statistics(task)) continue;
        kops_fusion f;
        const bool fused = may_fuse && kops_fusion_cut(&f, b->call, task, i);
        job->worker_bytes = kops_max(job->worker_bytes, fused ? f.bytes : kops_mapper_bytes());
        tiles += fused ? f.tiles : own;
        if (fused || !kops_computes_statistics(task)) continue;
        b->places[i].first_record = task->pool ? 0 : b->records;
        b->records = b->places[i].first_record + kops_record_count(task, i);
    }
    b->places[task->in.count].first_element = elements;
    b->workers = (int)kops_clamp(tiles, 1, b->workers);
    return KOPS_OK;
}

/* A table's statistics are those of `source`, which is the task or has the same terms elsewhere. If
 * there is a `copy`, it gets those terms once nothing can fail, before the task reads or writes. */
static kops_status run(kops_call *call, const kops_normalization *task, bool may_fuse,
                       const kops_tensor *copy, const kops_normalization *source) {
    /* Planning a sample, or one exponential, takes about as long as moving this many bytes. */
    enum { SAMPLE_COST = 8 << 10, EXP_COST = 16 };
    const int64_t size = kops_size(task->in.samples->dtype) + kops_size(task->out.samples->dtype) +
                         (task->sum ? 2 * kops_size(task->sum->dtype) : 0);
    const int64_t cost =
        kops_mul_capped(task->elements, 2 * size + kops_is_softmax(task->kind) * EXP_COST);
    batch_job job = {.batch = {.call = call, .task = task},
                     .stream = !task->in_place &&
                               kops_should_stream(call, kops_mul_capped(task->elements, size))};
    kops_host_batch *b = &job.batch;
    b->workers = kops_workers(call, task->elements, kops_max(cost, task->in.count * SAMPLE_COST));

    KOPS_TRY(place_samples(&job, may_fuse));
    KOPS_TRY(kops_scratch(call, b->workers * job.worker_bytes, &job.memory));
    if (b->records) KOPS_TRY(kops_fill_table(*b, source, &b->table));
    if (copy) KOPS_TRY(kops_copy_within(call, copy, source->in.samples));
    kops_parallel_for(call, b->workers, task->elements, take_elements, &job);
    if (b->records) kops_save_table(b);
    return KOPS_OK;
}

static kops_status run_on_stored_terms(kops_call *call, const kops_normalization *task) {
    const kops_map map = {.kernel = kops_term_kernel(call->ctx->isa, task, task->work),
                          .parameter.f64 = task->gain,
                          .out = task->work,
                          .in = {task->work, task->work}};
    kops_tensor terms;
    kops_normalization plain;
    KOPS_TRY(kops_set_terms_apart(call, task, &terms, &plain));
    KOPS_TRY(kops_map_host(call, &map, &terms,
                           (const kops_tensor *[]){task->in.samples, task->addend}, 2));
    return run(call, &plain, false, task->sum, &plain);
}

/* Whether x and out move least along different axes, and no tile here would have them both, or only
 * a narrow one of deep columns. */
static bool layouts_clash(const kops_call *call, const kops_normalization *task) {
    enum { DEEP = 128 }; /* past which a copy is faster than turning each strip */
    const kops_tensor *in = task->in.samples, *out = task->out.samples;
    if (task->in.count != 1 || task->addend || in->dtype != out->dtype ||
        task->elements <= KOPS_TILE_BYTES)
        return false;
    kops_fusion f;
    kops_plan_fused(&f.plan, task, 0);
    const int own = kops_finest_axis(&f.plan, &f.plan.operands[KOPS_FUSED_OUT], 0);
    if (own <= 0) return false;
    if (!kops_plan_reduces(&f.plan, 0) && !kops_plan_reduces(&f.plan, own)) return true;
    if (kops_may_fuse(call, task) && kops_fusion_cut(&f, call, task, 0))
        return !f.tile.by_rows && f.tile.depth > DEEP && kops_plan_reduces(&f.plan, own);
    kops_mapper m;
    kops_mapper_cut(&m, call, task, 0);
    const int mapped = kops_finest_axis(&m.plan, &m.plan.operands[KOPS_SAMPLE_OUT], 0);
    return kops_tile_step(&m.sweep.tiling, mapped) * kops_size(out->dtype) < KOPS_CACHE_LINE;
}

static kops_status run_in_output(kops_call *call, const kops_normalization *task, bool may_fuse) {
    kops_normalization in_place = *task;
    in_place.in = task->out, in_place.in_place = true;
    return run(call, &in_place, may_fuse, task->out.samples, task);
}

kops_status kops_normalize_cpu(kops_call *call, const kops_normalization *task) {
    const bool may_fuse = kops_may_fuse(call, task);
    kops_fusion f;
    if (task->addend && !(may_fuse && kops_fusion_cut(&f, call, task, 0)))
        return run_on_stored_terms(call, task);
    if (layouts_clash(call, task)) return run_in_output(call, task, may_fuse);
    return run(call, task, may_fuse, NULL, task);
}
