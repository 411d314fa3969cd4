/* Embeds lines of text with all-MiniLM-L6-v2, and prints how alike they are. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for getline and getopt_long */
#endif

#include "checks.h"
#include "model.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { MOST_LINES = 1000 };

static const char usage[] =
    "Usage: minilm [--weights f32|bf16|i8] [--vectors | --time] MODEL.safetensors\n"
    "Each line of input has token ids, then | and the text, as tokens.py writes them.\n"
    "  --vectors  print the embeddings instead of their similarities\n"
    "  --time     print each line's tokens, and its best time in milliseconds\n";

static kops_dtype dtype_named(const char *name) {
    if (strcasecmp(name, "f32") == 0) return KOPS_F32;
    if (strcasecmp(name, "bf16") == 0) return KOPS_BF16;
    if (strcasecmp(name, "i8") == 0 || strcasecmp(name, "int8") == 0) return KOPS_I8;
    DIE("the weights can be f32, bf16 or i8, but not \"%s\"", name);
}

/* Cuts the text off a line, and gives it without its outer spaces. */
static const char *take_text(char *line) {
    char *text = strchr(line, '|');
    if (!text) return "";
    *text++ = '\0';
    for (char *end = strchr(text, '\0'); end > text && isspace((unsigned char)end[-1]);) *--end = 0;
    return text + strspn(text, " \t");
}

static int64_t parse_ids(int64_t *ids, char *line, int number, int64_t vocabulary) {
    static const char spaces[] = " \t\r\n";
    int64_t count = 0;
    for (char *word = strtok(line, spaces), *end; word; word = strtok(NULL, spaces)) {
        if (count == MOST_TOKENS) DIE("line %d has more than %d tokens", number, MOST_TOKENS);
        const int64_t id = ids[count++] = strtoll(word, &end, 10);
        if (*end || id < 0 || id >= vocabulary)
            DIE("line %d: \"%.40s\" is not a token id from 0 to %" PRId64, number, word,
                vocabulary - 1);
    }
    return count;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void print_time(const model *m, const kops_tensor *embedding, const kops_tensor *ids) {
    double best = INFINITY, start = now();
    const double stop = start + 1;
    while (start < stop) {
        model_embed(m, embedding, ids);
        const double end = now();
        best = fmin(best, end - start);
        start = end;
    }
    printf("%" PRId64 " %.3f\n", ids->shape[0], best * 1e3);
}

/* The file has no checksum, but weights that are NaN or all zero show here. */
static void check_length(const kops_tensor *embedding, int number) {
    float length = 0;
    const kops_tensor out = kops_scalar(&length, KOPS_F32);
    must(kops_reduce(NULL, KOPS_NORM2, &out, embedding, KOPS_ALL_AXES));
    if (!(length > 0)) DIE("line %d has no embedding: the model's weights are damaged", number);
}

static void print_row(const char *format, const float *values, int count, const char *text) {
    for (int i = 0; i < count; i++) printf(format, (double)values[i]);
    puts(text);
}

static void print_similarities(const kops_tensor *embeddings, char *const *texts, int count) {
    const kops_tensor rows = kops_slice(*embeddings, 0, 0, count, 1);
    const kops_tensor columns = kops_transpose(rows, 0, 1);
    kops_tensor cosines = allocate(KOPS_F32, SHAPE(count, count));
    must(kops_matmul(NULL, &cosines, &rows, &columns));
    for (int i = 0; i < count; i++)
        print_row("%6.3f  ", kops_select(cosines, 0, i).data, count, texts[i]);
    kops_free(&cosines);
}

static void run(const model *m, bool vectors, bool times) {
    kops_tensor embeddings = allocate(KOPS_F32, SHAPE(MOST_LINES, WIDTH));
    char *texts[MOST_LINES], *line = NULL;
    int count = 0;
    size_t room = 0;
    for (int number = 1; getline(&line, &room, stdin) >= 0; number++) {
        const char *text = take_text(line);
        char *start = line + (number == 1 && strncmp(line, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
        int64_t list[MOST_TOKENS];
        const kops_tensor ids =
            kops_vector(list, KOPS_I64, parse_ids(list, start, number, model_vocabulary(m)));
        if (!ids.shape[0] && *text) DIE("line %d has no token ids", number);
        if (!ids.shape[0]) continue;
        if (count == MOST_LINES) DIE("there are more than %d lines", MOST_LINES);

        const kops_tensor embedding = kops_select(embeddings, 0, count);
        (times ? print_time : model_embed)(m, &embedding, &ids);
        check_length(&embedding, number);
        if (vectors) print_row("%.9g ", embedding.data, WIDTH, "");
        if (!(texts[count++] = strdup(text))) DIE("no memory");
    }
    if (!count) DIE("the input has no lines of token ids");
    if (!vectors && !times) print_similarities(&embeddings, texts, count);
    while (count) free(texts[--count]);
    free(line);
    kops_free(&embeddings);
}

int main(int argc, char **argv) {
    static const struct option options[] = {{"weights", required_argument, NULL, 'w'},
                                            {"vectors", no_argument, NULL, 'v'},
                                            {"time", no_argument, NULL, 't'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    kops_dtype weights = KOPS_F32;
    bool vectors = false, times = false;
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == 'h') return fputs(usage, stdout) == EOF;
        if (option == '?') return fputs(usage, stderr), 2;
        if (option == 'w') weights = dtype_named(optarg);
        vectors |= option == 'v', times |= option == 't';
    }
    if (optind != argc - 1 || (vectors && times)) return fputs(usage, stderr), 2;
    model *m = model_load(argv[optind], weights);
    run(m, vectors, times);
    model_free(m);
    if (fflush(stdout) || ferror(stdout)) DIE("cannot write the results");
    return 0;
}
