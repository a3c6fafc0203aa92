/* The types of OpenCL C, as far as they matter for giving a kernel its arguments. */
#pragma once

#include "base/arena.h"
#include "scripts/opencl/text/tokens.h"

/* kernels/layouts/convert.cl repeats these numbers. */
typedef enum {
    KL_CL_UCHAR,
    KL_CL_CHAR,
    KL_CL_USHORT,
    KL_CL_SHORT,
    KL_CL_UINT,
    KL_CL_INT,
    KL_CL_ULONG,
    KL_CL_LONG,
    KL_CL_HALF,
    KL_CL_FLOAT,
    KL_CL_DOUBLE,
    KL_CL_IMAGE,
    KL_CL_SAMPLER,
    KL_CL_OTHER, /* void, most structs, and other kinds of image */
} KlClScalar;

typedef enum {
    KL_CL_PRIVATE,
    KL_CL_GLOBAL,
    KL_CL_CONSTANT,
    KL_CL_LOCAL,
} KlClSpace;

/* A struct of up to four numbers of one type counts as a vector. */
typedef struct {
    KlClScalar scalar;
    int lanes;
    const char *const *fields; /* of such a struct, one for each lane; else NULL */
    int pointers;
    KlClSpace space;
    gboolean is_const, is_write_only;
} KlClType;

static inline gboolean kl_cl_scalar_is_float(KlClScalar scalar)
{
    return scalar >= KL_CL_HALF && scalar <= KL_CL_DOUBLE;
}

static inline gboolean kl_cl_scalar_is_signed(KlClScalar scalar)
{
    return scalar >= KL_CL_HALF || scalar % 2 == 1;
}

const char *kl_cl_scalar_name(KlClScalar scalar);
int kl_cl_scalar_bytes(KlClScalar scalar);

/* A vector of three takes the room of four. */
static inline int kl_cl_type_stored_lanes(KlClType type)
{
    return type.lanes == 3 && !type.fields ? 4 : type.lanes;
}

/* Of one value, or of what a pointer points to. */
static inline int kl_cl_type_bytes(KlClType type)
{
    return kl_cl_scalar_bytes(type.scalar) * kl_cl_type_stored_lanes(type);
}

/* Whether the first @length bytes of @name are a type of the language itself, such as "uchar4". */
gboolean kl_cl_type_by_name(const char *name, gsize length, KlClType *type);

/* Writes @value, rounded and clamped as need be, to @memory. A half is not supported. */
void kl_cl_scalar_store(KlClScalar scalar, double value, void *memory);

/* Reads types, and remembers the names that a file gives them. */
typedef struct {
    KlArena *arena;
    GHashTable *named;                /* typedefs and the tags of structs → KlClType */
    GHashTable *constants;            /* the names in enums */
    const KlClToken *group_size;      /* the "(" of the last reqd_work_group_size, or NULL */
    gboolean saw_kernel, saw_typedef; /* among the words of the last type */
    int depth;
} KlClTypes;

gboolean kl_cl_starts_type(const KlClTypes *self, const KlClToken *token);

/* The words before a name. One that is not known counts as a type, if there is no other. */
KlClType kl_cl_parse_type(KlClTypes *self, const KlClToken **next);

/* Adds the stars that follow to @type, and returns the name after them, or NULL. */
const KlClToken *kl_cl_parse_name(KlClTypes *self, const KlClToken **next, KlClType *type);

void kl_cl_skip_attributes(KlClTypes *self, const KlClToken **next);
