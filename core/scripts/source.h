/* The text of a filter, with the files that it uses: a plain value, so that a helper runs just what
 * the editor holds, whatever is on the disk. */
#pragma once

#include "filter/filter.h"

#define KL_MAX_SOURCE_BYTES (256 << 10)

typedef enum {
    KL_LANGUAGE_MFG,
    KL_LANGUAGE_OPENCL,
    KL_LANGUAGE_ONNX, /* see onnx/model-file.h */
    KL_LANGUAGE_CUBE, /* see cube/cube-file.h */
} KlLanguage;

struct KlFilterSource {
    KlLanguage language;
    char *path;        /* as the user gave it; it need not exist. For a bundled filter, ID.mfg */
    char *text;        /* UTF-8, with \n between lines and no byte-order mark */
    GHashTable *files; /* name → GBytes: strings.json, and pictures for load() */
    gboolean packaged; /* @files is all there is; else they are fetched from beside @path */
};

/* Whether @path ends in .mfg, .mar, .cl, .onnx or .cube, in any letter case. */
gboolean kl_filter_source_is_path(const char *path);
gboolean kl_filter_source_is_model(const char *path);

/* Whether it is one of the last two. */
gboolean kl_filter_source_has_no_code(const char *path);

/* With no files yet. The language follows from the extension of @path. */
KlFilterSource *kl_filter_source_new(const char *path, const char *text);

/* Reads an .mfg file, a .mar package, a .cl file, a model or a table. An error names the file. */
KlFilterSource *kl_filter_source_load(const char *path, GError **error);

/* The same, but an error does not name the file. A model may take long, and much memory. */
KlFilterSource *kl_filter_source_read(const char *path, GError **error);

KlFilterSource *kl_filter_source_copy(const KlFilterSource *self);
void kl_filter_source_free(KlFilterSource *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlFilterSource, kl_filter_source_free)

/* The real path of the file @name beside the filter; or NULL. Free with g_free(). */
char *kl_filter_source_locate(const KlFilterSource *self, const char *name);

/* The file @name of the filter's package or folder, never of another folder; it stays in
 * self->files, which owns it. Fails with G_FILE_ERROR_NOENT if there is none. */
GBytes *kl_filter_source_fetch(KlFilterSource *self, const char *name, GError **error);
