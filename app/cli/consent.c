#include "cli/consent.h"

#include "base/error.h"
#include "cli/cli.h"
#include "jobs/clashes.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

static gboolean ask(const char *situation)
{
    char answer[64] = "";

    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return FALSE;
    /* Translators: %s says which files exist. The answer is y or n in every language. */
    g_autofree char *question = g_strdup_printf(_("%s. Replace? [y/N]"), situation);

    g_printerr("kernlens-cli: %s ", question);
    if (!fgets(answer, sizeof answer, stdin))
        g_printerr("\n");
    g_strstrip(answer);
    return g_ascii_strcasecmp(answer, "y") == 0 || g_ascii_strcasecmp(answer, "yes") == 0;
}

/* @first is one of the @count that exist. */
static gboolean get_leave(const char *first, int count, GError **error)
{
    g_autofree char *name = g_filename_display_name(first);
    g_autofree char *situation =
        count == 1 ? g_strdup_printf(_("“%s” exists already"), name)
                   : g_strdup_printf(ngettext("%d output exists already, such as “%s”",
                                              "%d outputs exist already, such as “%s”", count),
                                     count, name);

    return ask(situation) ||
           kl_fail(error, KL_ERROR_USAGE,
                   /* Translators: %s says which files exist. */
                   _("%s, so nothing was written. Add --overwrite or --skip-existing"), situation);
}

static void say_skipped(int count)
{
    g_autofree char *message =
        g_strdup_printf(ngettext("Skipped %d output that exists already",
                                 "Skipped %d outputs that exist already", count),
                        count);

    kl_cli_say(message);
}

gboolean *kl_consent_settle(const KlConsent *self, char *const *inputs, char *const *outputs,
                            GError **error)
{
    g_autofree KlClash *clashes = kl_clashes_find(inputs, outputs);
    g_autofree gboolean *skipped = g_new0(gboolean, g_strv_length((char **)outputs));
    const char *first = NULL;
    int count = 0;

    if (self->overwrite && self->skip_existing) {
        g_set_error(error, KL_ERROR, KL_ERROR_USAGE,
                    _("Choose either --overwrite or --skip-existing"));
        return NULL;
    }
    for (int i = 0; outputs[i] && !self->overwrite; i++) {
        if (clashes[i] != KL_CLASH_OLD_FILE)
            continue;
        skipped[i] = self->skip_existing;
        first = first ? first : outputs[i];
        count++;
    }
    if (count > 0 && self->skip_existing)
        say_skipped(count);
    else if (count > 0 && !get_leave(first, count, error))
        return NULL;
    return g_steal_pointer(&skipped);
}
