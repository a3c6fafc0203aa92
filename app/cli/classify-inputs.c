#include "cli/classify-inputs.h"

#include "base/error.h"
#include "cli/cli.h"
#include "codecs/codec.h"

#include <glib/gi18n.h>

static void clear_item(void *data)
{
    KlClassifyItem *item = data;

    g_free(item->name);
    g_clear_pointer(&item->writing, kl_writing_free);
}

/* @levels is the image of an item that has no writing, and NULL for a blank. */
static void add_item(KlClassifyInputs *self, KlClassifyItem item, const KlDigitLevels *levels)
{
    item.first_candidate = self->candidates->len;
    if (item.writing)
        g_array_append_vals(self->candidates, item.writing->inputs->data,
                            item.writing->inputs->len);
    else
        g_array_append_vals(self->candidates, &(KlDigitInput){ .levels = levels }, 1);
    item.n_candidates = self->candidates->len - item.first_candidate;
    g_array_append_val(self->items, item);
}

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

        g_autofree char *notice = kl_image_notice(picture);

        if (notice)
            kl_cli_say_of(*paths, notice);
        add_item(
            self,
            (KlClassifyItem){ g_filename_display_name(*paths), NULL, kl_writing_find(picture) },
            NULL);
    }
}

static gboolean read_drawings(KlClassifyInputs *self, const char *path, GError **error)
{
    self->drawings = kl_pen_file_load(path, error);
    if (!self->drawings)
        return FALSE;
    for (guint i = 0; i < self->drawings->drawings->len; i++) {
        KlWriting *writing = kl_writing_new(self->drawings->drawings->pdata[i]);

        add_item(self, (KlClassifyItem){ NULL, self->drawings->labels->pdata[i], writing }, NULL);
    }
    return TRUE;
}

static gboolean read_idx(KlClassifyInputs *self, char **paths, GError **error)
{
    static const char *const labels[] = { "0", "1", "2", "3", "4", "5", "6", "7", "8", "9" };

    self->idx = kl_idx_file_load(paths[0], paths[1], error);
    for (int i = 0; self->idx && i < self->idx->count; i++)
        add_item(self, (KlClassifyItem){ NULL, labels[self->idx->labels[i]] },
                 &self->idx->images[i]);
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

    self->items = g_array_new(FALSE, FALSE, sizeof(KlClassifyItem));
    self->candidates = g_array_new(FALSE, FALSE, sizeof(KlDigitInput));
    g_array_set_clear_func(self->items, clear_item);
    if (!strokes_path && !idx)
        read_pictures(self, paths);
    else if (idx ? !read_idx(self, paths, error) : !read_drawings(self, strokes_path, error))
        return NULL;
    return g_steal_pointer(&self);
}

void kl_classify_inputs_free(KlClassifyInputs *self)
{
    g_array_unref(self->items);
    g_array_unref(self->candidates);
    g_clear_pointer(&self->drawings, kl_pen_file_free);
    g_clear_pointer(&self->idx, kl_idx_file_free);
    g_free(self);
}
