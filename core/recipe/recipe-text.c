/* A step or a mask as text: ID[:name=value,...]. */
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "builtins/masks/masks.h"
#include "codecs/codec.h"
#include "recipe/recipe.h"

#include <glib/gi18n-lib.h>
#include <math.h>

#define MASK_PREFIX "mask-"

/* The place of @name among the parameters of @filter; n_params for the opacity; or else -1. */
static int find_setting(const KlFilter *filter, const char *name)
{
    g_autofree char *clean = g_strstrip(g_strdup(name));
    int similar = kl_name_matches(name, KL_STEP_OPACITY) ? filter->n_params : -1;

    for (int i = 0; i <= filter->n_params; i++) {
        const char *id = i < filter->n_params ? filter->params[i].id : kl_param_opacity.id;

        if (g_str_equal(clean, id))
            return i;
        if (similar < 0 && kl_name_matches(clean, id))
            similar = i;
    }
    return similar;
}

static const char *opacity_name(const KlFilter *filter)
{
    gboolean taken = find_setting(filter, kl_param_opacity.id) < filter->n_params;

    return taken ? KL_STEP_OPACITY : kl_param_opacity.id;
}

char *kl_mask_setting_name(const KlStep *self, int index)
{
    const char *id = kl_mask_settings[index].id;

    return g_strconcat(find_setting(self->filter, id) >= 0 ? MASK_PREFIX : "", id, NULL);
}

/* Or -1. */
static int find_mask_setting(const KlStep *self, const char *name)
{
    for (int i = 0; self->is_mask && i < KL_N_MASK_SETTINGS; i++) {
        g_autofree char *prefixed = g_strconcat(MASK_PREFIX, kl_mask_settings[i].id, NULL);

        if (kl_name_matches(name, kl_mask_settings[i].id) || kl_name_matches(name, prefixed))
            return i;
    }
    return -1;
}

static gboolean set_param(KlStep *self, int index, const char *text, const char *folder,
                          GError **error)
{
    const KlParam *param = &self->filter->params[index];
    g_autofree char *path = param->type == KL_PARAM_FILE ? kl_path_unescape(text) : NULL;
    KlValue value;

    if (path ? !kl_value_read_file(path, folder, &value, error)
             : !kl_param_parse(param, text, &value, error))
        return FALSE;
    kl_data_unref(self->values[index].data);
    kl_step_give(self, index, value);
    self->names_file |= path != NULL;
    return TRUE;
}

static gboolean set_value(KlStep *self, const char *name, const char *text, const char *folder,
                          GError **error)
{
    const KlFilter *filter = self->filter;
    int index = find_setting(filter, name);
    KlValue number;

    if (index == filter->n_params) {
        if (!kl_param_parse(&kl_param_opacity, text, &number, error))
            return FALSE;
        self->opacity = *number.numbers;
        return TRUE;
    }
    if (index >= 0)
        return set_param(self, index, text, folder, error);
    index = find_mask_setting(self, name);
    if (index >= 0)
        return kl_param_parse(&kl_mask_settings[index], text, &self->settings[index], error);

    for (int i = filter->n_params; i < filter->n_params + filter->n_idle_params; i++) {
        if (!kl_name_matches(name, filter->params[i].id))
            continue;
        if (!kl_param_parse(&filter->params[i], text, &number, error))
            return FALSE;
        kl_data_unref(number.data);
        return TRUE;
    }

    g_autofree char *typed = g_utf8_make_valid(name, -1);
    g_autoptr(GString) known = g_string_new(NULL);

    for (int i = 0; i < filter->n_params; i++)
        g_string_append_printf(known, "%s, ", filter->params[i].id);
    for (int i = 0; self->is_mask && i < KL_N_MASK_SETTINGS; i++) {
        if (find_setting(filter, kl_mask_settings[i].id) < 0)
            g_string_append_printf(known, "%s, ", kl_mask_settings[i].id);
    }
    g_string_append(known, opacity_name(filter));
    return kl_fail(error, KL_ERROR_USAGE, _("There is no parameter “%s”. Choose from: %s"), typed,
                   known->str);
}

gboolean kl_step_set(KlStep *self, const char *name, const char *text, const char *folder,
                     GError **error)
{
    if (set_value(self, name, text, folder, error))
        return TRUE;
    kl_file_prefix_error(error, self->filter->id);
    return FALSE;
}

