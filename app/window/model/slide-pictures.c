#include "window/model/slide-pictures.h"

#include "engine/client/glancer.h"
#include "window/model/object.h"

enum {
    AHEAD = 12, /* so many to each side of the view get a picture too */
    KEPT = 150, /* and so many keep theirs */
};

struct _KlSlidePictures {
    GObject parent;
    KlAlbum *album;
    KlArchive *archive;
    KlGlancer *glancer;
    int first, last;
    KlSize bounds;
    KlSlide *busy;           /* the one in the making, or NULL */
    gboolean is_outdated;    /* its edits have changed since */
    gboolean is_left_behind; /* the view has gone far from it */
};

G_DEFINE_FINAL_TYPE(KlSlidePictures, kl_slide_pictures, G_TYPE_OBJECT)

static void pump(KlSlidePictures *self);

static void on_glanced(GBytes *pixels, KlSize size, const GError *error, void *data)
{
    KlSlidePictures *self = data;
    g_autoptr(KlSlide) slide = g_steal_pointer(&self->busy);

    g_bytes_unref(slide->picture);
    slide->picture = self->is_left_behind ? NULL : kl_bytes_ref(pixels);
    slide->picture_size = size;
    slide->is_fresh = !self->is_outdated;
    g_signal_emit_by_name(slide, "changed");
    pump(self);
}

static void on_stack_read(KlStoredStack *stack, guint count, void *data)
{
    KlSlidePictures *self = data;
    g_autoptr(KlRecipe) nothing = kl_recipe_new();
    const char *path = g_file_peek_path(self->busy->file);

    self->busy->is_edited = stack->recipe && (stack->recipe->len > 0 || stack->trouble);
    if (path)
        kl_glancer_ask(self->glancer, path, stack->recipe ? stack->recipe : nothing, self->bounds);
    else
        on_glanced(NULL, self->bounds, NULL, self);
}

static KlSlide *first_stale(KlSlidePictures *self, int from, int to, int step)
{
    for (int i = from; i != to + step; i += step) {
        KlSlide *slide = kl_album_slide(self->album, i);

        if (slide && !slide->is_fresh)
            return slide;
    }
    return NULL;
}

static void pump(KlSlidePictures *self)
{
    if (self->busy || self->bounds.width == 0)
        return;

    KlSlide *slide = first_stale(self, self->first, self->last + AHEAD, 1);

    if (!slide && !(slide = first_stale(self, self->first, self->first - AHEAD, -1)))
        return;

    g_autoptr(KlOriginal) original = kl_original_new(slide->file, NULL);
    g_autoptr(GPtrArray) photos = kl_original_list_of(original);

    self->busy = g_object_ref(slide);
    self->is_outdated = self->is_left_behind = FALSE;
    kl_archive_read(self->archive, photos, FALSE, on_stack_read, self);
}

static void outdate(KlSlidePictures *self, KlSlide *slide)
{
    slide->is_fresh = FALSE;
    self->is_outdated |= slide == self->busy;
}

static void on_edits_changed(KlSlidePictures *self, GFile *file)
{
    for (guint i = 0; !file && i < kl_album_count(self->album); i++)
        outdate(self, kl_album_slide(self->album, i));
    if (kl_album_find(self->album, file))
        outdate(self, kl_album_find(self->album, file));
    pump(self);
}

void kl_slide_pictures_set_view(KlSlidePictures *self, int first, int last, KlSize bounds)
{
    for (int i = self->first - KEPT; i <= self->last + KEPT; i++) {
        KlSlide *slide =
            i < first - KEPT || i > last + KEPT ? kl_album_slide(self->album, i) : NULL;

        if (slide) {
            g_clear_pointer(&slide->picture, g_bytes_unref);
            outdate(self, slide);
            self->is_left_behind |= slide == self->busy;
        }
    }
    self->first = first;
    self->last = last;
    self->bounds = bounds;
    pump(self);
}

KlSlidePictures *kl_slide_pictures_new(KlAlbum *album, KlArchive *archive)
{
    KlSlidePictures *self = g_object_new(KL_TYPE_SLIDE_PICTURES, NULL);

    self->album = album;
    self->archive = archive;
    kl_follow(archive, "changed", on_edits_changed, self);
    kl_follow(kl_album_slides(album), "items-changed", pump, self);
    return self;
}

static void kl_slide_pictures_finalize(GObject *object)
{
    kl_glancer_free(KL_SLIDE_PICTURES(object)->glancer);
    g_clear_object(&KL_SLIDE_PICTURES(object)->busy);
    G_OBJECT_CLASS(kl_slide_pictures_parent_class)->finalize(object);
}

static void kl_slide_pictures_class_init(KlSlidePicturesClass *class)
{
    G_OBJECT_CLASS(class)->finalize = kl_slide_pictures_finalize;
}

static void kl_slide_pictures_init(KlSlidePictures *self)
{
    self->glancer = kl_glancer_new(on_glanced, self);
}
