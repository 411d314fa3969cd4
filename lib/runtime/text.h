/* Reads words as people type them, in ASCII whatever the program's locale. */
#ifndef KOPS_RUNTIME_TEXT_H
#define KOPS_RUNTIME_TEXT_H

#include "runtime/base.h"

#include <string.h>

/* Part of a string. */
typedef struct kops_word {
    const char *text;
    int length;
} kops_word;

static inline bool kops_is_space(char c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline bool kops_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline int kops_lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static inline const char *kops_skip_spaces(const char *text) {
    while (kops_is_space(*text)) text++;
    return text;
}

/* The text less its outer spaces. NULL is empty. */
static inline kops_word kops_trim(const char *text) {
    text = kops_skip_spaces(text ? text : "");
    int length = (int)strnlen(text, INT32_MAX);
    while (length && kops_is_space(text[length - 1])) length--;
    return (kops_word){text, length};
}

static inline bool kops_words_equal(kops_word a, kops_word b) {
    return a.length == b.length && memcmp(a.text, b.text, (size_t)a.length) == 0;
}

/* Compares without regard to letter case. */
static inline bool kops_words_match(kops_word a, kops_word b) {
    if (a.length != b.length) return false;
    for (int i = 0; i < a.length; i++)
        if (kops_lower(a.text[i]) != kops_lower(b.text[i])) return false;
    return true;
}

/* The index of word among names, or -1. */
static inline int kops_find_word(kops_word word, const char *const *names, int count) {
    for (int i = 0; i < count; i++)
        if (kops_words_match(word, kops_trim(names[i]))) return i;
    return -1;
}

#endif
