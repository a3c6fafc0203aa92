/* The one form in which a program is interpreted and printed: a list of operations on scalars.
 * Each is a 32-bit integer or a float; unsigned operations read an integer's bits their own way. */
#pragma once

#include <glib.h>

typedef union {
    gint32 i;
    float f;
} KlWord;

/* The operations that only compute. None can fail, so any may run early or be left out.
 * The columns: name; number of operands; the KlWord member of the result, of a, and of b and c;
 * rough cost; C, which defines it; OpenCL C. */
/* clang-format off */
#define KL_PURE_OPS(X) \
    X(ADD,         2, i, i, i,  1, kl_add(a, b),                  "add(a, b)") \
    X(SUB,         2, i, i, i,  1, kl_sub(a, b),                  "sub(a, b)") \
    X(MUL,         2, i, i, i,  1, kl_mul(a, b),                  "mul(a, b)") \
    X(DIV,         2, i, i, i, 10, kl_div(a, b),                  "quotient(a, b)") \
    X(REM,         2, i, i, i, 10, kl_rem(a, b),                  "rest(a, b)") \
    X(DIV_U,       2, i, i, i, 10, kl_div_u(a, b),                "quotient_u(a, b)") \
    X(REM_U,       2, i, i, i, 10, kl_rem_u(a, b),                "rest_u(a, b)") \
    X(POWER,       2, i, i, i, 30, kl_power(a, b),                "power(a, b)") \
    X(AND,         2, i, i, i,  1, a & b,                         "a & b") \
    X(OR,          2, i, i, i,  1, a | b,                         "a | b") \
    X(XOR,         2, i, i, i,  1, a ^ b,                         "a ^ b") \
    X(SHL,         2, i, i, i,  1, (int)((unsigned)a << (b & 31)), "(int)((uint)a << b)") \
    X(SHR,         2, i, i, i,  1, a >> (b & 31),                 "a >> b") \
    X(SHR_U,       2, i, i, i,  1, (int)((unsigned)a >> (b & 31)), "(int)((uint)a >> b)") \
    X(BYTE_0,      1, i, i, i,  1, a & 255,                       "(int)as_uchar4(a).x") \
    X(BYTE_1,      1, i, i, i,  1, (a >> 8) & 255,                "(int)as_uchar4(a).y") \
    X(BYTE_2,      1, i, i, i,  1, (a >> 16) & 255,               "(int)as_uchar4(a).z") \
    X(BYTE_3,      1, i, i, i,  1, (a >> 24) & 255,               "(int)as_uchar4(a).w") \
    X(HALF_0,      1, i, i, i,  1, a & 65535,                     "(int)as_ushort2(a).x") \
    X(HALF_1,      1, i, i, i,  1, (a >> 16) & 65535,             "(int)as_ushort2(a).y") \
    X(MIN,         2, i, i, i,  1, kl_min(a, b),                  "min(a, b)") \
    X(MAX,         2, i, i, i,  1, kl_max(a, b),                  "max(a, b)") \
    X(EQUAL,       2, i, i, i,  1, a == b,                        "a == b") \
    X(UNEQUAL,     2, i, i, i,  1, a != b,                        "a != b") \
    X(LESS,        2, i, i, i,  1, a < b,                         "a < b") \
    X(AT_MOST,     2, i, i, i,  1, a <= b,                        "a <= b") \
    X(LESS_U,      2, i, i, i,  1, (unsigned)a < (unsigned)b,     "(uint)a < (uint)b") \
    X(AT_MOST_U,   2, i, i, i,  1, (unsigned)a <= (unsigned)b,    "(uint)a <= (uint)b") \
    X(SELECT,      3, i, i, i,  1, a ? b : c,                     "a ? b : c") \
    X(HASH,        2, i, i, i,  8, kl_hash(a, b),                 "hash(a, b)") \
    X(ADD_F,       2, f, f, f,  1, a + b,                         "a + b") \
    X(SUB_F,       2, f, f, f,  1, a - b,                         "a - b") \
    X(MUL_F,       2, f, f, f,  1, a * b,                         "a * b") \
    X(MUL_ADD,     3, f, f, f,  1, kl_mul_add(a, b, c),           "fma(a, b, c)") \
    X(DIV_F,       2, f, f, f,  4, a / b,                         "a / b") \
    X(REM_F,       2, f, f, f, 40, fmodf(a, b),                   "fmod(a, b)") \
    X(POWER_F,     2, f, f, f, 60, powf(a, b),                    "pow(a, b)") \
    X(ATAN2,       2, f, f, f, 60, atan2f(a, b),                  "atan2(a, b)") \
    X(MIN_F,       2, f, f, f,  1, kl_min_f(a, b),                "fmin(a, b)") \
    X(MAX_F,       2, f, f, f,  1, kl_max_f(a, b),                "fmax(a, b)") \
    X(EQUAL_F,     2, i, f, f,  1, a == b,                        "a == b") \
    X(UNEQUAL_F,   2, i, f, f,  1, a != b,                        "a != b") \
    X(LESS_F,      2, i, f, f,  1, a < b,                         "a < b") \
    X(AT_MOST_F,   2, i, f, f,  1, a <= b,                        "a <= b") \
    X(SELECT_F,    3, f, i, f,  1, a ? b : c,                     "a ? b : c") \
    X(NEGATE_F,    1, f, f, f,  1, -a,                            "-a") \
    X(ABS_F,       1, f, f, f,  1, fabsf(a),                      "fabs(a)") \
    X(SQRT,        1, f, f, f,  4, sqrtf(a),                      "sqrt(a)") \
    X(SIN,         1, f, f, f, 40, sinf(a),                       "sin(a)") \
    X(COS,         1, f, f, f, 40, cosf(a),                       "cos(a)") \
    X(TAN,         1, f, f, f, 60, tanf(a),                       "tan(a)") \
    X(EXP,         1, f, f, f, 40, expf(a),                       "exp(a)") \
    X(EXP2,        1, f, f, f, 40, exp2f(a),                      "exp2(a)") \
    X(LOG,         1, f, f, f, 40, logf(a),                       "log(a)") \
    X(LOG2,        1, f, f, f, 40, log2f(a),                      "log2(a)") \
    X(FLOOR,       1, f, f, f,  1, floorf(a),                     "floor(a)") \
    X(CEIL,        1, f, f, f,  1, ceilf(a),                      "ceil(a)") \
    X(TRUNC,       1, f, f, f,  1, truncf(a),                     "trunc(a)") \
    X(ROUND,       1, f, f, f,  2, kl_round(a),                   "round(a)") \
    X(TO_FLOAT,    1, f, i, i,  1, (float)a,                      "(float)a") \
    X(U_TO_FLOAT,  1, f, i, i,  2, (float)(unsigned)a,            "(float)(uint)a") \
    X(TO_INT,      1, i, f, f,  2, kl_to_int(a),                  "to_int(a)") \
    X(FIT_INT,     1, i, f, f,  1, kl_to_int(a),                  "(int)a") /* known to fit */ \
    X(TO_UNSIGNED, 1, i, f, f,  2, kl_to_unsigned(a),             "to_unsigned(a)") \
    X(TO_SMALL,    2, i, f, f,  2, kl_to_small(a, b),             "to_small(a, b)")

