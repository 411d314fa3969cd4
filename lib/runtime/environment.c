/* Turns the machine and the KOPS_* variables into a context's first settings. */
#include "runtime/context.h"
#include "runtime/text.h"

#include <limits.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

const char *const kops_isa_names[] = {"portable", "avx2", "avx512", "neon"};
const char *const kops_math_names[] = {"default", "reproducible", "fast", "bf16"};

enum { WHY_SIZE = sizeof((kops_context *)0)->fault_text, LONGEST_QUOTE = 60 };

static kops_status reject(char *why, const char *what, kops_word value, const char *reason) {
    snprintf(why, WHY_SIZE, "%s is \"%.*s\", which is not %s", what,
             (int)kops_min(value.length, LONGEST_QUOTE), value.text, reason);
    return KOPS_ERR_ARGUMENT;
}

static kops_status reject_choice(char *why, const char *what, kops_word value,
                                 const char *const *names, int count) {
    char reason[96] = "one of";
    for (int i = 0; i < count; i++) {
        const size_t used = strlen(reason);
        snprintf(reason + used, sizeof reason - used, "%s %s", i ? "," : "", names[i]);
    }
    return reject(why, what, value, reason);
}

kops_status kops_choose_isa(kops_context *ctx, const char *what, const char *name, char *why) {
    const kops_word word = kops_trim(name);
    const int isa = kops_find_word(word, kops_isa_names, KOPS_ISA_COUNT);
    if (isa < 0) return reject_choice(why, what, word, kops_isa_names, KOPS_ISA_COUNT);
    if (!(ctx->machine->isas >> isa & 1)) {
        reject(why, what, word, "a code path that this processor can run");
        return KOPS_ERR_UNSUPPORTED;
    }
    ctx->isa = (kops_isa)isa;
    return KOPS_OK;
}

/* The index of a variable's value among names; 0 if it is unset. */
static int read_choice(kops_context *ctx, const char *variable, const char *const *names,
                       int count) {
    const kops_word word = kops_trim(getenv(variable));
    const int index = word.length ? kops_find_word(word, names, count) : 0;
    if (index >= 0) return index;
    ctx->fault = reject_choice(ctx->fault_text, variable, word, names, count);
    return 0;
}

static bool read_switch(kops_context *ctx, const char *variable) {
    static const char *const off_on[] = {"0", "1", "off", "on", "no", "yes", "false", "true"};
    return read_choice(ctx, variable, off_on, KOPS_COUNT(off_on)) % 2;
}

/* Left alone, OpenMP counts the hardware threads that the process was bound to as it loaded. That
 * lies between those that it is bound to now and all that there are. */
static bool openmp_threads_were_chosen(void) {
    const int threads = omp_get_max_threads(), bound = omp_get_num_procs();
    return kops_trim(getenv("OMP_NUM_THREADS")).length || threads < bound ||
           (threads > bound && threads > sysconf(_SC_NPROCESSORS_ONLN));
}

static int usual_threads(const kops_machine *machine) {
    /* Inside a region OpenMP tells its setting for nested ones, which calls never open. */
    const long outermost = strtol(kops_trim(getenv("OMP_NUM_THREADS")).text, NULL, 10);
    if (omp_get_level() > 0 && outermost > 0 && outermost <= INT_MAX) return (int)outermost;
    if (openmp_threads_were_chosen()) return omp_get_max_threads();
    return machine->quota ? (int)kops_min(machine->quota, machine->cores) : machine->cores;
}

static int read_threads(kops_context *ctx) {
    const kops_word word = kops_trim(getenv("KOPS_NUM_THREADS"));
    char *end;
    const long long threads = strtoll(word.text, &end, 10);
    if (end != word.text + word.length || threads < 0 || threads > INT_MAX)
        ctx->fault = reject(ctx->fault_text, "KOPS_NUM_THREADS", word, "a number of threads");
    else if (threads)
        return (int)threads;
    return usual_threads(ctx->machine);
}

static void read_isa(kops_context *ctx) {
    for (int isa = 0; isa < KOPS_ISA_COUNT; isa++)
        if (ctx->machine->isas >> isa & 1) ctx->isa = (kops_isa)isa;
    const char *name = getenv("KOPS_ISA");
    if (!kops_trim(name).length) return;
    const kops_status status = kops_choose_isa(ctx, "KOPS_ISA", name, ctx->fault_text);
    if (status != KOPS_OK) ctx->fault = status;
}

static void read_engine(kops_context *ctx) {
    static const char *const engines[] = {"auto", "kops", "onednn", "cublas"};
    ctx->engine = (kops_engine)read_choice(ctx, "KOPS_GEMM_ENGINE", engines, KOPS_COUNT(engines));
    const bool built[] = {true, true, KOPS_HAVE_ONEDNN, KOPS_HAVE_CUDA};
    if (!built[ctx->engine]) {
        reject(ctx->fault_text, "KOPS_GEMM_ENGINE", kops_trim(engines[ctx->engine]),
               "in this build");
        ctx->fault = KOPS_ERR_UNSUPPORTED;
    }
}

void kops_context_init(kops_context *ctx) {
    *ctx = (kops_context){.machine = kops_machine_get()};
    ctx->features = ctx->machine->features;
    ctx->threads = ctx->first_threads = read_threads(ctx);
    read_isa(ctx);
    ctx->math = (kops_math)read_choice(ctx, "KOPS_MATH", kops_math_names, KOPS_MATH_BF16 + 1);
    read_engine(ctx);
    ctx->verbose = read_switch(ctx, "KOPS_VERBOSE");
}
