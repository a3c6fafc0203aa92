#include "base/error.h"
#include "base/path.h"
#include "mfg/passes/edit.h"
#include "scripts/mfg/mfg-to-cl.h"
#include "scripts/mfg/to-cl/writer.h"

#include <glib/gi18n-lib.h>

static gboolean reads_16_bits(const KlMfgProgram *program)
{
    for (const KlTask *task = program->tasks; task < program->tasks + program->n_tasks; task++) {
        for (const KlOp *op = task->body.ops; op != kl_code_end(task->body); op++) {
            if (op->code == KL_OP_READ && op->index == 0 && op->word >= 4)
                return TRUE;
        }
    }
    return FALSE;
}

static void drop_prints(KlMfgProgram *program)
{
    int count = 0;

    for (int i = 0; i < program->n_tasks; i++) {
        if (program->tasks[i].kind != KL_TASK_PRINT)
            program->tasks[count++] = program->tasks[i];
    }
    program->n_tasks = count;
}

/* With only the passes that make a program shorter to read. The input and the result keep the
 * depths that it was written for, as a .cl filter's buffers have one type for every image. */
static const KlMfgProgram *tidy(const KlMfgProgram *program, KlArena *arena)
{
    KlPassOptions options = { KL_TARGET_OPENCL, reads_16_bits(program) ? 16 : 8,
                              .result_bits = program->tensors[program->goal].fields->bits };
    KlEdit edit = kl_edit_begin(program, &options, arena);

    drop_prints(edit.program);
    kl_pass_pixels(&edit);
    kl_edit_each_task(&edit, kl_pass_reductions);
    kl_edit_each_task(&edit, kl_pass_ranges);
    kl_pass_unused(&edit);
    return kl_edit_end(&edit);
}

static void init_writer(KlWriter *self, const KlMfgProgram *written)
{
    KlArena *arena = kl_arena_new();
    const KlMfgProgram *program = tidy(written, arena);
    g_autofree gboolean *reads = g_new0(gboolean, program->n_tensors);

    *self = (KlWriter){
        program,
        arena,
        kl_survey_new(program),
        .bounds = kl_arena_array(arena, KlBounds *, program->n_tasks),
        .slots = kl_arena_array(arena, KlWrittenSlot, program->n_slots),
        .tensors = kl_arena_array(arena, KlWrittenArray, program->n_tensors),
        .setups = kl_arena_array(arena, KlWrittenArray, program->n_tasks),
        .taken = g_hash_table_new(g_str_hash, g_str_equal),
        .names = g_ptr_array_new(),
        .params = g_string_new(NULL),
        .binds = g_string_new(NULL),
        .code = g_string_new(NULL),
    };
    kl_survey_advance(self->survey, program->n_tasks);
    for (int i = 0; i < program->n_tasks; i++) {
        self->bounds[i] =
            kl_arena_take(arena, kl_survey_task(self->survey, &program->tasks[i], NULL));
        kl_task_mark_reads(&program->tasks[i], reads);
    }
    for (int t = 0; t < program->n_tensors; t++)
        self->tensors[t].is_read = reads[t];
}

static void clear_writer(KlWriter *self)
{
    g_string_free(self->params, TRUE);
    g_string_free(self->binds, TRUE);
    g_string_free(self->code, TRUE);
    g_hash_table_unref(self->taken);
    g_ptr_array_unref(self->names);
    kl_survey_free(self->survey);
    g_ptr_array_unref(self->arena);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KlWriter, clear_writer)

static const char *range_of_channels(const KlWrittenArray *array)
{
    return g_str_equal(array->type, "uchar4") ? "0..255" : "0..65535";
}

static GString *join_parts(KlWriter *self, const KlFilter *filter)
{
    const KlWrittenArray *input = &self->tensors[0];
    const KlWrittenArray *result = &self->tensors[self->program->goal];
    GString *text = g_string_new(NULL);

    g_string_append_printf(
        text,
        "// MFG’s “%s” in OpenCL C\n"
        "//\n"
        "// Each tensor has a kernel, and a buffer that holds all of it. This is the program as "
        "it\n"
        "// was written: what the compiler does to make it fast is left for you to try.\n"
        "// A picture's pixel is red, green, blue and alpha. MFG has blue first, and so do the\n"
        "// tensors and the names that end in _x to _w. The code relies on the parameters' "
        "ranges.\n"
        "%s%s\n",
        kl_writer_clean_text(self, filter->title), self->params->len ? "\n" : "",
        self->params->str);
    if (input->is_read)
        g_string_append_printf(text, "// bind %s: original rgba %s\n", input->name,
                               range_of_channels(input));
    g_string_append_printf(
        text, "// bind %s: destination rgba %s%s\n%s", result->name, range_of_channels(result),
        ((const KlMfgFilter *)filter)->facts.keeps_alpha ? "" : " transparent", self->binds->str);
    for (const KlWrittenSlot *slot = self->slots; slot < self->slots + self->program->n_slots;
         slot++) {
        if (slot->is_used && slot->formula && !g_str_equal(slot->formula, slot->text))
            g_string_append_printf(text, "// bind %s: %s\n", slot->text, slot->formula);
    }
    g_string_append(text, "\n// Each product is rounded before it is added, as in MFG\n"
                          "#pragma OPENCL FP_CONTRACT OFF\n");
    kl_writer_append_helpers(self, text);
    return g_string_append(text, self->code->str);
}

static void copy_pictures(const KlFilter *filter, KlFilterSource *to)
{
    const KlMfgProgram *program = kl_mfg_filter_program(filter);
    KlFilterSource *from = ((const KlScript *)filter)->source;

    to->packaged = from->packaged;
    for (const KlMfgTensor *t = program->tensors; t < program->tensors + program->n_tensors; t++) {
        if (t->file)
            g_hash_table_insert(to->files, g_strdup(t->file),
                                g_bytes_ref(kl_filter_source_fetch(from, t->file, NULL)));
    }
}

/* A .cl filter has limits of its own, such as on its length and on the number of its kernels. */
static gboolean check_limits(const KlFilterSource *source, GError **error)
{
    g_autoptr(KlDiagnostics) diagnostics = kl_diagnostics_new();
    g_autoptr(KlFilterRef) filter = kl_script_compile(source, diagnostics);

    return filter ||
           kl_fail(error, KL_ERROR_PROGRAM, _("This is more than a .cl filter can do: %s"),
                   kl_diagnostics_first_error(diagnostics)->message);
}

KlFilterSource *kl_mfg_to_cl(const KlFilter *filter, GError **error)
{
    g_auto(KlWriter) writer;

    init_writer(&writer, kl_mfg_filter_program(filter));
    kl_writer_reserve_names(&writer);
    kl_writer_declare_params(&writer, (const KlMfgFilter *)filter);
    kl_writer_name_shared(&writer);
    if (!kl_writer_write_kernels(&writer, error))
        return NULL;

    g_autofree char *folder = g_path_get_dirname(filter->source->path);
    g_autofree char *stem = kl_path_stem(filter->source->path);
    g_autofree char *path = g_strdup_printf("%s/%s.cl", folder, stem);
    g_autoptr(GString) text = join_parts(&writer, filter);
    g_autoptr(KlFilterSource) source = kl_filter_source_new(path, text->str);

    copy_pictures(filter, source);
    return check_limits(source, error) ? g_steal_pointer(&source) : NULL;
}