typedef enum {
#define X(name, ...) KL_OP_##name,
    KL_PURE_OPS(X)
#undef X
    KL_N_PURE_OPS,

    KL_OP_CONSTANT = KL_N_PURE_OPS, /* .constant */
    KL_OP_GLOBAL,   /* the top-level value in slot .index */
    KL_OP_X,        /* of the element that is being computed */
    KL_OP_Y,
    KL_OP_READ,     /* field .word of element (a, b) of tensor .index, by the rule .edge */
    KL_OP_WRITE,    /* a becomes field .word of the element that is being computed */
    KL_OP_LOAD,     /* a flattened READ: word .word of element a + b in memory; there is one */
    KL_OP_STORE,    /* c becomes that word */
    KL_OP_EXPORT,   /* a becomes the top-level value in slot .index */
    KL_OP_VARIABLE, /* starts as a, unless .word says that both branches of an IF set it */
    KL_OP_GET,      /* of variable a */
    KL_OP_SET,      /* variable a becomes b */
    KL_OP_FOLD,     /* variable a becomes the pure operation .word of itself and b. Nothing else
                     * changes such a variable, and nothing gets it until its loops have ended */
    KL_OP_ARRAY,    /* of .index scalars, not yet set */
    KL_OP_GET_AT,   /* element b of array a; there is one */
    KL_OP_SET_AT,   /* c becomes that element */
    KL_OP_LOOP,     /* counts from a up to b, without b, and is its own counter; .word if short */
    KL_OP_IF,       /* a is not zero */
    KL_OP_ELSE,
    KL_OP_END,      /* of a loop or an if */
} KlOpcode;
/* clang-format on */

