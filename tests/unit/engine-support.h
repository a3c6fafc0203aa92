/* What the tests of the helper's clients, and of filters in the pipeline, share. */
#pragma once

#include "engine/protocol/shared-memory.h"
#include "support.h"

#define WAIT_UNTIL(condition)                                                                      \
    while (!(condition))                                                                           \
    g_main_context_iteration(NULL, TRUE)

/* @image as a file that a helper can open. */
KlSharedMemory *test_share_image(KlImage *image);

/* The ids of this process's helpers, as an array of int. */
GArray *test_running_helpers(void);

/* Ends each of them as a crash would. There must be one. */
void test_kill_helpers(void);

/* Runs the main loop until no more than @count of them are left. */
void test_wait_for_helpers(guint count);

/* A @field of /proc/PID/status, such as "VmRSS". */
int test_process_kb(int pid, const char *field);

/* A recipe of one filter. @path says the language, and need not exist. */
KlRecipe *test_script_recipe(const char *path, const char *text);