gboolean kl_step_set_blend(KlStep *self, const char *text, GError **error)
{
    KlValue mode;

    if (!kl_param_parse(&kl_param_blend, text, &mode, error))
        return FALSE;
    self->blend = (KlBlendMode)*mode.numbers;
    return TRUE;
}

gboolean kl_step_check_named(const KlStep *self, GError **error)
{
    for (int i = 0; !self->names_file && i < self->filter->n_params; i++) {
        if (self->filter->params[i].type == KL_PARAM_FILE && !self->filter->params[i].is_optional)
            return kl_fail(error, KL_ERROR_USAGE, _("%s: Name a picture, as in %s=logo.png"),
                           self->filter->id, self->filter->params[i].id);
    }
    return TRUE;
}

static gboolean names_picture(const char *id)
{
    return kl_codec_reads_path(id);
}

/* Where the ID of ID[:name=value,...] ends. A path may hold colons, and so may a choice's text. */
static gsize id_length(const char *text, gboolean of_mask)
{
    gsize length = strcspn(text, ":");
    gboolean found = FALSE;

    for (gsize end = length;; end += 1 + strcspn(text + end + 1, ":")) {
        g_autofree char *id = g_strndup(text, end);

        if ((kl_filter_source_is_path(id) || (of_mask && names_picture(id))) &&
            (g_file_test(id, G_FILE_TEST_EXISTS) || !(found || strchr(id, '=')))) {
            length = end;
            found = TRUE;
        }
        if (!text[end])
            return length;
    }
}

/* A choice's text or a path may hold commas. If @value and the pieces of @rest before the next
 * setting are such a text, this sets it and returns how many of @rest it took. */
static int set_with_commas(KlStep *step, const char *name, const char *value, char **rest)
{
    g_autoptr(GString) text = g_string_new(value);
    int count = 0;

    for (; rest[count] && !strchr(rest[count], '='); count++)
        g_string_append_printf(text, ",%s", rest[count]);
    return count > 0 && set_value(step, name, text->str, NULL, NULL) ? count : 0;
}

static gboolean parse_settings(KlStep *step, const char *text, GError **error)
{
    g_auto(GStrv) settings = g_strsplit(text, ",", -1);

    for (char **setting = settings; *setting; setting++) {
        g_auto(GStrv) pair = g_strsplit(g_strstrip(*setting), "=", 2);

        if (!pair[0])
            continue;
        if (!pair[1]) {
            g_autofree char *name = g_filename_display_name(step->filter->id);
            g_autofree char *typed = g_utf8_make_valid(*setting, -1);

            return kl_fail(error, KL_ERROR_USAGE,
                           _("%s: “%s” is not of the form name=value. Commas separate parameters; "
                             "decimals take a point"),
                           name, typed);
        }

        int taken = set_with_commas(step, pair[0], pair[1], setting + 1);

        if (taken == 0 && !kl_step_set(step, pair[0], pair[1], NULL, error))
            return FALSE;
        setting += taken;
    }
    return TRUE;
}

static void settle_lengths(const KlParam *params, KlValue *values, int count, KlSize size)
{
    for (int i = 0; i < count; i++) {
        double pixels = kl_param_pixels(&params[i], values[i], size);
        double tenths = round(pixels * 10) / 10;

        if (values[i].is_relative)
            values[i] = (KlValue){ { CLAMP(fabs(pixels) < 10 ? tenths : round(pixels),
                                           params[i].valid.min, params[i].valid.max) } };
    }
}

static KlStep new_with(const KlFilter *filter, gboolean is_mask, const char *settings, KlSize size)
{
    KlStep step = kl_step_new(kl_filter_ref(filter));

    step.is_mask = is_mask;
    step.unsettled = filter->findable;
    parse_settings(&step, settings ? settings : "", NULL);
    settle_lengths(filter->params, step.values, filter->n_params, size);
    settle_lengths(kl_mask_settings, step.settings, KL_N_MASK_SETTINGS, size);
    return step;
}

KlStep kl_step_new_with(const KlFilter *filter, const char *settings, KlSize size)
{
    return new_with(filter, FALSE, settings, size);
}

KlStep kl_mask_new_with(const KlFilter *filter, const char *settings, KlSize size)
{
    return new_with(filter, TRUE, settings, size);
}

