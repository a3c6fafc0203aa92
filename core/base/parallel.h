/* Loops that run on every core. */
#pragma once

typedef void (*KlParallelFunc)(int index, void *data);

/* The number of cores that this process may use. */
int kl_parallel_threads(void);

/* Calls @func for each index below @count, in any order, and returns when all are done.
 * Several threads may call it at once: each works on its own loop, and none waits for another's. */
void kl_parallel_for(int count, KlParallelFunc func, void *data);

/* The same for one of many short loops in a row, such as the layers of a network. The threads stay
 * awake for a moment after it, since waking them would take as long as the next loop. */
void kl_parallel_for_in_series(int count, KlParallelFunc func, void *data);
