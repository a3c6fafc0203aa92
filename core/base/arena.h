/* Memory that is freed all at once, for the many small parts of a compiled filter. */
#pragma once

#include <glib.h>

typedef GPtrArray KlArena;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlArena, g_ptr_array_unref)

static inline KlArena *kl_arena_new(void)
{
    return g_ptr_array_new_with_free_func(g_free);
}

/* Takes @memory, which came from g_malloc(), and returns it. */
static inline void *kl_arena_take(KlArena *self, void *memory)
{
    g_ptr_array_add(self, memory);
    return memory;
}

/* Zeroed. */
#define kl_arena_array(self, Type, count) ((Type *)kl_arena_take(self, g_new0(Type, count)))

#define kl_arena_printf(self, ...) ((char *)kl_arena_take(self, g_strdup_printf(__VA_ARGS__)))
