/* Libraries that take too long to load for every start: each is opened when a file first needs it.
 * A codec lists the functions that it calls, once, and gets a struct of pointers with the types
 * that the library's own header gives them:
 *
 *     #define FUNCTIONS(F) F(foo_, open) F(foo_, close)
 *
 *     static struct { FUNCTIONS(KL_LIBRARY_POINTER) } foo;
 *     static const char *const names[] = { FUNCTIONS(KL_LIBRARY_NAME) NULL };
 *     static KlLibrary library = { "libfoo.so.1", names, &foo };
 */
#pragma once

#include <glib.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares the name */
#define KL_LIBRARY_POINTER(prefix, name) __typeof__(prefix##name) *name;
#define KL_LIBRARY_NAME(prefix, name) #prefix #name,

typedef struct {
    const char *file;
    const char *const *names;
    void *pointers;
    void (*start)(void); /* optional; once they are set */

    gsize is_tried;
    char *failure;
} KlLibrary;

/* Any thread may call. The library stays for good. An error says that @format_name needs it. */
gboolean kl_library_load(KlLibrary *self, const char *format_name, GError **error);
