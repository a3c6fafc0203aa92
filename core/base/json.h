/* JSON that users wrote. */
#pragma once

#include <json-glib/json-glib.h>

#define KL_MAX_JSON_BYTES (16 << 20)

/* Fails with KL_ERROR_FILE, and says where; or with KL_ERROR_TOO_LARGE. */
JsonNode *kl_json_parse(const char *text, gsize size_bytes, GError **error);
