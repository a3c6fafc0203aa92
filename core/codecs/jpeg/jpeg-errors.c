#include "codecs/jpeg/jpeg-errors.h"

#include "base/error.h"
#include "base/file.h"
#include "codecs/codec-private.h"

#include <glib/gi18n-lib.h>
#include <jerror.h>

static void on_error(j_common_ptr jpeg)
{
    KlJpegErrors *self = (KlJpegErrors *)jpeg->err;
    int code = jpeg->err->msg_code;
    char message[JMSG_LENGTH_MAX];

    jpeg->err->format_message(jpeg, message);
    if (code == JERR_FILE_WRITE)
        kl_file_fail_errno(self->error);
    else if (self->ran_out)
        kl_codec_fail_truncated(self->error);
    else if (code == JERR_FRACT_SAMPLE_NOTIMPL || code == JERR_CONVERSION_NOTIMPL)
        g_set_error(self->error, KL_ERROR, KL_ERROR_FILE, _("Unsupported kind of JPEG (%s)"),
                    message);
    else
        kl_codec_fail_invalid("JPEG", message, self->error);
    longjmp(self->escape, 1);
}

/* libjpeg only warns when it has to make pixels up. To us that is an error. */
static void on_message(j_common_ptr jpeg, int level)
{
    int code = jpeg->err->msg_code;

    if (code == JWRN_JPEG_EOF)
        ((KlJpegErrors *)jpeg->err)->ran_out = TRUE;
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)
        on_error(jpeg);
}

struct jpeg_error_mgr *kl_jpeg_errors_init(KlJpegErrors *self, GError **error)
{
    *self = (KlJpegErrors){ .error = error };
    jpeg_std_error(&self->manager);
    self->manager.error_exit = on_error;
    self->manager.emit_message = on_message;
    return &self->manager;
}
