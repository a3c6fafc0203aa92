#include "cli/ledger.h"

#include "base/interrupt.h"
#include "base/stderr.h"
#include "cli/progress-bar.h"

#include <glib/gi18n.h>
#include <sys/stat.h>
#include <unistd.h>

struct KlLedger {
    char **outputs;
    ino_t *inodes;
    guint count;
};

/* A result replaces the old file in one step, so a name leads to another inode once it is whole. */
static ino_t inode_of(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? status.st_ino : 0;
}

KlLedger *kl_ledger_new(char *const *outputs)
{
    KlLedger *self = g_new(KlLedger, 1);

    self->outputs = g_strdupv((char **)outputs);
    self->count = g_strv_length(self->outputs);
    self->inodes = g_new(ino_t, self->count);
    for (guint i = 0; i < self->count; i++)
        self->inodes[i] = inode_of(outputs[i]);
    return self;
}

gboolean kl_ledger_is_written(const KlLedger *self, guint index)
{
    return inode_of(self->outputs[index]) != self->inodes[index];
}

/* Files finish out of order, and one that was replaced must not be done again; so the list is
 * exact. It has a line for each run of them. */
static void tell(void *data)
{
    const KlLedger *self = data;
    g_autoptr(GString) list = g_string_new(NULL);
    guint written = 0;

    for (guint first = 0, end = 0; first < self->count; first = end + 1) {
        for (end = first; end < self->count && kl_ledger_is_written(self, end);)
            end++;
        if (end == first)
            continue;

        g_autofree char *from = g_filename_display_name(self->outputs[first]);
        g_autofree char *to = g_filename_display_name(self->outputs[end - 1]);

        /* Translators: the first and the last of some files. */
        g_autofree char *run = g_strdup_printf(_("%s to %s"), from, to);

        g_string_append_printf(list, "  %s\n", end - first == 1 ? from : run);
        written += end - first;
    }

    g_autofree char *summary =
        g_strdup_printf(ngettext("Stopped, with %u of %u file written",
                                 "Stopped, with %u of %u files written", self->count),
                        written, self->count);

    kl_stderr_seize();
    g_printerr("%skernlens-cli: %s\n%s", isatty(STDERR_FILENO) ? KL_CLEAR_LINE : "", summary,
               list->str);
}

void kl_ledger_tell_on_signal(KlLedger *self)
{
    kl_interrupt_watch(tell, self);
}
