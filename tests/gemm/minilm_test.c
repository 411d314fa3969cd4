/* The MiniLM example, on a model of random weights that has the real one's shapes. */
#include "tests/support/support.h"

#include <unistd.h>

enum { WIDTH = 384, INNER = 1536, HEAD = 32, LAYERS = 6, WORDS = 50, TOKENS = 5 };
static const int ids[TOKENS] = {7, 49, 0, 7, 23};
static const char line[] = "7 49 0 7 23 | some text\n";

/* ---- The file -------------------------------------------------------------------------------- */

typedef struct model {
    GString *header;
    GArray *values;
    GHashTable *starts; /* of the tensors, by name */
} model;

static void add_tensor(model *m, const char *name, int rows, int cols, double least, double most) {
    const unsigned start = m->values->len;
    for (int i = 0; i < MAX(rows, 1) * cols; i++)
        g_array_append_vals(m->values, &(float){(float)random_real(least, most)}, 1);
    g_string_append_printf(
        m->header, ",\"%s\":{\"dtype\":\"F32\",\"shape\":[%s%d],\"data_offsets\":[%u,%u]}", name,
        rows ? text("%d,", rows) : "", cols, 4 * start, 4 * m->values->len);
    g_hash_table_insert(m->starts, (char *)name, GUINT_TO_POINTER(start));
}

/* A norm if k is 0. */
static void add_module(model *m, const char *name, int n, int k) {
    add_tensor(m, text("%s.weight", name), k ? n : 0, k ? k : n, k ? -0.1 : 0.5, k ? 0.1 : 1.5);
    add_tensor(m, text("%s.bias", name), 0, n, -0.2, 0.2);
}

static const char *in_layer(int layer, const char *name) {
    return text("encoder.layer.%d.%s", layer, name);
}

static const char *const projections[] = {"attention.self.query", "attention.self.key",
                                          "attention.self.value"};

static model new_model(int layers) {
    model m = {g_string_new("{\"__metadata__\":{}"), g_array_new(false, false, sizeof(float)),
               g_hash_table_new(g_str_hash, g_str_equal)};
    add_tensor(&m, "embeddings.word_embeddings.weight", WORDS, WIDTH, -1, 1);
    add_tensor(&m, "embeddings.position_embeddings.weight", 512, WIDTH, -1, 1);
    add_tensor(&m, "embeddings.token_type_embeddings.weight", 2, WIDTH, -1, 1);
    add_module(&m, "embeddings.LayerNorm", WIDTH, 0);
    for (int i = 0; i < layers; i++) {
        for (int j = 0; j < COUNT(projections); j++)
            add_module(&m, in_layer(i, projections[j]), WIDTH, WIDTH);
        add_module(&m, in_layer(i, "attention.output.dense"), WIDTH, WIDTH);
        add_module(&m, in_layer(i, "attention.output.LayerNorm"), WIDTH, 0);
        add_module(&m, in_layer(i, "intermediate.dense"), INNER, WIDTH);
        add_module(&m, in_layer(i, "output.dense"), WIDTH, INNER);
        add_module(&m, in_layer(i, "output.LayerNorm"), WIDTH, 0);
    }
    g_string_append_c(m.header, '}');
    return m;
}

static void free_model(model m) {
    g_string_free(m.header, true), g_array_free(m.values, true), g_hash_table_destroy(m.starts);
}

static const char *save(model m, const char *header) {
    const char *path = text("%s/model.safetensors", temporary_folder());
    const uint64_t length = GUINT64_TO_LE(strlen(header));
    FILE *file = fopen(path, "wb");
    if (!file || !fwrite(&length, sizeof length, 1, file) || fputs(header, file) < 0 ||
        !fwrite(m.values->data, sizeof(float), m.values->len, file) || fclose(file))
        g_error("cannot write %s", path);
    return path;
}

static outcome run(const char *path, const char *options, const char *input) {
    const char *command = text("printf %%s \"$1\" | %s %s %s \"$2\"", emulator(), MINILM, options);
    return run_program((const char *[]){"sh", "-c", command, "sh", input, path, NULL}, NULL);
}

