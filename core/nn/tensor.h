/* Arrays of numbers with up to six axes, on the host or pinned to a device. */
#pragma once

#include "compute/device.h"
#include "nn/data-type.h"

#define KL_MAX_RANK 6
#define KL_MAX_ELEMENTS (1 << 30) /* so that an int can index any tensor */
#define KL_DIM_UNKNOWN (-1)       /* only in what a model declares */

/* The last axis varies fastest. Rank 0 is a single number. */
typedef struct {
    int rank;
    int dims[KL_MAX_RANK];
} KlShape;

/* Such as KL_SHAPE(1, 1, 28, 28). */
#define KL_SHAPE(...) ((KlShape){ sizeof((int[]){ __VA_ARGS__ }) / sizeof(int), { __VA_ARGS__ } })

/* Makes a shape of numbers from outside. Fails beyond the limits above, or if one is negative. */
gboolean kl_shape_init(KlShape *self, const gint64 *dims, gsize rank, GError **error);
gboolean kl_shape_check(KlShape self, GError **error);

/* The product of the axes from @first up to, but not including, @end. */
int kl_shape_product(KlShape self, int first, int end);
int kl_shape_elements(KlShape self);
gboolean kl_shape_equal(KlShape a, KlShape b);

/* Such as "[?, 1, 28, 28]". Free with g_free(). */
char *kl_shape_to_string(KlShape self);

/* "float32" or "int64". */
const char *kl_tensor_type_name(KlTensorType type);

static inline gsize kl_tensor_type_bytes(KlTensorType type)
{
    return type == KL_TENSOR_INT64 ? sizeof(gint64) : sizeof(float);
}

/* Reference counted. One that is pinned to a device belongs to that device's thread, and must be
 * released before the device is. Others only read these fields. */
typedef struct KlTensor KlTensor;
struct KlTensor {
    KlTensorType type;
    KlShape shape;
    KlDevice *device;     /* NULL on the host */
    void *data;           /* NULL on an OpenCL device */
    cl_mem memory;        /* only on an OpenCL device; the elements start at offset 0 */
    KlTensor *owner;      /* of the storage, if that is shared */
    KlDataType data_type; /* in its file, or of the output that it is; else float32 or int64 */
};

/* Uninitialised. On the host if @device is NULL. */
KlTensor *kl_tensor_new(KlDevice *device, KlTensorType type, KlShape shape, GError **error);

/* A host tensor that holds a copy of @elements. */
KlTensor *kl_tensor_new_from(KlTensorType type, KlShape shape, const void *elements,
                             GError **error);

/* A host tensor of the elements as a file stores them, which are left unset if @stored is NULL. */
KlTensor *kl_tensor_new_stored(KlDataType data_type, KlShape shape, const guint8 *stored,
                               int byte_order, GError **error);

/* The elements of a host tensor as a little-endian file stores them. */
gsize kl_tensor_stored_bytes(const KlTensor *self);
void kl_tensor_store(const KlTensor *self, guint8 *stored);

/* A type and a shape with no elements, until kl_tensor_share() gives it those of @storage. */
KlTensor *kl_tensor_new_placeholder(KlTensorType type, KlShape shape);
void kl_tensor_share(KlTensor *self, KlTensor *storage);

KlTensor *kl_tensor_ref(KlTensor *self);
void kl_tensor_unref(KlTensor *self); /* @self may be NULL */

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlTensor, kl_tensor_unref)

gsize kl_tensor_size_bytes(const KlTensor *self);

/* The same elements, not a copy, in another shape of the same size. */
KlTensor *kl_tensor_reshape(KlTensor *self, KlShape shape, GError **error);

/* A copy of a host tensor, whose axis i is axis @order[i] of @self. */
KlTensor *kl_tensor_transpose(const KlTensor *self, const int *order, GError **error);

/* Move the first @count elements from or to host memory. Both wait for the device's queued work,
 * and allocate nothing. */
gboolean kl_tensor_write(KlTensor *self, const void *elements, int count, GError **error);
gboolean kl_tensor_read(const KlTensor *self, void *elements, int count, GError **error);

/* On OpenCL these are only queued. A copy is between tensors of one size on one device. */
gboolean kl_tensor_copy(KlTensor *self, const KlTensor *src, GError **error);
gboolean kl_tensor_zero(KlTensor *self, GError **error);

/* A copy of any tensor, on the host. */
KlTensor *kl_tensor_download(const KlTensor *self, GError **error);
