#include "icd-support.h"

#include "support.h"

#include <stdio.h>

static char *folder;
static guint timer;

char *test_icd_path(const char *name)
{
    return g_build_filename(folder, name, NULL);
}

static void set_path(const char *variable, const char *name)
{
    g_autofree char *path = test_icd_path(name);

    g_setenv(variable, path, TRUE);
}

/* The limit falls only once a hang has begun, so that a slow computer is not taken for one. */
static gboolean shorten_hang(void *unused)
{
    if (test_icd_count("fault") > 0 && !g_getenv("KERNLENS_DRIVER_TIMEOUT"))
        g_setenv("KERNLENS_DRIVER_TIMEOUT", "0.25", TRUE);
    return G_SOURCE_CONTINUE;
}

void test_icd_begin(void)
{
    g_autofree char *built = g_test_build_filename(G_TEST_BUILT, "libfaulty-icd.so", NULL);
    g_autofree char *library = g_canonicalize_filename(built, NULL);
    g_autofree char *line = g_strconcat(library, "\n", NULL);

    folder = g_dir_make_tmp("kernlens-icd-XXXXXX", NULL);

    g_autofree char *entry = test_icd_path("faulty.icd");

    g_assert_true(g_file_set_contents(entry, line, -1, NULL));
    g_setenv("KERNLENS_PREFER_GPU", "1", TRUE); /* this one is slower than the CPU */
    g_setenv("OCL_ICD_VENDORS", folder, TRUE);
    g_setenv("OCL_ICD_FILENAMES", library, TRUE); /* the one that CUDA's loader reads */
    set_path("XDG_CACHE_HOME", "cache");
    set_path("KERNLENS_ICD_LOG", "log");
    set_path("KERNLENS_ICD_TRIGGER", "armed");
}

void test_icd_end(void)
{
    test_icd_set_fault(NULL);
    test_remove_folder(folder);
    g_clear_pointer(&folder, g_free);
}

void test_icd_set_fault(const char *fault)
{
    g_clear_handle_id(&timer, g_source_remove);
    g_unsetenv("KERNLENS_DRIVER_TIMEOUT");
    g_setenv("KERNLENS_ICD_FAULT", fault ? fault : "", TRUE);
    if (fault && g_str_has_suffix(fault, ":hang"))
        timer = g_timeout_add(50, shorten_hang, NULL);
}

void test_icd_arm(void)
{
    g_assert_true(g_file_set_contents_full(g_getenv("KERNLENS_ICD_TRIGGER"), "", 0, 0, 0600, NULL));
}

int test_icd_count(const char *event)
{
    g_autofree char *log = NULL;
    int count = 0;

    g_file_get_contents(g_getenv("KERNLENS_ICD_LOG"), &log, NULL, NULL);
    for (const char *rest = log; rest && (rest = strstr(rest, event)); rest++)
        count++;
    return count;
}
