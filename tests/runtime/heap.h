/* The library's allocations, which the linker sends through heap.c. */
#ifndef TESTS_RUNTIME_HEAP_H
#define TESTS_RUNTIME_HEAP_H

#include <stdbool.h>

/* Notes each allocation from now on. That many pass, unless it is -1, and the next one fails. With
 * `for_good`, so do all after it. */
void watch_heap(int passing, bool for_good);
bool stop_watching(void); /* whether one has failed */
int blocks_in_use(void);  /* of those that were noted */

/* While this is false, as at first, a thread that has no arena gets none. Each of its requests for
 * scratch is then an allocation. */
extern _Atomic bool arenas_are_allowed;

#endif
