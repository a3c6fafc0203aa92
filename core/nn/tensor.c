#include "nn/tensor.h"

#include "base/error.h"
#include "base/memory.h"
#include "nn/walk.h"

#include <glib/gi18n-lib.h>

gboolean kl_shape_init(KlShape *self, const gint64 *dims, gsize rank, GError **error)
{
    gint64 product = 1;

    if (rank > KL_MAX_RANK)
        return kl_fail(error, KL_ERROR_TOO_LARGE, _("A tensor has more than %d axes"), KL_MAX_RANK);
    *self = (KlShape){ (int)rank };
    for (gsize i = 0; i < rank; i++) {
        if (dims[i] < 0)
            return kl_fail(error, KL_ERROR_FILE, _("A tensor has a negative size"));
        /* An empty axis does not excuse the others: every partial product must fit an int. */
        if (__builtin_mul_overflow(product, MAX(dims[i], 1), &product) || product > KL_MAX_ELEMENTS)
            return kl_fail(error, KL_ERROR_TOO_LARGE, _("A tensor has more than %d elements"),
                           KL_MAX_ELEMENTS);
        self->dims[i] = (int)dims[i];
    }
    return TRUE;
}

gboolean kl_shape_check(KlShape self, GError **error)
{
    gint64 dims[KL_MAX_RANK] = { 0 };

    for (int i = 0; i < MIN(self.rank, KL_MAX_RANK); i++)
        dims[i] = self.dims[i];
    return kl_shape_init(&self, dims, self.rank, error);
}

int kl_shape_product(KlShape self, int first, int end)
{
    int product = 1;

    for (int i = first; i < end; i++)
        product *= self.dims[i];
    return product;
}

int kl_shape_elements(KlShape self)
{
    return kl_shape_product(self, 0, self.rank);
}

gboolean kl_shape_equal(KlShape a, KlShape b)
{
    return a.rank == b.rank && memcmp(a.dims, b.dims, a.rank * sizeof *a.dims) == 0;
}

char *kl_shape_to_string(KlShape self)
{
    GString *text = g_string_new("[");

    for (int i = 0; i < self.rank; i++) {
        g_string_append(text, i ? ", " : "");
        if (self.dims[i] == KL_DIM_UNKNOWN)
            g_string_append_c(text, '?');
        else
            g_string_append_printf(text, "%d", self.dims[i]);
    }
    return g_string_free(g_string_append_c(text, ']'), FALSE);
}

const char *kl_tensor_type_name(KlTensorType type)
{
    return type == KL_TENSOR_INT64 ? "int64" : "float32";
}

KlTensor *kl_tensor_new_placeholder(KlTensorType type, KlShape shape)
{
    KlTensor *self = g_atomic_rc_box_new0(KlTensor);

    self->type = type;
    self->data_type = type == KL_TENSOR_INT64 ? KL_DATA_INT64 : KL_DATA_FLOAT32;
    self->shape = shape;
    return self;
}

KlTensor *kl_tensor_new(KlDevice *device, KlTensorType type, KlShape shape, GError **error)
{
    if (!kl_shape_check(shape, error))
        return NULL;

    g_autoptr(KlTensor) self = kl_tensor_new_placeholder(type, shape);
    KlCl *cl = device ? kl_device_cl(device) : NULL;
    /* Even an empty tensor has storage, which tells it from a placeholder. */
    gsize size_bytes = MAX(kl_tensor_size_bytes(self), sizeof(gint64));

    self->device = device;
    if (cl)
        self->memory = kl_cl_alloc(cl, size_bytes, error);
    else
        self->data = kl_memory_new(size_bytes, error);
    return self->memory || self->data ? g_steal_pointer(&self) : NULL;
}

KlTensor *kl_tensor_new_from(KlTensorType type, KlShape shape, const void *elements, GError **error)
{
    KlTensor *self = kl_tensor_new(NULL, type, shape, error);

    if (self)
        kl_tensor_write(self, elements, kl_shape_elements(shape), NULL);
    return self;
}

KlTensor *kl_tensor_new_stored(KlDataType data_type, KlShape shape, const guint8 *stored,
                               int byte_order, GError **error)
{
    KlTensor *self = kl_tensor_new(NULL, kl_data_type_held_as(data_type), shape, error);

    if (!self)
        return NULL;
    self->data_type = data_type;
    if (stored)
        kl_data_type_unpack(data_type, self->data, stored, kl_shape_elements(shape), byte_order);
    return self;
}

gsize kl_tensor_stored_bytes(const KlTensor *self)
{
    return (gsize)kl_shape_elements(self->shape) * kl_data_type_info(self->data_type)->size_bytes;
}

