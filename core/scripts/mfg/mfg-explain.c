/* The report is for the CPU, and for a large 8-bit image with alpha, at the initial values. */
#include "mfg/backends/schedule.h"
#include "mfg/passes/facts.h"
#include "scripts/mfg/mfg-filter.h"

#include <glib/gi18n-lib.h>

#define PHOTO ((KlSize){ 6000, 4000 })

G_GNUC_PRINTF(2, 3) static void say(GString *out, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *sentence = g_strdup_vprintf(format, args);
    g_autofree char *line = g_strdup_printf("    %s\n", sentence);

    va_end(args);
    if (!g_str_has_suffix(out->str, line))
        g_string_append(out, line);
}

static void explain_filter(const KlFilter *filter, GString *out)
{
    const KlMfgFacts *facts = &((const KlMfgFilter *)filter)->facts;
    int reach = kl_mfg_find_reach(kl_mfg_filter_program(filter), PHOTO.width, NULL, 0).most;

    g_string_append_printf(out, "%s\n", _("The whole filter"));
    if (facts->reads_all)
        say(out, _("Any part of the result needs all of the image."));
    else if (reach == 0)
        say(out, _("A pixel depends only on itself, so only what shows is computed."));
    else if (reach < PHOTO.width / 8)
        say(out,
            ngettext(
                "At the initial values, it reads %d pixel away, so only what shows is computed.",
                "At the initial values, it reads %d pixels away, so only what shows is computed.",
                reach),
            reach);
    else
        say(out, _("It reads from far away, but only what shows is computed."));
    say(out, "%s",
        !facts->keeps_alpha ? _("An opaque image may gain transparency, as far as can be told.")
                            : _("An opaque image stays opaque."));
    for (int p = 0; facts->scales && p < filter->n_params; p++) {
        if (filter->params[p].unit == KL_UNIT_PIXELS)
            say(out, _("“%s” is a length, which a draft scales."), filter->params[p].id);
    }
    if (!facts->scales)
        say(out,
            _("It has no drafts, as it might look different on a smaller image. If it does not, "
              "say so with the hint halo=all, or name its lengths with pixels=."));
}

/* The rows of the ring of task @index, in the first tile of its root. */
static int count_ring_rows(KlGroup group, int index)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(KlTileStep));
    g_autofree KlTensorPart *parts = g_new0(KlTensorPart, group.program->n_tasks);

    group.root = group.roots[index];

    g_autoptr(GArray) tiles = kl_group_cut_tiles(&group, 1);

    kl_group_plan_tile(&group, g_array_index(tiles, KlRect, 0), steps, parts);
    return parts[index].row_mask < 0 ? parts[index].rect.height : parts[index].row_mask + 1;
}

static void explain_storage(const KlGroup *group, int index, GString *out)
{
    const KlTask *task = &group->program->tasks[index];
    const KlMfgTensor *tensor = &group->program->tensors[task->tensor];
    int rows = group->roots[index] == index ? 0 : count_ring_rows(*group, index);

    if (tensor->name != task->name && rows > KL_SLIDE_LANES)
        say(out, _("The rows that its window spans are kept in a ring of %d."), rows);
    if (tensor->name != task->name)
        return;
    if (task->interior.n_ops > 0 && kl_code_has(task->body, KL_OP_LOOP))
        say(out, _("Away from the edges, neighbors are loaded as vectors, with no clamps."));
    if (rows > 0)
        say(out,
            ngettext("It is kept in a ring of %d row, in the cache.",
                     "It is kept in a ring of %d rows, in the cache.", rows),
            rows);
    else if (tensor->kind == KL_TENSOR_RESULT)
        say(out, _("It is computed in tiles, on every core."));
    else if (tensor->rank == 1)
        say(out, _("It is computed once, as a table."));
    else
        say(out, _("It is stored whole, as it is read from afar, past the end of a row, or by "
                   "separate kernels."));
}

static void explain_tensor(const KlGroup *group, const char *name, GString *out)
{
    const KlMfgProgram *program = group->program;
    gboolean needed = FALSE;

    g_string_append_printf(out, "%s\n", name);
    for (const KlNote *note = program->notes; note; note = note->next) {
        if (note->name == name)
            say(out, "%s", note->text);
    }
    for (int i = 0; i < program->n_tasks; i++) {
        if (program->tasks[i].name == name && kl_task_fills_tensor(&program->tasks[i]) &&
            group->regions->tasks[i].needed) {
            explain_storage(group, i, out);
            needed = TRUE;
        }
    }
    if (!needed)
        say(out, _("Nothing needs its elements, so it is not computed."));
}

char *kl_mfg_explain(const KlScript *script)
{
    const KlMfgProgram *written = kl_mfg_filter_program(&script->filter);
    g_autoptr(KlArena) arena = kl_arena_new();
    const KlMfgProgram *program =
        kl_mfg_optimise(written, &(KlPassOptions){ KL_TARGET_HOST, 8 }, arena);
    KlWord *slots = kl_arena_array(arena, KlWord, program->n_slots);
    double *costs = kl_arena_array(arena, double, program->n_tasks);
    GString *out = g_string_new(NULL);

    kl_program_fill_slots(program, PHOTO, NULL, slots);

    g_autoptr(KlRegions) regions =
        kl_regions_find(program, &(KlRegionRequest){ kl_rect_of(PHOTO), slots, .halo = -1 });
    KlGroup group = { program, regions,
                      kl_arena_take(arena, kl_schedule_find_roots(program, regions, NULL)),
                      .slots = slots, .costs = costs };

    for (int i = 0; i < program->n_tasks; i++)
        costs[i] = 1;
    explain_filter(&script->filter, out);
    for (int i = 0; i < written->n_tasks; i++) {
        if (written->tasks[i].kind == KL_TASK_KERNEL)
            explain_tensor(&group, written->tasks[i].name, out);
    }
    return g_string_free(out, FALSE);
}