#define KL_NO_OPERAND (-1)

/* What a READ gives outside its tensor. */
typedef enum {
    KL_EDGE_RUN_ON, /* y × width + x is clamped, so the end of a row runs on into the next */
    KL_EDGE_CLAMP,  /* the nearest element */
} KlEdge;

/* What a value may change with. If with none of these, it is fixed for a whole task. */
enum {
    KL_VARIES_X = 1 << 0,
    KL_VARIES_Y = 1 << 1,
    KL_VARIES_COUNTER = 1 << 2,
    KL_VARIES_TENSOR = 1 << 3,
    KL_VARIES_STATE = 1 << 4, /* a variable or an array, so perhaps with anything */
};

/* Its value is known by its place in the list. It can be used until its loop or branch ends. */
typedef struct {
    KlOpcode code;
    gboolean is_float;
    int operands[3]; /* a, b and c */
    union {
        KlWord constant;
        int index; /* for LOOP, IF and ELSE: the place of the ELSE or END that closes it */
    };
    int word;
    guint8 edge;
    guint8 varies;
    /* What the interior does not clamp of a READ: KL_VARIES_X or Y for an offset from the element,
     * or KL_VARIES_COUNTER for an index that is the same for all. */
    guint8 unclamped;
    const char *name; /* what the program called it, or NULL */
} KlOp;

typedef struct {
    const KlOp *ops; /* constants, globals, x and y come first */
    int n_ops;
} KlCode;

/* Past the last operation. Empty code may have no array. */
static inline const KlOp *kl_code_end(KlCode code)
{
    return code.ops ? code.ops + code.n_ops : NULL;
}

typedef struct {
    const char *name;
    int n_operands;
    gboolean is_float;
    int cost;
    const char *opencl;
} KlOpInfo;

extern const KlOpInfo kl_pure_ops[KL_N_PURE_OPS];

static inline gboolean kl_op_is_pure(KlOpcode code)
{
    return code < KL_N_PURE_OPS;
}

static inline int kl_op_cost(KlOpcode code)
{
    if (code == KL_OP_READ || code == KL_OP_LOAD)
        return 2;
    return kl_op_is_pure(code) ? kl_pure_ops[code].cost : 1;
}

static inline int kl_op_count_operands(const KlOp *op)
{
    int count = 0;

    while (count < 3 && op->operands[count] != KL_NO_OPERAND)
        count++;
    return count;
}

/* Whether it changes the variable or the array that is its first operand. */
static inline gboolean kl_op_assigns(const KlOp *op)
{
    return op->code == KL_OP_SET || op->code == KL_OP_FOLD || op->code == KL_OP_SET_AT;
}

/* Whether it is the same for all elements that run in step. */
static inline gboolean kl_op_is_uniform(const KlOp *op)
{
    return !(op->varies & (KL_VARIES_X | KL_VARIES_Y | KL_VARIES_STATE));
}

static inline gboolean kl_op_is_int(const KlOp *op, gint32 value)
{
    return op->code == KL_OP_CONSTANT && !op->is_float && op->constant.i == value;
}

/* The value of a pure operation. */
KlWord kl_op_compute(KlOpcode code, const KlWord operands[3]);

/* What a FOLD of @code may be given that changes nothing. */
KlWord kl_fold_identity(KlOpcode code);

/* The place of the END of the LOOP or the IF at @place. */
static inline int kl_code_end_of(KlCode code, int place)
{
    int closer = code.ops[place].index;

    return code.ops[closer].code == KL_OP_ELSE ? code.ops[closer].index : closer;
}

gboolean kl_code_has(KlCode code, KlOpcode wanted);

/* Of all its arrays together. */
int kl_code_array_words(KlCode code);

/* For each place, that of the LOOP, IF or ELSE around it, or -1. Free with g_free(). */
int *kl_code_find_parents(KlCode code);

/* For each place, whether its value may really differ along @axes, which are KL_VARIES_X or Y or
 * both; unlike KlOp.varies, this follows variables, though it takes any array to. For an IF, an
 * ELSE or a LOOP, it is whether its course may. Free with g_free(). */
gboolean *kl_code_find_varying(KlCode code, guint axes);

/* Whether, for the assignment at @place, a course varies since its target was declared. */
gboolean kl_code_is_masked(KlCode code, const int *parents, const gboolean *varying, int place);

/* For each place, how many operands name it. Free with g_free(). */
int *kl_code_count_uses(KlCode code);
