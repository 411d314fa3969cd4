/* Messages between ranks, and the notice of failure that each starts with. */
#include "reduce/global/exchange.h"

#include "tensor/place.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* All zero from a rank that has not failed, so that adding leaves a lone failure's notice whole.
 * Where pairs are merged, each word follows the rank, which picks the first failure's. */
typedef struct notice {
    int64_t failures, rank;
    int64_t with_status[KOPS_ERR_UNSUPPORTED];
    char text[192];
} notice;

/* A message starts with the notice, and a word for each fact. */
enum { NOTICE_WORDS = sizeof(notice) / sizeof(int64_t), HEAD_WORDS = NOTICE_WORDS + KOPS_FACTS };

/* A rank with no memory for its message must still send and receive one. These pages are touched
 * only then. Threads may share them, since any mix of one kind's notices still says "failed". */
static int64_t reserve[KOPS_MERGE_LEAST_PAIR + 1][(1 << 20) / sizeof(int64_t)];

static int head_length(const kops_exchange *e) {
    return e->how == KOPS_MERGE_ADD ? HEAD_WORDS : 2 * HEAD_WORDS;
}

kops_status kops_exchange_open(kops_exchange *e, kops_context *ctx, const kops_team *team,
                               const char *name, kops_merge how, int64_t count, int fixed,
                               int each) {
    if (!team || !team->merge)
        return KOPS_FAIL(name, KOPS_ERR_ARGUMENT, "%s is NULL", team ? "team.merge" : "team");
    if (team->caller) name = team->caller;
    if (team->rank < 0)
        return KOPS_FAIL(name, KOPS_ERR_ARGUMENT,
                         "this process has no rank in the team; under MPI, comm must be an "
                         "intracommunicator, between MPI_Init and MPI_Finalize");
    *e = (kops_exchange){.ctx = ctx, .team = team, .name = name, .how = how, .count = count};
    const int64_t most = (INT_MAX - head_length(e) - fixed) / each;
    if (count < 0 || count > most)
        return KOPS_FAIL(name, KOPS_ERR_ARGUMENT, "count is %" PRId64 ", outside 0 to %" PRId64,
                         count, most);
    e->length = head_length(e) + fixed + count * each;
    e->memory = calloc((size_t)e->length, sizeof *e->memory);
    if (e->memory) e->words = e->memory + head_length(e);
    kops_fp_enter(&e->fp);
    return KOPS_OK;
}

kops_status kops_exchange_close(kops_exchange *e, kops_status status) {
    kops_fp_leave(&e->fp);
    free(e->memory);
    return status;
}

static void write_head(const kops_exchange *e, kops_status own, int64_t *to) {
    notice n = {0};
    if (own) {
        n.failures = n.with_status[own - 1] = 1, n.rank = e->team->rank;
        snprintf(n.text, sizeof n.text, "%.*s", (int)sizeof n.text - 1, kops_last_error());
    }
    for (size_t i = 0; i < NOTICE_WORDS; i++) {
        if (e->how == KOPS_MERGE_LEAST_PAIR) *to++ = own ? n.rank : INT64_MAX;
        memcpy(to++, (char *)&n + i * sizeof *to, sizeof *to);
    }
    for (int i = 0; i < KOPS_FACTS; i++) {
        if (e->how == KOPS_MERGE_LEAST_PAIR) *to++ = !e->facts[i];
        *to++ = e->facts[i];
    }
}

/* A rank works out only what it asks for, so all must ask for the same. */
static kops_status read_facts(kops_exchange *e, const int64_t *from) {
    for (int i = 0; i < KOPS_FACTS; i++) {
        if (e->how == KOPS_MERGE_LEAST_PAIR) from++;
        e->facts[i] = *from++;
    }
    for (int i = 0; i < KOPS_GLOBAL_OUTPUTS; i++)
        if (e->facts[KOPS_ASKS_FOR + i] && e->facts[KOPS_LEAVES_OUT + i])
            return KOPS_FAIL(e->name, KOPS_ERR_ARGUMENT, "%s is NULL on some ranks, but not on all",
                             e->output_names[i]);
    return KOPS_OK;
}

static kops_status read_head(kops_exchange *e, const int64_t *from) {
    notice n;
    for (size_t i = 0; i < NOTICE_WORDS; i++) {
        if (e->how == KOPS_MERGE_LEAST_PAIR) from++;
        memcpy((char *)&n + i * sizeof *from, from++, sizeof *from);
    }
    if (!n.failures) return read_facts(e, from);
    int status = KOPS_ERR_ARGUMENT;
    while (status < KOPS_ERR_UNSUPPORTED && !n.with_status[status - 1]) status++;
    if (n.failures != 1)
        return KOPS_FAIL(e->name, (kops_status)status,
                         "%" PRId64 " other ranks failed, and their messages say why", n.failures);
    return KOPS_FAIL(e->name, (kops_status)status, "rank %" PRId64 " failed: %.*s", n.rank,
                     (int)sizeof n.text, n.text);
}

