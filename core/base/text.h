/* Text for people and for other programs. */
#pragma once

#include <glib.h>

/* Selects the user's language. Every program calls it first. Numbers keep the decimal point in
 * every locale, so that what is shown can be typed back into a command or a recipe. */
void kl_text_init(void);

/* The shortest decimal form that reads back as @value. Free with g_free(). */
char *kl_text_from_number(double value);

/* @word as one argument of a shell command, quoted only if it needs to be. Free with g_free(). */
char *kl_text_shell_word(const char *word);
