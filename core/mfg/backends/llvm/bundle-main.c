/* kernlens-mfgc OUTPUT.c FILTER.mfg...: run by the build, to compile the bundled filters to C.
 * The output defines the array KL_NATIVE_FILTERS, which ends with a NULL id. */
#include "mfg/backends/opencl.h"

static gboolean append_kernels(GString *code, const char *path, const char *text, int number,
                               int depth_bits)
{
    g_autoptr(KlArena) arena = kl_arena_new();
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    const KlMfgProgram *program =
        kl_mfg_compile(text, &(KlMfgOptions){ depth_bits }, arena, diagnostics);

    if (!program || diagnostics->len > 0) {
        g_printerr("%s\n",
                   (char *)kl_arena_take(arena, kl_diagnostics_format(diagnostics, path, text)));
        return FALSE;
    }

    const char *name = kl_arena_printf(arena, "filter%d_%dbit", number, depth_bits);

    g_string_append(code, kl_arena_take(arena, kl_mfg_emit_c(program, name)));
    return TRUE;
}

static gboolean append_filter(GString *code, GString *table, const char *path, int number,
                              GError **error)
{
    g_autofree char *id = g_path_get_basename(path);
    g_autofree char *text = NULL;

    if (!g_file_get_contents(path, &text, NULL, error))
        return FALSE;

    g_autofree char *escaped = g_strescape(text, NULL);

    id[strcspn(id, ".")] = '\0';
    g_string_append_printf(code, "/* %s */\n\n", id);
    g_string_append_printf(table, "    { \"%s\", \"%s\", filter%d_8bit, filter%d_16bit },\n", id,
                           escaped, number, number);
    return append_kernels(code, path, text, number, 8) &&
           append_kernels(code, path, text, number, 16);
}

int main(int argc, char **argv)
{
    g_autoptr(GString) code =
        g_string_new("#include \"mfg/arithmetic.h\"\n#include \"mfg/program.h\"\n\n");
    g_autoptr(GString) table = g_string_new(NULL);
    g_autoptr(GError) error = NULL;
    gboolean compiled = argc > 2;

    for (int i = 2; compiled && i < argc; i++)
        compiled = append_filter(code, table, argv[i], i - 2, &error);
    g_string_append_printf(
        code, "const KlNativeFilter KL_NATIVE_FILTERS[] = {\n%s    { NULL },\n};\n", table->str);
    if (compiled && g_file_set_contents(argv[1], code->str, (gssize)code->len, &error))
        return 0;
    if (error)
        g_printerr("%s\n", error->message);
    return 1;
}
