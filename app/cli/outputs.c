#include "cli/outputs.h"

#include "base/error.h"
#include "base/path.h"
#include "codecs/codec.h"
#include "jobs/clashes.h"

#include <glib/gi18n.h>

#define NAME_FIELD "{name}"

static gboolean is_folder(const char *output)
{
    return g_str_has_suffix(output, "/") || g_file_test(output, G_FILE_TEST_IS_DIR);
}

gboolean kl_outputs_is_batch(const char *output)
{
    return output && (strstr(output, NAME_FIELD) || is_folder(output));
}

/* If the name of @input is that of a format that is only read, the one to write instead. */
static const KlCodec *stand_in_for(const char *input)
{
    const KlCodec *named = kl_codec_read_from(input);

    return named && !named->encode ? named->stand_in : NULL;
}

static char *output_for(const char *input, const char *output, const KlCodec *codec,
                        gboolean has_whole_name)
{
    if (!output)
        return g_strdup(input);

    codec = codec ? codec : stand_in_for(input);

    g_autofree char *name = has_whole_name ? g_path_get_basename(input) : kl_path_stem(input);
    g_autofree char *base = codec && codec != kl_codec_for_path(input, NULL)
                                ? g_strconcat(name, ".", codec->extensions[0], NULL)
                                : g_path_get_basename(input);
    g_autoptr(GString) path = g_string_new(output);

    g_string_replace(path, NAME_FIELD, name, 0);
    return is_folder(output) ? g_build_filename(path->str, base, NULL) : g_strdup(path->str);
}

static gboolean fail_for(GError **error, const char *message, const char *path)
{
    g_autofree char *name = g_filename_display_name(path);

    return kl_fail(error, KL_ERROR_USAGE, "%s: %s", name, message);
}

static gboolean fail_for_input(GError **error, const char *path)
{
    return fail_for(error, _("This is an input. To overwrite it, add --in-place"), path);
}

static gboolean check_outputs(char *const *inputs, char *const *outputs, gboolean in_place,
                              GError **error)
{
    g_autofree KlClash *clashes = kl_clashes_find(inputs, outputs);

    for (int i = 0; inputs[i]; i++) {
        if (clashes[i] == KL_CLASH_OTHER_OUTPUT)
            return fail_for(error,
                            _("Several inputs would be written here. Use a folder, or a pattern "
                              "such as out/{name}.png, with inputs of different names"),
                            outputs[i]);
        if (clashes[i] == KL_CLASH_OTHER_INPUT)
            return fail_for(error, _("This input would be overwritten by the result of another"),
                            outputs[i]);
        if (clashes[i] == KL_CLASH_OWN_INPUT && !in_place)
            return fail_for_input(error, outputs[i]);
    }
    return TRUE;
}

static gboolean check_extension(const char *output, const KlCodec *codec, GError **error)
{
    const KlCodec *named = codec ? kl_codec_read_from(output) : kl_codec_for_path(output, error);

    if (codec && named && named != codec)
        return fail_for(error, _("The extension names another format than --format does"), output);
    return named || codec;
}

char **kl_outputs_plan(char *const *inputs, const char *output, const KlCodec *codec,
                       gboolean in_place, GError **error)
{
    g_auto(GStrv) outputs = g_new0(char *, g_strv_length((char **)inputs) + 1);

    /* Otherwise each name comes from its input, and one with no known extension keeps its format.
     */
    if (output && !is_folder(output) && !check_extension(output, codec, error))
        return NULL;
    for (int i = 0; inputs[i]; i++)
        outputs[i] = output_for(inputs[i], output, codec, FALSE);

    g_autofree gboolean *is_twin = kl_clashes_find_twins(inputs, outputs);

    for (int i = 0; inputs[i]; i++) {
        if (is_twin[i]) {
            g_free(outputs[i]);
            outputs[i] = output_for(inputs[i], output, codec, TRUE);
        }
    }
    return check_outputs(inputs, outputs, in_place, error) ? g_steal_pointer(&outputs) : NULL;
}

gboolean kl_outputs_check(char *const *inputs, char *const *outputs, gboolean in_place,
                          GError **error)
{
    g_autofree KlClash *clashes = kl_clashes_find(inputs, outputs);

    for (int i = 0; outputs[i]; i++) {
        if (clashes[i] == KL_CLASH_OTHER_OUTPUT)
            return fail_for(error, _("Several results would be written here"), outputs[i]);
        if (clashes[i] >= KL_CLASH_OWN_INPUT && !in_place)
            return fail_for_input(error, outputs[i]);
    }
    return TRUE;
}

gboolean kl_outputs_spare_filters(const KlRecipe *given, char *const *outputs, GError **error)
{
    g_autoptr(KlRecipe) recipe = kl_recipe_flatten(given);
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();

    for (guint i = 0; i < recipe->len; i++) {
        const KlStep *step = kl_recipe_step(recipe, i);
        const KlFilterSource *source = step->filter->source;

        for (int p = 0; p < step->filter->n_params; p++) {
            if (step->filter->params[p].type == KL_PARAM_FILE && step->values[p].data)
                g_strv_builder_add(paths, step->values[p].data->name);
        }
        if (!source || source->packaged)
            continue;

        g_autofree char *folder = g_path_get_dirname(source->path);
        g_autoptr(GList) names = g_hash_table_get_keys(source->files);

        for (const GList *name = names; name; name = name->next) {
            g_autofree char *path = g_build_filename(folder, name->data, NULL);

            g_strv_builder_add(paths, path);
        }
    }

    g_auto(GStrv) inputs = g_strv_builder_end(paths);

    return !inputs[0] || kl_outputs_check(inputs, outputs, FALSE, error);
}
