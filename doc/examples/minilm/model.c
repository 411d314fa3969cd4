/* The model, with kops for all of its maths. */
#include "model.h"

#include "checks.h"
#include "safetensors.h"

#include <math.h>

enum { LAYERS = 6, HEADS = 12, HEAD = WIDTH / HEADS, INNER = 4 * WIDTH, NAME_SIZE = 96 };
static const double epsilon = 1e-12;

typedef struct linear {
    kops_packed *weight;
    kops_tensor bias, scale; /* only i8 weights have a scale */
} linear;

typedef struct norm {
    kops_tensor weight, bias;
} norm;

typedef struct layer {
    linear project, merge, expand, shrink;
    norm after_attention, after_feed;
} layer;

struct model {
    kops_tensor words, places; /* the places include the embedding of token type 0 */
    norm first;
    layer layers[LAYERS];
    kops_tensor x, update, projected, attended, inner, scores; /* room for the longest line */
};

/* ---- Loading --------------------------------------------------------------------------------- */

typedef struct source {
    safetensors file;
    kops_dtype weights;
    char prefix[NAME_SIZE / 4];
} source;

static kops_tensor find(const source *s, const char *module, const char *part, int ndim,
                        const int64_t *shape) {
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%s.%s.%s", s->prefix, module, part);
    return safetensors_get(&s->file, name, ndim, shape);
}

static kops_tensor copy_of(kops_tensor x) {
    const kops_tensor copy = allocate(KOPS_F32, x.ndim, x.shape);
    must(kops_copy(NULL, &copy, &x));
    return copy;
}

static norm load_norm(const source *s, const char *module) {
    return (norm){copy_of(find(s, module, "weight", SHAPE(WIDTH))),
                  copy_of(find(s, module, "bias", SHAPE(WIDTH)))};
}

/* Replaces k x n weights by i8, and gives each column's scale. The store rounds. */
static kops_tensor quantize(kops_tensor *weights) {
    const kops_tensor scale = allocate(KOPS_F32, SHAPE(weights->shape[1]));
    const kops_tensor whole = allocate(KOPS_I8, 2, weights->shape);
    must(kops_reduce(NULL, KOPS_NORM_INF, &scale, weights, KOPS_AXIS(0)));
    must(kops_mul(NULL, &scale, &scale, KOPS_REAL(1.0 / INT8_MAX)));
    must(kops_binary(NULL, KOPS_OP_DIV, &whole, weights, &scale));
    kops_free(weights);
    *weights = whole;
    return scale;
}

/* Modules that read the same input go side by side, and become one product. */
static linear load_linear(const source *s, int64_t k, int64_t n, int count,
                          const char *const *modules) {
    linear l = {.bias = allocate(KOPS_F32, SHAPE(count * n))};
    kops_tensor weights = allocate(KOPS_F32, SHAPE(k, count * n));
    for (int i = 0; i < count; i++) {
        const kops_tensor weight = kops_transpose(find(s, modules[i], "weight", SHAPE(n, k)), 0, 1);
        const kops_tensor bias = find(s, modules[i], "bias", SHAPE(n));
        const kops_tensor its_weights = kops_slice(weights, 1, i * n, n, 1);
        const kops_tensor its_bias = kops_slice(l.bias, 0, i * n, n, 1);
        must(kops_copy(NULL, &its_weights, &weight));
        must(kops_copy(NULL, &its_bias, &bias));
    }
    if (s->weights == KOPS_I8) l.scale = quantize(&weights);
    must(kops_pack(NULL, &l.weight, &weights, s->weights));
    kops_free(&weights);
    return l;
}

static layer load_layer(const source *s) {
    static const char *const projections[] = {"attention.self.query", "attention.self.key",
                                              "attention.self.value"};
    layer l;
    l.project = load_linear(s, WIDTH, WIDTH, 3, projections);
    l.merge = load_linear(s, WIDTH, WIDTH, 1, (const char *[]){"attention.output.dense"});
    l.after_attention = load_norm(s, "attention.output.LayerNorm");
    l.expand = load_linear(s, WIDTH, INNER, 1, (const char *[]){"intermediate.dense"});
    l.shrink = load_linear(s, INNER, WIDTH, 1, (const char *[]){"output.dense"});
    l.after_feed = load_norm(s, "output.LayerNorm");
    return l;
}

model *model_load(const char *path, kops_dtype weights) {
    source s = {safetensors_read(path), weights, "embeddings"};
    model *m = malloc(sizeof *m);
    if (!m) DIE("no memory");
    if (safetensors_has(&s.file, "encoder.layer.6.output.dense.weight"))
        DIE("%s is not this model: it has more than %d layers", path, LAYERS);
    m->words = copy_of(find(&s, "word_embeddings", "weight", SHAPE(0, WIDTH)));
    m->places = copy_of(find(&s, "position_embeddings", "weight", SHAPE(MOST_TOKENS, WIDTH)));
    const kops_tensor type =
        kops_select(find(&s, "token_type_embeddings", "weight", SHAPE(2, WIDTH)), 0, 0);
    must(kops_add(NULL, &m->places, &m->places, &type, 1));
    m->first = load_norm(&s, "LayerNorm");
    for (int i = 0; i < LAYERS; i++) {
        snprintf(s.prefix, sizeof s.prefix, "encoder.layer.%d", i);
        m->layers[i] = load_layer(&s);
    }
    safetensors_free(&s.file);

    m->x = allocate(KOPS_F32, SHAPE(MOST_TOKENS, WIDTH));
    m->update = allocate(KOPS_F32, SHAPE(MOST_TOKENS, WIDTH));
    m->projected = allocate(KOPS_F32, SHAPE(MOST_TOKENS, 3, WIDTH));
    m->attended = allocate(KOPS_F32, SHAPE(MOST_TOKENS, WIDTH));
    m->inner = allocate(KOPS_F32, SHAPE(MOST_TOKENS, INNER));
    m->scores = allocate(KOPS_F32, SHAPE(HEADS, MOST_TOKENS, MOST_TOKENS));
    return m;
}