void kl_tensor_store(const KlTensor *self, guint8 *stored)
{
    kl_data_type_pack(self->data_type, stored, self->data, kl_shape_elements(self->shape));
}

void kl_tensor_share(KlTensor *self, KlTensor *storage)
{
    g_autoptr(KlTensor) previous = self->owner;

    g_assert(previous || (!self->data && !self->memory));
    g_assert(kl_tensor_size_bytes(self) <= kl_tensor_size_bytes(storage));
    self->device = storage->device;
    self->data = storage->data;
    self->memory = storage->memory;
    self->owner = kl_tensor_ref(storage->owner ? storage->owner : storage);
}

KlTensor *kl_tensor_ref(KlTensor *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void clear(void *data)
{
    KlTensor *self = data;

    if (self->owner)
        kl_tensor_unref(self->owner);
    else if (self->memory)
        clReleaseMemObject(self->memory);
    else
        g_aligned_free(self->data);
}

void kl_tensor_unref(KlTensor *self)
{
    if (self)
        g_atomic_rc_box_release_full(self, clear);
}

gsize kl_tensor_size_bytes(const KlTensor *self)
{
    return kl_shape_elements(self->shape) * kl_tensor_type_bytes(self->type);
}

KlTensor *kl_tensor_reshape(KlTensor *self, KlShape shape, GError **error)
{
    if (!kl_shape_check(shape, error))
        return NULL;
    if (kl_shape_elements(shape) != kl_shape_elements(self->shape)) {
        g_set_error(error, KL_ERROR, KL_ERROR_USAGE, _("The new shape holds %d elements, not %d"),
                    kl_shape_elements(shape), kl_shape_elements(self->shape));
        return NULL;
    }

    KlTensor *view = kl_tensor_new_placeholder(self->type, shape);

    kl_tensor_share(view, self);
    return view;
}

KlTensor *kl_tensor_transpose(const KlTensor *self, const int *order, GError **error)
{
    KlShape shape;
    KlWalk walk;

    if (!kl_walk_transpose(&walk, &shape, self->shape, order, error))
        return NULL;

    KlTensor *result = kl_tensor_new(NULL, self->type, shape, error);

    if (!result)
        return NULL;
    result->data_type = self->data_type;
    kl_walk_copy(&walk, result, self);
    return result;
}

gboolean kl_tensor_write(KlTensor *self, const void *elements, int count, GError **error)
{
    gsize size_bytes = count * kl_tensor_type_bytes(self->type);

    g_assert(count >= 0 && count <= kl_shape_elements(self->shape));
    if (count == 0)
        return TRUE;
    if (self->memory)
        return kl_cl_write_bytes(kl_device_cl(self->device), self->memory, 0, size_bytes, elements,
                                 error);
    memcpy(self->data, elements, size_bytes);
    return TRUE;
}

gboolean kl_tensor_copy(KlTensor *self, const KlTensor *src, GError **error)
{
    gsize size_bytes = kl_tensor_size_bytes(self);

    g_assert(size_bytes == kl_tensor_size_bytes(src));
    if (self->memory && size_bytes > 0)
        return kl_cl_copy(kl_device_cl(self->device), self->memory, src->memory, size_bytes, error);
    if (self->data)
        memcpy(self->data, src->data, size_bytes);
    return TRUE;
}

gboolean kl_tensor_zero(KlTensor *self, GError **error)
{
    gsize size_bytes = kl_tensor_size_bytes(self);

    if (self->memory && size_bytes > 0)
        return kl_cl_zero(kl_device_cl(self->device), self->memory, 0, size_bytes, error);
    if (self->data)
        memset(self->data, 0, size_bytes);
    return TRUE;
}

gboolean kl_tensor_read(const KlTensor *self, void *elements, int count, GError **error)
{
    gsize size_bytes = count * kl_tensor_type_bytes(self->type);

    g_assert(count >= 0 && count <= kl_shape_elements(self->shape));
    if (count == 0)
        return TRUE;
    if (self->memory)
        return kl_cl_read_bytes(kl_device_cl(self->device), self->memory, 0, size_bytes, elements,
                                error);
    memcpy(elements, self->data, size_bytes);
    return TRUE;
}

KlTensor *kl_tensor_download(const KlTensor *self, GError **error)
{
    g_autoptr(KlTensor) copy = kl_tensor_new(NULL, self->type, self->shape, error);

    if (!copy || !kl_tensor_read(self, copy->data, kl_shape_elements(self->shape), error))
        return NULL;
    return g_steal_pointer(&copy);
}
