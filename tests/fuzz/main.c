/* libFuzzer's entry points, and what the targets share. */
#include "fuzz.h"

#include <json-glib/json-glib.h>
#include <sanitizer/lsan_interface.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define TARGET_OPTION "--target="

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const guint8 *data, size_t size_bytes);

static const struct {
    const char *name;
    void (*run)(GBytes *input);
} targets[] = {
    { "arguments", fuzz_arguments },
    { "assist", fuzz_assist },
    { "bmp", fuzz_bmp },
    { "codecs", fuzz_codecs },
    { "containers", fuzz_containers },
    { "cube", fuzz_cube },
    { "equation", fuzz_equation },
    { "idx", fuzz_idx },
    { "list", fuzz_list },
    { "mfg", fuzz_mfg },
    { "netpbm", fuzz_netpbm },
    { "onnx", fuzz_onnx },
    { "opencl", fuzz_opencl },
    { "package", fuzz_package },
    { "recipe", fuzz_recipe },
    { "strokes", fuzz_strokes },
    { "tensor", fuzz_tensor },
};

static void (*chosen)(GBytes *input);

/* JSON-GLib leaks on some wrong texts, too deep inside for a suppression to name it. */
/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
__typeof__(json_parser_load_from_data) __real_json_parser_load_from_data,
    __wrap_json_parser_load_from_data;

gboolean __wrap_json_parser_load_from_data(JsonParser *parser, const char *data, gssize length,
                                           GError **error)
{
    __lsan_disable();

    gboolean loaded = __real_json_parser_load_from_data(parser, data, length, error);

    __lsan_enable();
    return loaded;
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* GLib stops at a breakpoint, but libFuzzer keeps the input only after an abort. */
static void on_breakpoint(int number)
{
    abort();
}

static void ignore_message(const char *domain, GLogLevelFlags level, const char *text, void *data)
{
}

/* libFuzzer leaves the options with two dashes to us. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    for (gsize i = 0; i < G_N_ELEMENTS(targets); i++) {
        g_autofree char *option = g_strconcat(TARGET_OPTION, targets[i].name, NULL);

        if (g_strv_contains((const char *const *)*argv, option))
            chosen = targets[i].run;
    }
    if (!chosen) {
        g_printerr("Usage: %s " TARGET_OPTION "NAME [FILE...]\n", **argv);
        exit(2);
    }
    signal(SIGTRAP, on_breakpoint);
    g_log_set_always_fatal(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
    g_log_set_handler(G_LOG_DOMAIN, G_LOG_LEVEL_MESSAGE, ignore_message, NULL); /* MFG's @print */
    return 0;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size_bytes)
{
    g_autoptr(GBytes) input = g_bytes_new_static(data, size_bytes);

    chosen(input);
    return 0;
}

void fuzz_check_text(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        g_error("Not UTF-8: %s", g_strescape(text, NULL));
}

char *fuzz_text(GBytes *input, GBytes **rest)
{
    gsize size_bytes = 0;
    const char *data = g_bytes_get_data(input, &size_bytes);
    char *text = g_strndup(size_bytes ? data : "", size_bytes);
    gsize used_bytes = MIN(strlen(text) + 1, size_bytes);

    if (rest)
        *rest = g_bytes_new_from_bytes(input, used_bytes, size_bytes - used_bytes);
    return text;
}

const char *fuzz_file(GBytes *bytes, int slot)
{
    static struct {
        int fd;
        char *path;
    } files[2];
    gsize size_bytes = 0;
    const void *data = g_bytes_get_data(bytes, &size_bytes);

    if (!files[slot].path) {
        files[slot].fd = memfd_create("input", MFD_CLOEXEC);
        files[slot].path = g_strdup_printf("/proc/self/fd/%d", files[slot].fd);
    }
    g_assert_no_errno(ftruncate(files[slot].fd, (off_t)size_bytes));
    g_assert_cmpint(pwrite(files[slot].fd, data, size_bytes, 0), ==, size_bytes);
    return files[slot].path;
}

KlDevice *fuzz_device(void)
{
    static const KlDeviceOptions small = { .limits = { 1 << 18, 1 << 20 } };
    static KlDevice *device;

    if (!device)
        device = kl_device_new((KlBackend){ KL_BACKEND_CPU }, &small, NULL);
    return device;
}
