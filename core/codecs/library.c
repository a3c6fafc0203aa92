#include "codecs/library.h"

#include "base/error.h"

#include <dlfcn.h>
#include <glib/gi18n-lib.h>

static gboolean find_functions(const KlLibrary *self)
{
    void *handle = dlopen(self->file, RTLD_LAZY | RTLD_LOCAL);
    void **pointers = self->pointers;

    for (int i = 0; handle && self->names[i]; i++) {
        pointers[i] = dlsym(handle, self->names[i]);
        if (!pointers[i])
            return FALSE;
    }
    return handle != NULL;
}

gboolean kl_library_load(KlLibrary *self, const char *format_name, GError **error)
{
    if (g_once_init_enter(&self->is_tried)) {
        if (!find_functions(self))
            self->failure = g_utf8_make_valid(dlerror(), -1);
        else if (self->start)
            self->start();
        g_once_init_leave(&self->is_tried, TRUE);
    }
    return !self->failure ||
           kl_fail(
               error, KL_ERROR_FILE,
               /* Translators: a file format such as HEIC, a library, and the system's reason. */
               _("%s files need the library %s, which could not be loaded: %s"), format_name,
               self->file, self->failure);
}