/* ---- BERT in plain loops --------------------------------------------------------------------- */

static const float *tensor(model m, const char *module, const char *part) {
    const size_t start =
        GPOINTER_TO_UINT(g_hash_table_lookup(m.starts, text("%s.%s", module, part)));
    return &g_array_index(m.values, float, start);
}

static double *linear(model m, const char *name, const double *x, int n, int k) {
    const float *weight = tensor(m, name, "weight"), *bias = tensor(m, name, "bias");
    double *y = temporary((int64_t)TOKENS * n, sizeof *y);
    for (int i = 0; i < TOKENS * n; i++) {
        y[i] = bias[i % n];
        for (int at = 0; at < k; at++) y[i] += x[i / n * k + at] * weight[i % n * k + at];
    }
    return y;
}

static void add_and_norm(model m, const char *name, double *x, const double *update) {
    const float *weight = tensor(m, name, "weight"), *bias = tensor(m, name, "bias");
    for (int token = 0; token < TOKENS; token++, x += WIDTH, update += WIDTH) {
        double mean = 0, variance = 0;
        for (int i = 0; i < WIDTH; i++) mean += (x[i] += update[i]) / WIDTH;
        for (int i = 0; i < WIDTH; i++) variance += (x[i] - mean) * (x[i] - mean) / WIDTH;
        for (int i = 0; i < WIDTH; i++) x[i] = (x[i] - mean) / sqrt(variance) * weight[i] + bias[i];
    }
}

static double *attend(double *const *qkv) {
    double *out = temporary((int64_t)TOKENS * WIDTH, sizeof *out);
    for (int at = 0; at < TOKENS * WIDTH; at += HEAD) {
        double total = 0;
        for (int other = at % WIDTH; other < TOKENS * WIDTH; other += WIDTH) {
            double score = 0;
            for (int i = 0; i < HEAD; i++) score += qkv[0][at + i] * qkv[1][other + i] / sqrt(HEAD);
            total += exp(score);
            for (int i = 0; i < HEAD; i++) out[at + i] += exp(score) * qkv[2][other + i];
        }
        for (int i = 0; i < HEAD; i++) out[at + i] /= total;
    }
    return out;
}

static const double *true_embedding(model m) {
    const float *words = tensor(m, "embeddings.word_embeddings", "weight");
    const float *places = tensor(m, "embeddings.position_embeddings", "weight");
    const float *types = tensor(m, "embeddings.token_type_embeddings", "weight");
    double x[TOKENS * WIDTH], rest[TOKENS * WIDTH], length = 0;
    for (int i = 0; i < TOKENS * WIDTH; i++)
        x[i] = words[ids[i / WIDTH] * WIDTH + i % WIDTH], rest[i] = places[i] + types[i % WIDTH];
    add_and_norm(m, "embeddings.LayerNorm", x, rest);
    for (int l = 0; l < LAYERS; l++) {
        double *qkv[3];
        for (int j = 0; j < 3; j++)
            qkv[j] = linear(m, in_layer(l, projections[j]), x, WIDTH, WIDTH);
        add_and_norm(m, in_layer(l, "attention.output.LayerNorm"), x,
                     linear(m, in_layer(l, "attention.output.dense"), attend(qkv), WIDTH, WIDTH));
        double *inner = linear(m, in_layer(l, "intermediate.dense"), x, INNER, WIDTH);
        for (int i = 0; i < TOKENS * INNER; i++) inner[i] *= (1 + erf(inner[i] / sqrt(2))) / 2;
        add_and_norm(m, in_layer(l, "output.LayerNorm"), x,
                     linear(m, in_layer(l, "output.dense"), inner, WIDTH, INNER));
    }
    double *embedding = temporary(WIDTH, sizeof *embedding);
    for (int i = 0; i < TOKENS * WIDTH; i++) embedding[i % WIDTH] += x[i];
    for (int i = 0; i < WIDTH; i++) length = hypot(length, embedding[i]);
    for (int i = 0; i < WIDTH; i++) embedding[i] /= length;
    return embedding;
}

