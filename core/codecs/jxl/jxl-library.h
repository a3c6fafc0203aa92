/* libjxl, which is loaded on first need. */
#pragma once

#include "codecs/library.h"

#include <jxl/decode.h>
#include <jxl/encode.h>

/* clang-format off */
#define KL_JXL_FUNCTIONS(F) \
    F(Jxl, ColorEncodingSetToLinearSRGB) \
    F(Jxl, ColorEncodingSetToSRGB) \
    F(Jxl, DecoderCreate) \
    F(Jxl, DecoderDestroy) \
    F(Jxl, DecoderGetBasicInfo) \
    F(Jxl, DecoderGetColorAsEncodedProfile) \
    F(Jxl, DecoderGetColorAsICCProfile) \
    F(Jxl, DecoderGetExtraChannelInfo) \
    F(Jxl, DecoderGetFrameHeader) \
    F(Jxl, DecoderGetICCProfileSize) \
    F(Jxl, DecoderProcessInput) \
    F(Jxl, DecoderReleaseBoxBuffer) \
    F(Jxl, DecoderSetBoxBuffer) \
    F(Jxl, DecoderSetCoalescing) \
    F(Jxl, DecoderSetDecompressBoxes) \
    F(Jxl, DecoderSetImageOutCallback) \
    F(Jxl, DecoderSetInput) \
    F(Jxl, DecoderSetKeepOrientation) \
    F(Jxl, DecoderSetParallelRunner) \
    F(Jxl, DecoderSetPreferredColorProfile) \
    F(Jxl, DecoderSetUnpremultiplyAlpha) \
    F(Jxl, DecoderSubscribeEvents) \
    F(Jxl, EncoderAddImageFrame) \
    F(Jxl, EncoderCloseInput) \
    F(Jxl, EncoderCreate) \
    F(Jxl, EncoderDestroy) \
    F(Jxl, EncoderFrameSettingsCreate) \
    F(Jxl, EncoderFrameSettingsSetOption) \
    F(Jxl, EncoderInitBasicInfo) \
    F(Jxl, EncoderProcessOutput) \
    F(Jxl, EncoderSetBasicInfo) \
    F(Jxl, EncoderSetCodestreamLevel) \
    F(Jxl, EncoderSetColorEncoding) \
    F(Jxl, EncoderSetFrameDistance) \
    F(Jxl, EncoderSetFrameLossless) \
    F(Jxl, EncoderSetICCProfile) \
    F(Jxl, EncoderSetParallelRunner)
/* clang-format on */

typedef struct {
    KL_JXL_FUNCTIONS(KL_LIBRARY_POINTER)
} KlJxlFunctions;

extern KlJxlFunctions kl_jxl;

#define KL_JXL_NAME "JPEG XL"

gboolean kl_jxl_load(GError **error);

/* A JxlParallelRunner on our own threads. */
JxlParallelRetCode kl_jxl_run(void *unused, void *work, JxlParallelRunInit init,
                              JxlParallelRunFunction func, uint32_t start, uint32_t end);
