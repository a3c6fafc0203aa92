/* Which files of a batch have been written. It tells the user after a signal, and lets a batch go
 * on after the process that began it was lost, without filtering any file twice. */
#pragma once

#include <glib.h>

typedef struct KlLedger KlLedger;

/* Notes which files @outputs are now. It lasts as long as the process. */
KlLedger *kl_ledger_new(char *const *outputs);

/* Whether output @index has been written since, by any process. */
gboolean kl_ledger_is_written(const KlLedger *self, guint index);

/* From now on, a signal ends the process, which first says what @self then holds. See
 * kl_interrupt_watch(). */
void kl_ledger_tell_on_signal(KlLedger *self);
