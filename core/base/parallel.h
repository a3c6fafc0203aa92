/* Loops that run on every core. */
#pragma once

typedef void (*KlParallelFunc)(int index, void *data);

/* The number of cores that this process may use. */
int kl_parallel_threads(void);

/* Calls @func for each index below @count, in any order, and returns when all are done.
 * Any thread may call it, but @func itself must not. */
void kl_parallel_for(int count, KlParallelFunc func, void *data);
