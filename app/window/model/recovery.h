/* What a window has open, noted in its own folder so that the next start can take over if it is
 * killed. */
#pragma once

#include "window/model/album.h"
#include "window/model/keeper.h"

#define KL_TYPE_RECOVERY (kl_recovery_get_type())
G_DECLARE_FINAL_TYPE(KlRecovery, kl_recovery, KL, RECOVERY, GObject)

/* What a killed window had. */
typedef struct {
    KlOwnFolder *folder;
    GPtrArray *photos; /* of GFile: the album's */
    GFile *open;       /* NULL for the sample */
    KlRecipe *recipe;  /* NULL unless its stack was no photo's own */
} KlRemains;

/* Takes over from the last window that had any of @files open, or a photo in such a folder. If
 * there are none, any window will do, unless @is_choosy. Leaves @remains empty otherwise. */
void kl_remains_claim(KlRemains *remains, const GPtrArray *files, gboolean is_choosy);
void kl_remains_clear(KlRemains *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KlRemains, kl_remains_clear)

/* Keeps the note up to date. Borrows all four. */
KlRecovery *kl_recovery_new(KlArchive *archive, KlAlbum *album, KlKeeper *keeper,
                            KlDocument *document);
