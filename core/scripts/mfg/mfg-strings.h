/* The texts that an MFG filter keeps in its strings.json, in the user's language. */
#pragma once

#include "scripts/source.h"

typedef struct KlStrings KlStrings;

/* NULL if the filter has none; and then with @error if that is because the file is damaged. */
KlStrings *kl_strings_load(KlFilterSource *source, GError **error);
void kl_strings_free(KlStrings *self);

/* Owned by @self, which may be NULL. NULL if no language that counts has @id. */
const char *kl_strings_find(const KlStrings *self, const char *id);
