/* Checks of a call's status and message. */
#include "tests/support/case.h"

#include <string.h>

static const char *stale_message;

void prepare_refusal(void) {
    /* A failure of our own, so that an earlier message cannot pass for the call's. */
    kops_set_threads(NULL, -123456);
    stale_message = text("%s", kops_last_error());
    save_blocks();
}

static bool joins(char a, char b) {
    return (g_ascii_isalnum(a) || a == '_') && (g_ascii_isalnum(b) || b == '_');
}

bool has_words(const char *message, const char *words) {
    const size_t length = strlen(words);
    for (const char *at = message; (at = strstr(at, words)); at++)
        if ((at == message || !joins(at[-1], at[0])) && !joins(at[length - 1], at[length]))
            return true;
    return false;
}

void check_refusal(const char *where, kops_status got, kops_status wanted, const char **words) {
    const char *message = kops_last_error();
    if (got != wanted) {
        fail("%s: status %d instead of %d (%s)", where, got, wanted, got ? message : "success");
        return;
    }
    if (!blocks_are_as_saved()) fail("%s: a refused call changed an array", where);
    if (g_str_equal(message, stale_message) || strpbrk(message, "\r\n"))
        fail("%s: the message is not one new line: %s", where, message);
    for (; *words; words++)
        if (!has_words(message, *words)) fail("%s: \"%s\" is not in: %s", where, *words, message);
}

void check_success(const char *where, kops_status got) {
    if (got != KOPS_OK) fail("%s: status %d, %s", where, got, kops_last_error());
}
