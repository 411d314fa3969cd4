/* The public calls that tell what this build and this machine offer. */
#include "cuda/gpu.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

const char *kops_version(void) {
    return PACKAGE_VERSION;
}

const char *kops_isa_name(int index) {
    const unsigned isas = kops_machine_get()->isas;
    for (int isa = 0; isa < KOPS_ISA_COUNT && index >= 0; isa++)
        if (isas >> isa & 1 && index-- == 0) return kops_isa_names[isa];
    return NULL;
}

int kops_cuda_device_count(void) {
    const kops_gpu *gpus;
    const char *why;
    return kops_gpus(&gpus, &why);
}

typedef struct page {
    char *text;
    size_t size, length;
} page;

__attribute__((format(printf, 2, 3))) static void print(page *p, const char *format, ...) {
    const bool room = p->length < p->size;
    va_list arguments;
    va_start(arguments, format);
    p->length += (size_t)vsnprintf(room ? p->text + p->length : NULL,
                                   room ? p->size - p->length : 0, format, arguments);
    va_end(arguments);
}

static void describe_machine(page *p, const kops_machine *machine) {
    static const char *const features[] = {"avx_vnni", "avx512_vnni", "avx512_bf16",
                                           "dotprod",  "i8mm",        "bf16"};
    print(p, "processor: %s\n", machine->model[0] ? machine->model : "unknown");
    print(p, "usable cores: %d\nNUMA nodes: %d\n", machine->cores, machine->numa_nodes);
    if (machine->quota) print(p, "cgroup quota: %d\n", machine->quota);
    print(p,
          "caches: L1 %" PRId64 " KiB and L2 %" PRId64 " KiB a core, last level %" PRId64 " KiB\n",
          machine->l1 >> 10, machine->l2 >> 10, machine->llc >> 10);
    print(p, "code paths:");
    for (int i = 0; kops_isa_name(i); i++) print(p, " %s", kops_isa_name(i));
    print(p, "\nGEMM extensions:%s", machine->features ? "" : " none");
    for (int i = 0; i < KOPS_COUNT(features); i++)
        if (machine->features >> i & 1) print(p, " %s", features[i]);
    print(p, "\n");
}

static void describe_gpus(page *p) {
    const kops_gpu *gpus;
    const char *why;
    const int count = kops_gpus(&gpus, &why);
    if (!count) print(p, "GPUs: none (%s)\n", why);
    for (const kops_gpu *gpu = gpus; count && gpu < gpus + count; gpu++)
        print(p,
              "GPU %d: %s, sm_%d%d, %d SMs, %" PRId64 " MiB, L2 %" PRId64
              " KiB, blocks of %d threads and %" PRId64 " KiB, near cores %s\n",
              gpu->ordinal, gpu->name, gpu->major, gpu->minor, gpu->sms, gpu->memory >> 20,
              gpu->l2 >> 10, gpu->threads_per_block, gpu->shared_per_block >> 10, gpu->near_cores);
}

size_t kops_describe(char *text, size_t size) {
    const kops_context *ctx = kops_default_context();
    page p = {.size = text ? size : 0};
    p.text = text;
    print(&p, "version: %s\noneDNN: %s\n", kops_version(), KOPS_HAVE_ONEDNN ? "yes" : "no");
    describe_machine(&p, ctx->machine);
    describe_gpus(&p);
    print(&p, "chosen code path: %s\nthreads: %d\nmath: %s\n", kops_get_isa(ctx), ctx->threads,
          kops_math_names[ctx->math]);
    return p.length;
}
