/* all-MiniLM-L6-v2: a BERT encoder, whose mean over the tokens is a line's embedding. */
#ifndef MODEL_H
#define MODEL_H

#include <kops.h>

enum { WIDTH = 384, MOST_TOKENS = 512 };

typedef struct model model;

/* The linear layers keep their weights as f32, bf16 or i8. All else is f32. */
model *model_load(const char *path, kops_dtype weights);
void model_free(model *m);

int64_t model_vocabulary(const model *m);

/* From 1 to MOST_TOKENS ids to a vector of WIDTH, whose length is 1. */
void model_embed(const model *m, const kops_tensor *embedding, const kops_tensor *ids);

#endif
