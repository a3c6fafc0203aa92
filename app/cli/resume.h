/* How a batch goes on after the process that began it was lost, without doing any file twice, which
 * in place would filter it twice. */
#pragma once

#include <glib.h>

/* Notes which files @outputs are now. */
GArray *kl_resume_note(char *const *outputs);

/* Takes each of @outputs that has been written since the @notes out of it, and its input out of
 * @inputs. */
void kl_resume_skip_written(const GArray *notes, char **inputs, char **outputs);
