/* What a run shows of its inside: a tensor, what it prints, and what its kernels move. */
#include "scripts/mfg/mfg-run.h"
#include "scripts/tensors.h"

typedef struct {
    const KlMfgTensor *tensor;
    const guint8 *memory;
    KlTensorPart part;
} Stored;

static double number_of(KlWord word, KlScalar type)
{
    if (type == KL_F32)
        return word.f;
    return type == KL_I32 ? word.i : (double)(guint32)word.i;
}

static double read_field(const KlTensorReader *reader, int x, int y, int lane)
{
    const Stored *self = reader->data;
    KlField field = self->tensor->fields[lane];
    KlRect rect = self->part.rect;
    KlWord word = { 0 };

    memcpy(&word,
           self->memory + kl_tensor_offset(self->tensor, self->part, field.word,
                                           CLAMP(x, rect.x, kl_rect_right(rect) - 1),
                                           CLAMP(y, rect.y, kl_rect_bottom(rect) - 1)),
           self->tensor->word_bytes);
    if (field.bits < 32)
        word.i = (gint32)(((guint32)word.i >> field.shift & ((1U << field.bits) - 1)) + field.bias);
    return number_of(word, field.type);
}

static gboolean is_all(const KlMfgTensor *tensor, KlScalar type)
{
    for (int i = 0; i < tensor->n_fields; i++) {
        if (tensor->fields[i].type != type)
            return FALSE;
    }
    return TRUE;
}

static char *name_type(const KlMfgTensor *tensor)
{
    KlScalar first = tensor->fields[0].type;
    GString *name = g_string_new(kl_scalar_name(first));

    if (tensor->n_fields > 1 && tensor->n_fields <= 4 && is_all(tensor, first)) {
        g_string_append_printf(name, "v%d", tensor->n_fields);
    } else if (tensor->n_fields > 1) {
        g_string_prepend_c(name, '[');
        for (int i = 1; i < MIN(tensor->n_fields, 4); i++)
            g_string_append_printf(name, ", %s", kl_scalar_name(tensor->fields[i].type));
        g_string_append(name, tensor->n_fields > 4 ? ", …]" : "]");
    }
    return g_string_free(name, FALSE);
}

gboolean kl_mfg_offer_tensor(const KlJob *job, const KlMfgStore *store, int index, GError **error)
{
    const KlMfgTensor *tensor = &store->program->tensors[index];
    g_autofree char *type = name_type(tensor);
    KlTensorReader reader = {
        .name = kl_script_shown_tensor(job->filter),
        .type = type,
        .size = { MAX(kl_uniform_get(tensor->extents[0], store->slots).i, 1),
                  MAX(kl_uniform_get(tensor->extents[1], store->slots).i, 1) },
        .is_flat = tensor->rank == 1,
        .blue_first = TRUE,
        .lanes = tensor->n_fields,
        .read = read_field,
        .data = &(Stored){ tensor, store->host[index], kl_part_get(tensor, store->slots) },
    };

    for (int i = 0; i < tensor->n_fields; i++)
        reader.is_float |= tensor->fields[i].type == KL_F32;
    if (is_all(tensor, KL_U8) || is_all(tensor, KL_U16))
        reader.full_level = is_all(tensor, KL_U8) ? G_MAXUINT8 : G_MAXUINT16;
    return kl_job_offer_tensor(job, &reader, error);
}

/* A vector has a task for each of its items, and they share one name. */
static gboolean prints_with(const KlMfgProgram *program, int index, const KlTask *task)
{
    return index >= 0 && index < program->n_tasks && program->tasks[index].kind == KL_TASK_PRINT &&
           program->tasks[index].name == task->name;
}

void kl_mfg_print(const KlMfgRun *run, int index)
{
    const KlTask *task = &run->program->tasks[index];
    g_autoptr(GString) items = g_string_new(NULL);
    int first = index;

    if (prints_with(run->program, index + 1, task))
        return;
    while (prints_with(run->program, first - 1, task))
        first--;
    for (const KlTask *item = &run->program->tasks[first]; item <= task; item++) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];

        g_ascii_formatd(
            number, sizeof number, item->printed_type == KL_F32 ? "%.7g" : "%.10g",
            number_of(kl_uniform_get(item->printed, run->store->slots), item->printed_type));
        g_string_append_printf(items, "%s%s", items->len ? ", " : "", number);
    }

    g_autofree char *line =
        g_strdup_printf(first < index ? "%s = [%s]" : "%s = %s", task->name, items->str);

    kl_job_tell(run->job, &(KlNews){ KL_NEWS_PRINT, line });
}

double kl_mfg_region_bytes(const KlMfgRun *run, int tensor)
{
    return kl_mfg_tensor_bytes(&run->program->tensors[tensor], run->regions->rects[tensor]);
}

void kl_mfg_note_host_task(const KlMfgRun *run, int index)
{
    const KlTask *task = &run->program->tasks[index];
    const KlTaskNeeds *needs = &run->regions->tasks[index];
    KlLaunchFacts facts = { .moved_bytes = kl_mfg_region_bytes(run, task->tensor) };

    for (int u = 0; u < needs->n_uses; u++)
        facts.moved_bytes += kl_mfg_region_bytes(run, needs->uses[u].tensor);
    kl_job_note_launch(run->job, task->name, facts);
}
