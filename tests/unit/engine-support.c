#include "engine-support.h"

#include "engine/protocol/protocol.h"
#include "scripts/script.h"

#include <signal.h>
#include <unistd.h>

KlSharedMemory *test_share_image(KlImage *image)
{
    g_autoptr(GBytes) file = test_encode(image, &kl_codec_bmp);

    return kl_shared_memory_new_sealed(file, NULL);
}

/* The helper's process id is kept nowhere, so this looks among our children. */
GArray *test_running_helpers(void)
{
    GArray *pids = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GDir) processes = g_dir_open("/proc", 0, NULL);
    g_autofree char *wanted = g_strdup_printf("*(" KL_HELPER_PROGRAM ") ? %d *", getpid());

    for (const char *name = NULL; (name = g_dir_read_name(processes));) {
        g_autofree char *path = g_strdup_printf("/proc/%s/stat", name);
        g_autofree char *status = NULL;
        int pid = (int)g_ascii_strtoll(name, NULL, 10);

        if (pid && g_file_get_contents(path, &status, NULL, NULL) &&
            g_pattern_match_simple(wanted, status))
            g_array_append_val(pids, pid);
    }
    return pids;
}

void test_kill_helpers(void)
{
    g_autoptr(GArray) pids = test_running_helpers();

    g_assert_cmpint(pids->len, >, 0);
    for (guint i = 0; i < pids->len; i++)
        kill(g_array_index(pids, int, i), SIGKILL);
}

void test_wait_for_helpers(guint count)
{
    for (guint left = G_MAXUINT; left > count; g_usleep(1000)) {
        g_autoptr(GArray) pids = test_running_helpers();

        left = pids->len;
        while (g_main_context_iteration(NULL, FALSE))
            ;
    }
}

int test_process_kb(int pid, const char *field)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/status", pid);
    g_autofree char *status = NULL;

    g_assert_true(g_file_get_contents(path, &status, NULL, NULL));
    return (int)g_ascii_strtoll(strchr(strstr(status, field), ':') + 1, NULL, 10);
}

KlRecipe *test_script_recipe(const char *path, const char *text)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(KlFilterSource) source = kl_filter_source_new(path, text);
    g_autoptr(KlFilterRef) filter = kl_script_compile_or_fail(source, &error);

    g_assert_no_error(error);

    KlStep step = kl_step_new(filter);
    KlRecipe *recipe = kl_recipe_new();

    kl_recipe_append(recipe, &step);
    return recipe;
}
