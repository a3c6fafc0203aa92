#include "cli/spool.h"

#include "base/file.h"
#include "cli/cli.h"
#include "cli/inputs.h"

#include <fcntl.h>
#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>
#include <glib/gi18n.h>
#include <sys/mman.h>
#include <unistd.h>

/* -1 after an error. */
static int open_nameless(GError **error)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("kernlens-XXXXXX", &path, error);

    if (fd >= 0)
        unlink(path);
    return fd;
}

static gboolean copy_all(int to, int from, const char *name, GError **error)
{
    g_autoptr(GInputStream) input = g_unix_input_stream_new(from, FALSE);
    g_autoptr(GOutputStream) output = g_unix_output_stream_new(to, FALSE);

    if (g_output_stream_splice(output, input, G_OUTPUT_STREAM_SPLICE_NONE, NULL, error) >= 0)
        return TRUE;
    kl_file_prefix_error(error, name);
    return FALSE;
}

void kl_spool_tell_folder(void)
{
    kl_cli_say_of(g_get_tmp_dir(),
                  _("A piped picture must fit in this folder. TMPDIR names another"));
}

gboolean kl_spool_input(GError **error)
{
    int fd = open_nameless(error);

    if (fd < 0)
        return FALSE;

    gboolean done = copy_all(fd, STDIN_FILENO, KL_STANDARD_INPUT, error) &&
                    (dup2(fd, STDIN_FILENO) >= 0 || kl_file_fail_errno(error));

    if (!done && lseek(fd, 0, SEEK_CUR) > 0)
        kl_spool_tell_folder();
    close(fd);
    return done;
}

/* What a kernel prints must not land in the picture, so it goes to standard error. */
static gboolean set_output_aside(KlSpool *self)
{
    self->output_fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    return self->output_fd >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
}

KlSpool *kl_spool_new(GError **error)
{
    int fd = open_nameless(error);

    if (fd < 0)
        return NULL;

    KlSpool *self =
        mmap(NULL, sizeof *self, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    if (self != MAP_FAILED && (self->stream = fdopen(fd, "wb")) && set_output_aside(self))
        return self;
    kl_file_fail_errno(error);
    close(fd);
    return NULL;
}

gboolean kl_spool_empty(KlSpool *self, GError **error)
{
    int fd = fileno(self->stream);

    return (lseek(fd, 0, SEEK_SET) == 0 && ftruncate(fd, 0) == 0) || kl_file_fail_errno(error);
}

gboolean kl_spool_send(KlSpool *self, GError **error)
{
    self->is_sent = TRUE;
    lseek(fileno(self->stream), 0, SEEK_SET);
    return copy_all(self->output_fd, fileno(self->stream), KL_STANDARD_OUTPUT, error);
}
