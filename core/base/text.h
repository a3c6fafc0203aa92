/* Text for people and for other programs. */
#pragma once

#include <glib.h>

#define KL_BYTE_ORDER_MARK "\xef\xbb\xbf"

/* Selects the user's language. Every program calls it first. Numbers keep the decimal point in
 * every locale, so that what is shown can be typed back into a command or a recipe. */
void kl_text_init(void);

/* The shortest decimal form that reads back as @value. Free with g_free(). */
char *kl_text_from_number(double value);

/* @word as one argument of a shell command, quoted only if it needs to be. Free with g_free(). */
char *kl_text_shell_word(const char *word);

/* Fails with KL_ERROR_FILE, and says so, if a file's @text looks like UTF-16. It ends with a NUL.
 */
gboolean kl_text_check_not_utf16(const char *text, gsize size_bytes, GError **error);
