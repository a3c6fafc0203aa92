/* Looking into a script's tensors and buffers, whatever its language. A filter from
 * kl_script_show_tensor() offers them as it runs, and writes no result of its own. The one that it
 * is named for becomes the picture; or if the watch wishes for a point, each is read there. */
#pragma once

#include "filter/news.h"

/* Whether an offer of the tensor @name would be taken up. */
gboolean kl_job_wants_tensor(const KlJob *job, const char *name);

typedef struct {
    const char *name;
    const char *type; /* of an element, as the user would write it: "float4" */
    cl_mem memory;
    gsize offset_bytes;
    KlSize size; /* in elements; one row is 1-D */

    /* Each number. A float has 2, 4 or 8 bytes. */
    int number_bytes;
    gboolean is_float, is_signed;

    int lanes;           /* numbers in an element, up to KL_MAX_TENSOR_LANES */
    int step;            /* numbers from one element to the next, if more: 4 for a float3 */
    gboolean is_planar;  /* instead, each lane has a plane of its own */
    gboolean blue_first; /* for showing it */
} KlOfferedBuffer;

/* Does nothing unless it is wanted. It waits for what is queued. */
gboolean kl_job_offer_buffer(const KlJob *job, const KlOfferedBuffer *buffer, GError **error);

/* A tensor on the host. */
typedef struct KlTensorReader KlTensorReader;

struct KlTensorReader {
    const char *name, *type;
    KlSize size;
    gboolean is_flat, is_float, blue_first;
    int lanes;
    double full_level; /* 255 or 65535, if all its numbers are of such a type; else 0 */
    double (*read)(const KlTensorReader *self, int x, int y, int lane); /* on any thread */
    const void *data;
};

/* The element that lies at @point, from 0 to 1, of a tensor of @size. */
KlRect kl_tensor_element_at(KlSize size, KlPoint point);

/* For one that is wanted. With a wished point, only that element of a 2-D tensor is read. */
gboolean kl_job_offer_tensor(const KlJob *job, const KlTensorReader *tensor, GError **error);

/* Fills the job's area with its part of a picture of @tensor, whose @facts have a range. */
gboolean kl_tensor_paint(const KlJob *job, const KlTensorReader *tensor, const KlTensorFacts *facts,
                         GError **error);
