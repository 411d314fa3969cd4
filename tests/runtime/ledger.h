/* Counts, with no clock, the work that a call gives each of its threads. */
#ifndef TESTS_RUNTIME_LEDGER_H
#define TESTS_RUNTIME_LEDGER_H

#include <stdbool.h>

typedef struct ledger {
    double work; /* of all threads, in bytes */
    double span; /* the sum, over the call's stages, of the busiest thread's work */
    int threads; /* that got any */
} ledger;

/* In between, products are planned and not multiplied. */
void open_ledger(void);
ledger close_ledger(void);

/* While this is set, modest calls are cut as finely as huge ones. */
extern bool every_task_is_worth_a_thread;

#endif