static KlStep open_picture(const char *path, const char *folder, GError **error)
{
    KlStep mask = kl_mask_new_with(&kl_mask_image, NULL, KL_USUAL_PHOTO);

    mask.names_file = TRUE;
    return kl_value_read_file(path, folder, &mask.values[KL_SHAPE_FILE], error) ? mask
                                                                                : (KlStep){ 0 };
}

KlStep kl_mask_open(const char *id, const char *folder, KlModelOpener open_model, GError **error)
{
    if (kl_mask_find(id))
        return kl_mask_new_with(kl_mask_find(id), NULL, KL_USUAL_PHOTO);
    if (names_picture(id))
        return open_picture(id, folder, error);

    g_autoptr(GError) cause = NULL;
    g_autoptr(KlFilterRef) filter = kl_filter_open(id, folder, open_model, &cause);

    if (filter)
        return kl_mask_new_with(filter, NULL, KL_USUAL_PHOTO);
    if (!g_error_matches(cause, KL_ERROR, KL_ERROR_USAGE) || kl_filter_source_is_path(id)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return (KlStep){ 0 };
    }

    g_autofree char *typed = g_utf8_make_valid(id, -1);
    g_autoptr(GString) known = g_string_new(NULL);

    for (const KlFilter *const *mask = kl_masks(); *mask; mask++)
        g_string_append_printf(known, "%s%s", known->len ? ", " : "", (*mask)->id);
    g_set_error(error, KL_ERROR, KL_ERROR_USAGE,
                _("There is no mask “%s”. Name a picture, a filter, or one of: %s"), typed,
                known->str);
    return (KlStep){ 0 };
}

/* Takes @opened. @rest is what follows its ID. */
static gboolean finish_parsing(KlStep opened, const char *rest, KlStep *step, GError **error)
{
    g_auto(KlStep) parsed = opened;

    if (!parsed.filter || (*rest && !parse_settings(&parsed, rest + 1, error)) ||
        !kl_step_check_named(&parsed, error))
        return FALSE;
    *step = kl_step_hold(&parsed);
    return TRUE;
}

gboolean kl_step_parse(const char *text, KlModelOpener open_model, KlStep *step, GError **error)
{
    g_autofree char *id = g_strndup(text, id_length(text, FALSE));
    const KlFilter *filter = kl_filter_open(id, NULL, open_model, error);

    if (!filter)
        return FALSE;

    KlStep opened = kl_step_new(filter);

    opened.unsettled = filter->findable;
    return finish_parsing(opened, text + strlen(id), step, error);
}

gboolean kl_mask_parse(const char *text, KlModelOpener open_model, KlStep *mask, GError **error)
{
    g_autofree char *id = g_strndup(text, id_length(text, TRUE));

    return finish_parsing(kl_mask_open(id, NULL, open_model, error), text + strlen(id), mask,
                          error);
}

gboolean kl_step_tells_param(const KlStep *self, int index)
{
    const KlParam *param = &self->filter->params[index];

    if (param->is_rare)
        return !kl_param_is_initial(param, self->values[index]);
    return !param->needs_mask || *kl_step_value(self, index) != 0;
}

static void append_setting(GString *text, const char *name, const KlParam *param, KlValue value)
{
    g_autofree char *formatted = kl_param_format(param, value);

    g_string_append_printf(text, "%c%s=%s", text->len ? ',' : ':', name, formatted);
}

static char *format(const KlStep *self, gboolean is_brief)
{
    const KlFilter *filter = self->filter;
    GString *text = g_string_new(NULL);

    for (int i = 0; i < filter->n_params; i++) {
        if (is_brief ? self->given >> i & 1 || self->found >> i & 1 : kl_step_tells_param(self, i))
            append_setting(text, filter->params[i].id, &filter->params[i], self->values[i]);
    }
    for (int i = 0; i < KL_N_MASK_SETTINGS; i++) {
        g_autofree char *name = kl_mask_setting_name(self, i);

        if (*self->settings[i].numbers != 0)
            append_setting(text, name, &kl_mask_settings[i], self->settings[i]);
    }
    if (self->opacity != 1)
        append_setting(text, opacity_name(filter), &kl_param_opacity,
                       (KlValue){ { self->opacity } });
    return g_string_free(g_string_prepend(text, filter->id), FALSE);
}

char *kl_step_format(const KlStep *self)
{
    return format(self, FALSE);
}

char *kl_step_format_briefly(const KlStep *self)
{
    return format(self, TRUE);
}
