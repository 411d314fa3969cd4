/* Feeds libFuzzer's target random bytes, for builds with any compiler. */
#include "tests/fuzz/malformed.h"
#include "tests/support/support.h"

static void feed(G_GNUC_UNUSED const void *data) {
    for (int round = 0; round < rounds(200000); round++) {
        uint64_t words[16];
        for (int i = 0; i < COUNT(words); i++) words[i] = random_bits();
        LLVMFuzzerTestOneInput((const uint8_t *)words, sizeof words);
    }
}

TEST("/random/malformed/a-bad-call-is-refused-with-a-message-and-changes-nothing") {
    in_child(feed, NULL);
}
