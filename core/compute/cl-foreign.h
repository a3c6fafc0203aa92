/* Memory for kernels that are not ours. */
#pragma once

#include "compute/cl.h"

/* As kl_cl_alloc(). Where kernels run in this process, no index that an int can hold leads from it
 * to other memory: such a kernel crashes at once, and spoils nothing. */
cl_mem kl_cl_alloc_fenced(KlCl *self, gsize size_bytes, GError **error);

/* An image2d_t of four channels, filled from @buffer. Fails with KL_ERROR_TOO_LARGE if the device
 * has none of that @size. Release with clReleaseMemObject(). */
cl_mem kl_cl_image_new(KlCl *self, cl_channel_type type, KlSize size, cl_mem buffer,
                       GError **error);

gboolean kl_cl_image_copy_to(KlCl *self, cl_mem image, KlSize size, cl_mem buffer, GError **error);

/* It repeats the edges. With @is_normalized, it also interpolates. Release with clReleaseSampler().
 */
cl_sampler kl_cl_sampler_new(KlCl *self, gboolean is_normalized, GError **error);
