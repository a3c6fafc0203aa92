/* What people bring from C, GLSL and Python, and how MFG says the same. These are only asked once
 * something is wrong, so no word is reserved for them. */
#pragma once

#include "mfg/syntax/parser.h"

/* The message for a @name that is not defined, if it is well known elsewhere; or NULL. */
const char *kl_slip_explain_name(KlContext *context, const char *name);

/* The parser cannot go on. Fails if the statement so far shows why, and otherwise returns. */
void kl_slip_explain_statement(KlParser *p);

#define KL_SLIP_EXTENT N_("A tensor’s width is t.extent(0), and its height t.extent(1)")
