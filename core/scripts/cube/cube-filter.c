/* A .cube file as a filter. It has no parameters; a step's opacity sets its strength. */
#include "base/path.h"
#include "builtins/cube.h"
#include "scripts/cube/cube-file.h"
#include "scripts/script.h"

#include <glib/gi18n-lib.h>

typedef struct {
    KlScript script;
    KlData *table;
} CubeFilter;

static gboolean compile(KlScript *script, KlDiagnostics *diagnostics)
{
    g_autofree char *stem = kl_path_stem(script->source->path);

    ((CubeFilter *)script)->table =
        kl_data_new(g_hash_table_lookup(script->source->files, KL_CUBE_TABLE_FILE), "");
    script->filter.title = kl_arena_take(script->arena, g_filename_display_name(stem));
    script->filter.summary = _("A color look-up table");
    script->filter.category = KL_CATEGORY_USER;
    return TRUE;
}

static void clear(KlScript *script)
{
    kl_data_unref(((CubeFilter *)script)->table);
}

static void plan(const KlJob *job, KlFilterPlan *plan)
{
    kl_cube_plan(((const CubeFilter *)job->filter)->table, plan);
}

const KlScriptClass kl_script_class_cube = {
    .size_bytes = sizeof(CubeFilter),
    .compile = compile,
    .clear = clear,
    .plan = plan,
    .run = kl_cube_run,
};