static kops_status share(kops_exchange *e, kops_status own, int64_t *message, int64_t length) {
    write_head(e, own, message);
    const int error = e->team->merge(e->team->link, e->how, message, (int)length);
    if (own) return own;
    if (error) return KOPS_FAIL(e->name, KOPS_ERR_DEVICE, "the collective gave error %d", error);
    return read_head(e, message);
}

kops_status kops_exchange_merge(kops_exchange *e, kops_status own) {
    if (e->length > KOPS_COUNT(*reserve)) {
        int64_t alone[2 * HEAD_WORDS];
        KOPS_TRY(share(e, own, alone, head_length(e)));
    }
    return share(e, own, e->memory ? e->memory : reserve[e->how], e->length);
}

/* Each operand is checked on its own device. The copy then passes for the host's, so that the door
 * looks only at shapes. */
static kops_status check_alone(const kops_exchange *e, kops_named operand, bool output,
                               kops_tensor *copy) {
    kops_call call;
    kops_footprint print;
    KOPS_TRY(kops_call_begin(&call, e->ctx, e->name));
    kops_status status = output ? kops_check_output(&call, operand.name, operand.tensor, &print)
                                : kops_check_input(&call, operand.name, operand.tensor, &print);
    if (!status) status = kops_place_first(&call, operand.name, operand.tensor);
    if (!status) *copy = kops_on(*operand.tensor, KOPS_HOST);
    return kops_call_end(&call, status);
}

static kops_status settle(const kops_exchange *e, kops_reduce_door *door, kops_named output,
                          const kops_named *inputs, int count, kops_axes axes) {
    kops_tensor copies[1 + 2];
    if (output.name) KOPS_TRY(check_alone(e, output, true, copies));
    for (int i = 0; i < count; i++) KOPS_TRY(check_alone(e, inputs[i], false, copies + 1 + i));

    kops_call call;
    KOPS_TRY(kops_call_begin(&call, e->ctx, e->name));
    kops_door_open(door, KOPS_REDUCE_SUM, false,
                   count > 1 ? &kops_expr_product : &kops_expr_identity);
    kops_status status =
        output.name ? kops_door_output(&call, door, 0, output.name, copies) : KOPS_OK;
    for (int i = 0; i < count && !status; i++)
        status = kops_door_input(&call, door, i, inputs[i].name, copies + 1 + i);
    return kops_call_end(&call, status ? status : kops_door_settle(&call, door, axes));
}

kops_status kops_exchange_admit(kops_exchange *e, kops_reduce_task *task, const kops_named *outputs,
                                int output_count, const kops_named *inputs, int input_count,
                                kops_axes axes) {
    if (!e->memory)
        return KOPS_FAIL(e->name, KOPS_ERR_MEMORY, "no memory for a message of %" PRId64 " bytes",
                         e->length * (int64_t)sizeof *e->memory);
    kops_reduce_door door;
    bool settled = false;
    for (int i = 0; i < output_count; i++) {
        e->output_names[i] = outputs[i].name;
        e->facts[(outputs[i].tensor ? KOPS_ASKS_FOR : KOPS_LEAVES_OUT) + i] = true;
        if (output_count > 1 && !outputs[i].tensor) continue;
        KOPS_TRY(settle(e, &door, outputs[i], inputs, input_count, axes));
        settled = true;
    }
    if (!settled) KOPS_TRY(settle(e, &door, (kops_named){0}, inputs, input_count, axes));
    *task = (kops_reduce_task){
        .ndim = door.task.ndim, .axes = door.task.axes, .depth = door.task.depth};
    memcpy(task->shape, door.task.shape, (size_t)task->ndim * sizeof *task->shape);
    if (door.task.outputs == e->count) return KOPS_OK;
    return KOPS_FAIL(e->name, KOPS_ERR_SHAPE,
                     "count is %" PRId64 ", but this reduction of %s has %" PRId64 " results",
                     e->count, kops_format_shape(task->ndim, task->shape).text, door.task.outputs);
}

kops_tensor kops_results_like(const kops_tensor *out, int64_t *words, kops_dtype dtype,
                              int period) {
    kops_tensor results = kops_row_major(words, dtype, out->ndim, out->shape);
    for (int axis = 0; axis < results.ndim; axis++) results.stride[axis] *= period;
    return results;
}
