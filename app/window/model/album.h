/* The photos of the filmstrip, and the one that the user is at. It is
 * empty while a lone photo is open. Has the property "position", and emits "wanted" with the GFile
 * that is to be opened. */
#pragma once

#include "base/rect.h"

#include <gio/gio.h>

/* One photo. Emits "changed". */
#define KL_TYPE_SLIDE (kl_slide_get_type())
G_DECLARE_FINAL_TYPE(KlSlide, kl_slide, KL, SLIDE, GObject)

struct _KlSlide {
    GObject parent;
    GFile *file;
    GBytes *picture; /* in KL_FORMAT_DISPLAY, or NULL */
    KlSize picture_size;
    gboolean is_current; /* the user is at it */
    gboolean is_edited;
    gboolean is_fresh; /* all is up to date; with no picture, then, the file cannot be read */
};

#define KL_TYPE_ALBUM (kl_album_get_type())
G_DECLARE_FINAL_TYPE(KlAlbum, kl_album, KL, ALBUM, GObject)

/* Of KlSlide. Borrowed. */
GListModel *kl_album_slides(KlAlbum *self);
guint kl_album_count(KlAlbum *self);

/* NULL beyond either end. Borrowed. */
KlSlide *kl_album_slide(KlAlbum *self, guint index);

/* The slide of @file, or NULL. Borrowed. */
KlSlide *kl_album_find(KlAlbum *self, GFile *file);

/* Goes to @first, or to the first of @files if that is NULL or not among them. */
void kl_album_fill(KlAlbum *self, const GPtrArray *files, GFile *first);

/* A photo has opened by another way. Unless its @file, which may be NULL, is one of the album's, it
 * takes their place. */
void kl_album_note_open(KlAlbum *self, GFile *file);

guint kl_album_position(KlAlbum *self);
gboolean kl_album_can_step(KlAlbum *self, int steps);
void kl_album_step(KlAlbum *self, int steps);
