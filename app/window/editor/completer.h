/* Offers the names that core/assist finds: as the user types one, and for Ctrl+Space. */
#pragma once

#include <gtksourceview/gtksource.h>

#define KL_TYPE_COMPLETER (kl_completer_get_type())
G_DECLARE_FINAL_TYPE(KlCompleter, kl_completer, KL, COMPLETER, GObject)