static void free_linear(linear *l) {
    kops_packed_destroy(l->weight);
    kops_free(&l->bias), kops_free(&l->scale);
}

static void free_norm(norm *n) {
    kops_free(&n->weight), kops_free(&n->bias);
}

void model_free(model *m) {
    for (layer *l = m->layers; l < m->layers + LAYERS; l++) {
        free_linear(&l->project), free_linear(&l->merge), free_norm(&l->after_attention);
        free_linear(&l->expand), free_linear(&l->shrink), free_norm(&l->after_feed);
    }
    free_norm(&m->first);
    kops_free(&m->words), kops_free(&m->places), kops_free(&m->x), kops_free(&m->update);
    kops_free(&m->projected), kops_free(&m->attended), kops_free(&m->inner), kops_free(&m->scores);
    free(m);
}

int64_t model_vocabulary(const model *m) {
    return m->words.shape[0];
}

/* ---- Running --------------------------------------------------------------------------------- */

static kops_tensor within(const kops_tensor *room, int ndim, const int64_t *shape) {
    return kops_row_major(room->data, KOPS_F32, ndim, shape);
}

static kops_tensor apply(const linear *l, const kops_tensor *room, const kops_tensor *x,
                         kops_op activation) {
    const kops_tensor y = within(room, SHAPE(x->shape[0], l->bias.shape[0]));
    const kops_gemm_options options = {
        .b_scale = l->scale.data ? &l->scale : NULL, .bias = &l->bias, .activation = activation};
    must(kops_gemm_packed(NULL, &y, x, l->weight, 1, 0, &options));
    return y;
}

/* x = the norm of x + update. */
static void add_and_norm(const norm *n, const kops_tensor *x, const kops_tensor *update) {
    must(
        kops_add_layer_norm(NULL, x, NULL, x, update, KOPS_AXIS(1), &n->weight, &n->bias, epsilon));
}

/* Part of a matrix with a row for each token, as HEADS x tokens x HEAD. */
static kops_tensor by_heads(kops_tensor x, int64_t part) {
    const kops_tensor columns = kops_slice(x, 1, part * WIDTH, WIDTH, 1);
    return kops_transpose(kops_reshape(columns, SHAPE(x.shape[0], HEADS, HEAD)), 0, 1);
}

static void run_layer(const model *m, const layer *l, const kops_tensor *x) {
    const int64_t tokens = x->shape[0];
    const kops_tensor projected = apply(&l->project, &m->projected, x, KOPS_OP_NONE);
    const kops_tensor queries = by_heads(projected, 0), values = by_heads(projected, 2);
    const kops_tensor keys = kops_transpose(by_heads(projected, 1), 1, 2);
    const kops_tensor scores = within(&m->scores, SHAPE(HEADS, tokens, tokens));
    const kops_tensor attended = within(&m->attended, SHAPE(tokens, WIDTH));
    const kops_tensor heads = by_heads(attended, 0);
    must(kops_gemm(NULL, &scores, &queries, &keys, 1 / sqrt(HEAD), 0, NULL));
    must(kops_softmax(NULL, &scores, &scores, KOPS_AXIS(-1)));
    must(kops_matmul(NULL, &heads, &scores, &values));
    kops_tensor update = apply(&l->merge, &m->update, &attended, KOPS_OP_NONE);
    add_and_norm(&l->after_attention, x, &update);

    const kops_tensor inner = apply(&l->expand, &m->inner, x, KOPS_OP_GELU);
    update = apply(&l->shrink, &m->update, &inner, KOPS_OP_NONE);
    add_and_norm(&l->after_feed, x, &update);
}

void model_embed(const model *m, const kops_tensor *embedding, const kops_tensor *ids) {
    const kops_tensor x = within(&m->x, SHAPE(ids->shape[0], WIDTH));
    const kops_tensor places = kops_slice(m->places, 0, 0, ids->shape[0], 1);
    must(kops_take(NULL, &x, &m->words, ids, 0));
    add_and_norm(&m->first, &x, &places);
    for (int i = 0; i < LAYERS; i++) run_layer(m, &m->layers[i], &x);

    /* A root mean square of 1 is a length of sqrt(WIDTH). */
    must(kops_reduce(NULL, KOPS_MEAN, embedding, &x, KOPS_AXIS(0)));
    must(kops_rms_norm(NULL, embedding, embedding, KOPS_AXIS(0), KOPS_REAL(1 / sqrt(WIDTH)), 0));
}
