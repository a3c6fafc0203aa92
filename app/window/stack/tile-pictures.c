#include "window/stack/tile-pictures.h"

#include "recipe/presets.h"
#include "window/ui.h"

struct _KlTilePictures {
    GObject parent;
    const KlModels *models;
    GHashTable *textures; /* by index */

    /* What was asked for last. */
    KlRecipe *stack;
    GPtrArray *looks;
    KlSize bounds;
    gboolean has_come;
};

G_DEFINE_FINAL_TYPE(KlTilePictures, kl_tile_pictures, G_TYPE_OBJECT)

static guint changed_signal;

static guint count_offers(void)
{
    return g_strv_length((char **)kl_offers());
}

GdkTexture *kl_tile_pictures_get(KlTilePictures *self, guint index)
{
    return g_hash_table_lookup(self->textures, GUINT_TO_POINTER(index));
}

static void drop_from(KlTilePictures *self, guint first)
{
    self->has_come = FALSE;
    for (guint i = first; i < count_offers() + self->looks->len; i++) {
        if (g_hash_table_remove(self->textures, GUINT_TO_POINTER(i)))
            g_signal_emit(self, changed_signal, 0, i);
    }
}

/* A table of colours is only data. */
static gboolean runs_unasked(const KlStep *step)
{
    for (guint i = 0; i < kl_step_count_masks(step); i++) {
        if (!runs_unasked(kl_recipe_step(step->masks, i)))
            return FALSE;
    }
    return !kl_filter_is_users(step->filter) || step->filter->source->language == KL_LANGUAGE_CUBE;
}

static GPtrArray *without_users_code(const GPtrArray *looks)
{
    GPtrArray *harmless = kl_recipe_list_new();

    for (guint i = 0; i < looks->len; i++) {
        KlRecipe *look = kl_recipe_copy(looks->pdata[i]);

        for (guint step = look->len; step-- > 0;) {
            if (!runs_unasked(kl_recipe_step(look, step)))
                g_array_remove_index(look, step);
        }
        g_ptr_array_add(harmless, look);
    }
    return harmless;
}

static gboolean are_same(const GPtrArray *a, const GPtrArray *b)
{
    for (guint i = 0; i < MIN(a->len, b->len); i++) {
        if (!kl_recipe_equal(a->pdata[i], b->pdata[i]))
            return FALSE;
    }
    return a->len == b->len;
}

/* Those of an earlier stack stay until the new ones come, so that nothing flickers. */
void kl_tile_pictures_update(KlTilePictures *self, const GPtrArray *looks, KlSize bounds)
{
    const KlRecipe *stack = kl_document_recipe(self->models->document);
    g_autoptr(GPtrArray) harmless = without_users_code(looks);

    if (!are_same(harmless, self->looks))
        drop_from(self, count_offers());
    if (self->has_come && kl_recipe_equal(stack, self->stack) &&
        kl_size_equal(bounds, self->bounds))
        return;
    g_array_unref(self->stack);
    g_ptr_array_unref(self->looks);
    self->stack = kl_recipe_copy(stack);
    self->looks = g_steal_pointer(&harmless);
    self->bounds = bounds;
    self->has_come = FALSE;
    kl_photo_request_thumbnails(self->models->photo, self->looks, bounds);
}

static void on_thumbnail(KlTilePictures *self, const KlThumbnail *thumbnail)
{
    self->has_come = TRUE;
    g_hash_table_insert(self->textures, GINT_TO_POINTER(thumbnail->index),
                        kl_ui_texture_new(thumbnail->size, thumbnail->pixels));
    g_signal_emit(self, changed_signal, 0, thumbnail->index);
}

static void on_opened(KlTilePictures *self)
{
    drop_from(self, 0);
}

KlTilePictures *kl_tile_pictures_new(const KlModels *models)
{
    KlTilePictures *self = g_object_new(KL_TYPE_TILE_PICTURES, NULL);

    self->models = models;
    kl_follow(models->photo, "thumbnail", on_thumbnail, self);
    kl_follow(models->photo, "opened", on_opened, self);
    return self;
}

static void kl_tile_pictures_finalize(GObject *object)
{
    KlTilePictures *self = KL_TILE_PICTURES(object);

    g_hash_table_unref(self->textures);
    g_array_unref(self->stack);
    g_ptr_array_unref(self->looks);
    G_OBJECT_CLASS(kl_tile_pictures_parent_class)->finalize(object);
}

static void kl_tile_pictures_class_init(KlTilePicturesClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_tile_pictures_finalize;
    changed_signal = kl_signal_new(KL_TYPE_TILE_PICTURES, "changed", G_TYPE_UINT);
}

static void kl_tile_pictures_init(KlTilePictures *self)
{
    self->textures = g_hash_table_new_full(NULL, NULL, NULL, g_object_unref);
    self->stack = kl_recipe_new();
    self->looks = kl_recipe_list_new();
}
