/* Standard input and output go by way of temporary files with no name. So a picture can be read
 * twice, a writer can seek, and a failure leaves nothing in the pipe. */
#pragma once

#include <glib.h>
#include <stdio.h>

#define KL_STANDARD_OUTPUT "/dev/stdout"

/* Puts all of standard input in such a file, which becomes standard input. */
gboolean kl_spool_input(GError **error);

/* For standard output. It is shared with the processes that are forked later. */
typedef struct {
    FILE *stream;
    gboolean is_sent; /* at least in part */
    int output_fd;    /* what standard output was */
} KlSpool;

/* It lasts as long as the process. */
KlSpool *kl_spool_new(GError **error);

/* Throws away what another process has left in it. */
gboolean kl_spool_empty(KlSpool *self, GError **error);

/* After a failure to write to either file, says where they are. */
void kl_spool_tell_folder(void);

gboolean kl_spool_send(KlSpool *self, GError **error);
