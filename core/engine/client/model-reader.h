/* Reads a model's file in a process of its own. A model may take gigabytes or minutes to load, and
 * a window needs only its outline. */
#pragma once

#include "scripts/source.h"

#define KL_READ_MODEL_OPTION "--read-model"

/* For a model that is no image filter, but takes the picture of a digit. */
#define KL_DIGIT_MODEL_ERROR (kl_digit_model_error_quark())

GQuark kl_digit_model_error_quark(void);

/* A KlModelOpener. It waits for that process, so give it a thread. */
const KlFilter *kl_model_reader_open(const char *path, GError **error);

/* What the helper program does with that option. Returns its exit status. */
int kl_model_reader_main(const char *path);
