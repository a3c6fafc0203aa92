/* Reads a model's file in a process of its own. A model may take gigabytes or minutes to load, and
 * a window needs only its outline. */
#pragma once

#include "engine/protocol/protocol.h"
#include "scripts/source.h"

/* A KlModelOpener. It waits for that process, so give it a thread. A model for digits is refused
 * with KL_DIGIT_MODEL_ERROR. */
const KlFilter *kl_model_reader_open(const char *path, GError **error);
