/* Some libraries print to standard error whatever they are told. It is led nowhere while they run,
 * and our own messages wait for that to end. Any thread may call these. */
#pragma once

/* Several threads may be between these two at once. */
void kl_stderr_mute(void);
void kl_stderr_unmute(void);

/* Around writing a message. */
void kl_stderr_lock(void);
void kl_stderr_unlock(void);

/* For last words: restores standard error at once, and keeps it locked. */
void kl_stderr_seize(void);
