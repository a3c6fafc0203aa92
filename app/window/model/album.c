#include "window/model/album.h"

#include "window/model/object.h"

G_DEFINE_FINAL_TYPE(KlSlide, kl_slide, G_TYPE_OBJECT)

static void kl_slide_finalize(GObject *object)
{
    g_object_unref(KL_SLIDE(object)->file);
    g_bytes_unref(KL_SLIDE(object)->picture);
    G_OBJECT_CLASS(kl_slide_parent_class)->finalize(object);
}

static void kl_slide_class_init(KlSlideClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_slide_finalize;
    kl_signal_new(KL_TYPE_SLIDE, "changed", G_TYPE_NONE);
}

static void kl_slide_init(KlSlide *self)
{
}

struct _KlAlbum {
    GObject parent;
    GListStore *list;
    GHashTable *places; /* GFile → its index */
    int position;
};

G_DEFINE_FINAL_TYPE(KlAlbum, kl_album, G_TYPE_OBJECT)

static guint wanted_signal;

GListModel *kl_album_slides(KlAlbum *self)
{
    return G_LIST_MODEL(self->list);
}

guint kl_album_count(KlAlbum *self)
{
    return g_list_model_get_n_items(G_LIST_MODEL(self->list));
}

KlSlide *kl_album_slide(KlAlbum *self, guint index)
{
    KlSlide *slide = g_list_model_get_item(G_LIST_MODEL(self->list), index);

    if (slide)
        g_object_unref(slide); /* the list keeps it */
    return slide;
}

/* -1 if there is none. */
static int index_of(KlAlbum *self, GFile *file)
{
    void *index = NULL;

    return file && g_hash_table_lookup_extended(self->places, file, NULL, &index)
               ? GPOINTER_TO_INT(index)
               : -1;
}

KlSlide *kl_album_find(KlAlbum *self, GFile *file)
{
    return kl_album_slide(self, index_of(self, file));
}

guint kl_album_position(KlAlbum *self)
{
    return self->position;
}

static void mark_current(KlAlbum *self, gboolean is_current)
{
    KlSlide *slide = kl_album_slide(self, self->position);

    if (!slide)
        return;
    slide->is_current = is_current;
    g_signal_emit_by_name(slide, "changed");
}

static void set_position(KlAlbum *self, int position)
{
    mark_current(self, FALSE);
    self->position = position;
    mark_current(self, TRUE);
    g_object_notify(G_OBJECT(self), "position");
}

static void go_to(KlAlbum *self, int position)
{
    set_position(self, position);
    g_signal_emit(self, wanted_signal, 0, kl_album_slide(self, position)->file);
}

gboolean kl_album_can_step(KlAlbum *self, int steps)
{
    return self->position + steps >= 0 && self->position + steps < (int)kl_album_count(self);
}

void kl_album_step(KlAlbum *self, int steps)
{
    if (kl_album_can_step(self, steps))
        go_to(self, self->position + steps);
}

void kl_album_fill(KlAlbum *self, const GPtrArray *files, GFile *first)
{
    g_autoptr(GPtrArray) slides = g_ptr_array_new_with_free_func(g_object_unref);

    g_hash_table_remove_all(self->places);
    for (guint i = 0; i < files->len; i++) {
        if (g_hash_table_contains(self->places, files->pdata[i]))
            continue;

        KlSlide *slide = g_object_new(KL_TYPE_SLIDE, NULL);

        slide->file = g_object_ref(files->pdata[i]);
        g_hash_table_insert(self->places, slide->file, GINT_TO_POINTER(slides->len));
        g_ptr_array_add(slides, slide);
    }
    g_list_store_splice(self->list, 0, kl_album_count(self), slides->pdata, slides->len);
    if (slides->len > 0)
        go_to(self, MAX(index_of(self, first), 0));
}

void kl_album_note_open(KlAlbum *self, GFile *file)
{
    int index = index_of(self, file);

    if (index >= 0) {
        set_position(self, index);
    } else {
        g_hash_table_remove_all(self->places);
        g_list_store_remove_all(self->list);
    }
}

static void kl_album_finalize(GObject *object)
{
    g_hash_table_unref(KL_ALBUM(object)->places);
    g_object_unref(KL_ALBUM(object)->list);
    G_OBJECT_CLASS(kl_album_parent_class)->finalize(object);
}

static void kl_album_class_init(KlAlbumClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_album_finalize;
    kl_property_new(class, "position", G_TYPE_INT, offsetof(KlAlbum, position));
    wanted_signal = kl_signal_new(KL_TYPE_ALBUM, "wanted", G_TYPE_FILE);
}

static void kl_album_init(KlAlbum *self)
{
    self->list = g_list_store_new(KL_TYPE_SLIDE);
    self->places = g_hash_table_new(g_file_hash, (GEqualFunc)g_file_equal);
}
