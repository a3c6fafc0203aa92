/* Has the helpers that start from now on use the driver in tests/icd, and no other. */
#pragma once

#include <glib.h>

/* With an empty log and an empty cache of programs, and no fault. */
void test_icd_begin(void);
void test_icd_end(void);

/* @fault is PLACE:HOW or NULL, for helpers that start later. It strikes only once it is armed. */
void test_icd_set_fault(const char *fault);
void test_icd_arm(void);

/* How often the driver has noted @event: "load", "fault", "source", "binary" or "launch". */
int test_icd_count(const char *event);

/* A path in a folder that lasts until test_icd_end(). Free with g_free(). */
char *test_icd_path(const char *name);
