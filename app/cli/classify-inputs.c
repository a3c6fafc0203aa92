#include "cli/classify-inputs.h"

#include "base/error.h"
#include "cli/cli.h"
#include "codecs/codec.h"

#include <glib/gi18n.h>

static void read_pictures(KlClassifyInputs *self, char **paths)
{
    for (; *paths; paths++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(KlImage) picture = kl_image_load(*paths, &error);

        if (!picture) {
            kl_cli_say(error->message);
            self->failures++;
            continue;
        }

        g_autofree char *name = g_filename_display_name(*paths);
        KlInk *ink = kl_ink_find(picture);
        g_autofree char *notice = kl_image_notice(picture);

        if (notice)
            kl_cli_say_of(*paths, notice);
        if (ink)
            g_ptr_array_add(self->inks, ink);
        g_array_append_vals(self->inputs, &(KlDigitInput){ .ink = ink }, 1);
        g_ptr_array_add(self->names, g_steal_pointer(&name));
    }
}

static gboolean read_drawings(KlClassifyInputs *self, const char *path, GError **error)
{
    self->drawings = kl_pen_file_load(path, error);
    if (!self->drawings)
        return FALSE;
    for (guint i = 0; i < self->drawings->drawings->len; i++)
        g_array_append_vals(self->inputs, &(KlDigitInput){ self->drawings->drawings->pdata[i] }, 1);
    g_array_append_vals(self->labels, self->drawings->labels->data, self->drawings->labels->len);
    return TRUE;
}

static gboolean read_idx(KlClassifyInputs *self, char **paths, GError **error)
{
    self->idx = kl_idx_file_load(paths[0], paths[1], error);
    for (int i = 0; self->idx && i < self->idx->count; i++) {
        int label = self->idx->labels[i];

        g_array_append_vals(self->inputs, &(KlDigitInput){ .levels = &self->idx->images[i] }, 1);
        g_array_append_val(self->labels, label);
    }
    return self->idx != NULL;
}

KlClassifyInputs *kl_classify_inputs_read(char **paths, const char *strokes_path, gboolean idx,
                                          GError **error)
{
    guint count = g_strv_length(paths);

    if (strokes_path ? idx || count > 0 : idx ? count != 2 : count == 0) {
        g_set_error(error, KL_ERROR, KL_ERROR_USAGE,
                    _("Name pictures, or --strokes FILE, or --idx IMAGES LABELS"));
        return NULL;
    }

    g_autoptr(KlClassifyInputs) self = g_new0(KlClassifyInputs, 1);

    self->inputs = g_array_new(FALSE, FALSE, sizeof(KlDigitInput));
    self->labels = g_array_new(FALSE, FALSE, sizeof(int));
    self->names = g_ptr_array_new_with_free_func(g_free);
    self->inks = g_ptr_array_new_with_free_func((GDestroyNotify)kl_ink_free);
    if (!strokes_path && !idx)
        read_pictures(self, paths);
    else if (idx ? !read_idx(self, paths, error) : !read_drawings(self, strokes_path, error))
        return NULL;
    return g_steal_pointer(&self);
}

void kl_classify_inputs_free(KlClassifyInputs *self)
{
    g_array_unref(self->inputs);
    g_array_unref(self->labels);
    g_ptr_array_unref(self->names);
    g_ptr_array_unref(self->inks);
    g_clear_pointer(&self->drawings, kl_pen_file_free);
    g_clear_pointer(&self->idx, kl_idx_file_free);
    g_free(self);
}
