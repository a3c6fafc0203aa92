/* How a program that writes files ends on Ctrl+C, a kill or a closed terminal: at once, with no
 * file half written and none hidden. */
#pragma once

#include <signal.h>

/* Adds those signals to @set, except any that the process was told to ignore, as by nohup. */
void kl_interrupt_add_signals(sigset_t *set);

/* Call it once, before any thread has been started. On such a signal, no more files are committed,
 * the optional @last_words are called on a thread of their own, and the process dies of the signal.
 */
void kl_interrupt_watch(void (*last_words)(void *data), void *data);