/* ---- Tests ----------------------------------------------------------------------------------- */

static double largest_error(const char *path, const char *weights, const double *truth) {
    const outcome result = run(path, text("--vectors --weights %s", weights), line);
    g_assert_cmpstr(result.err, ==, "");
    char *next = (char *)result.out;
    double error = 0;
    for (int i = 0; i < WIDTH; i++) {
        const double distance = fabs(g_ascii_strtod(next, &next) - truth[i]);
        error = isnan(distance) ? INFINITY : fmax(error, distance);
    }
    return error;
}

/* An element is near 0.05, so each bound is a few roundings of the weights' type. */
TEST("/gemm/minilm/embeds-as-plain-loops-do-with-each-kind-of-weights") {
    const model m = new_model(LAYERS);
    const char *path = save(m, m.header->str);
    const double *truth = true_embedding(m);
    g_assert_cmpfloat(largest_error(path, "f32", truth), <, 2e-6);
    const char *const narrow[] = {"BF16", "i8"};
    for (int i = 0; i < COUNT(narrow); i++) {
        const double error = largest_error(path, narrow[i], truth);
        g_assert_true(error > 1e-5 && error < 5e-3);
    }
    free_model(m);
}

static void check_refused(outcome result, const char *words) {
    if (result.status != 1 || *result.out || !strstr(result.err, words))
        fail("expected \"%s\", but got status %d and: %s", words, result.status, result.err);
}

TEST("/gemm/minilm/reads-lines-as-people-type-them-and-refuses-others") {
    const model m = new_model(LAYERS);
    const char *path = save(m, m.header->str);
    g_assert_cmpstr(run(path, "", "\xef\xbb\xbf 1\t2 |  one | two \r\n\r\n1 2").out, ==,
                    " 1.000   1.000  one | two\n 1.000   1.000  \n");
    check_refused(run(path, "", "1\n2 50 | text"), "line 2: \"50\" is not a token id from 0 to 49");
    check_refused(run(path, "", "plain text"), "\"plain\" is not a token id");
    check_refused(run(path, "", "\n"), "no lines");
    g_autoptr(GString) many = g_string_new("");
    for (int i = 0; i < 513; i++) g_string_append(many, "1 ");
    check_refused(run(path, "", many->str), "more than 512 tokens");
    check_refused(run(path, ">/dev/full", line), "cannot write");
    g_array_index(m.values, float, m.values->len - 1) = NAN;
    check_refused(run(save(m, m.header->str), "", line), "weights are damaged");
    free_model(m);
}

TEST("/gemm/minilm/names-what-is-wrong-with-a-file") {
    static const struct change {
        const char *from, *to, *words;
    } changes[] = {{"{", "{", "no tensor encoder.layer.0.attention.self.query.weight"},
                   {"{", "<html>", "not a safetensors file"},
                   {"[50,384]", "[25,768]", "has extent 768, not 384"},
                   {"[50,384]", "[19200]", "has 1 axes, not 2"},
                   {"[50,384]", "[51,384]", "offsets"},
                   {"[50,384]", "[-50,384]", "extent of -50"},
                   {"[50,384]", "[4611686018427387954,384]", "extent of"},
                   {"[0,76800]", "[-4,76796]", "offsets"},
                   {"F32", "I32", "is not F16, BF16, F32 or F64"}};
    const model m = new_model(0);
    EACH(struct change, c, changes) {
        const char *at = strstr(m.header->str, c->from);
        const char *header =
            text("%.*s%s%s", (int)(at - m.header->str), m.header->str, c->to, at + strlen(c->from));
        check_refused(run(save(m, header), "", line), c->words);
    }
    const char *path = save(m, m.header->str);
    static const off_t lengths[] = {500000, 100, 5};
    EACH(off_t, length, lengths) {
        g_assert_cmpint(truncate(path, *length), ==, 0);
        check_refused(run(path, "", line), *length > 8 ? "is truncated" : "not a safetensors file");
    }
    check_refused(run(temporary_folder(), "", line), "not a regular file");
    check_refused(run(text("%s.absent", path), "", line), "cannot open");
    free_model(m);
}
