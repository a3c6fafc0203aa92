/* The pure operations, each exactly as ir/ops.h defines it. */
#include "mfg/backends/llvm/generator.h"

/* An operation on its way: all its operands are vectors, or none is. */
typedef struct {
    const KlEmitter *emitter;
    LLVMBuilderRef b;
    gboolean wide;
    LLVMTypeRef ints, floats;
} Op;

LLVMValueRef kl_llvm_spread(const KlEmitter *self, LLVMValueRef value)
{
    if (kl_llvm_is_vector(value))
        return value;

    LLVMValueRef empty = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(value), self->spec->lanes));
    LLVMValueRef first =
        LLVMBuildInsertElement(self->b, empty, value, LLVMConstNull(self->i32), "");

    return LLVMBuildShuffleVector(self->b, first, empty,
                                  LLVMConstNull(LLVMVectorType(self->i32, self->spec->lanes)), "");
}

LLVMValueRef kl_llvm_call(const KlEmitter *self, const char *name, LLVMTypeRef *types, int n_types,
                          LLVMValueRef *args, int n_args)
{
    LLVMValueRef function = LLVMGetIntrinsicDeclaration(
        self->module, LLVMLookupIntrinsicID(name, strlen(name)), types, n_types);

    return LLVMBuildCall2(self->b, LLVMGlobalGetValueType(function), function, args, n_args, "");
}

static LLVMValueRef call(const Op *self, const char *name, LLVMValueRef a, LLVMValueRef b)
{
    return kl_llvm_call(self->emitter, name, (LLVMTypeRef[]){ LLVMTypeOf(a) }, 1,
                        (LLVMValueRef[]){ a, b }, b ? 2 : 1);
}

static LLVMValueRef integer(const Op *self, gint64 value)
{
    LLVMValueRef scalar = LLVMConstInt(self->emitter->i32, (guint32)value, FALSE);

    return self->wide ? kl_llvm_spread(self->emitter, scalar) : scalar;
}

static LLVMValueRef real(const Op *self, float value)
{
    LLVMValueRef scalar = LLVMConstReal(self->emitter->f32, value);

    return self->wide ? kl_llvm_spread(self->emitter, scalar) : scalar;
}

static LLVMValueRef choose(const Op *self, LLVMValueRef condition, LLVMValueRef a, LLVMValueRef b)
{
    return LLVMBuildSelect(self->b, condition, a, b, "");
}

static LLVMValueRef equals(const Op *self, LLVMValueRef a, gint32 value)
{
    return LLVMBuildICmp(self->b, LLVMIntEQ, a, integer(self, value), "");
}

static LLVMValueRef holds(const Op *self, LLVMValueRef a, LLVMRealPredicate predicate, float value)
{
    return LLVMBuildFCmp(self->b, predicate, a, real(self, value), "");
}

/* Vectors divide only floats, and a double's quotient is exact enough. */
static LLVMValueRef plain_quotient(const Op *self, LLVMValueRef a, LLVMValueRef b,
                                   gboolean is_signed)
{
    if (!self->wide || LLVMIsConstant(b))
        return LLVMBuildBinOp(self->b, is_signed ? LLVMSDiv : LLVMUDiv, a, b, "");

    LLVMTypeRef doubles = LLVMVectorType(LLVMDoubleTypeInContext(LLVMGetTypeContext(self->ints)),
                                         self->emitter->spec->lanes);
    LLVMOpcode widen = is_signed ? LLVMSIToFP : LLVMUIToFP;
    LLVMValueRef quotient = LLVMBuildFDiv(self->b, LLVMBuildCast(self->b, widen, a, doubles, ""),
                                          LLVMBuildCast(self->b, widen, b, doubles, ""), "");

    return LLVMBuildCast(self->b, is_signed ? LLVMFPToSI : LLVMFPToUI, quotient, self->ints, "");
}

static LLVMValueRef divide(const Op *self, KlOpcode code, LLVMValueRef a, LLVMValueRef b)
{
    gboolean is_signed = code == KL_OP_DIV || code == KL_OP_REM;
    LLVMValueRef traps = is_signed
                             ? LLVMBuildOr(self->b, equals(self, b, 0), equals(self, b, -1), "")
                             : equals(self, b, 0);
    LLVMValueRef safe = choose(self, traps, integer(self, 1), b);
    LLVMValueRef quotient = plain_quotient(self, a, safe, is_signed);

    if (code == KL_OP_DIV || code == KL_OP_DIV_U)
        return LLVMBuildMul(self->b, quotient, choose(self, traps, b, integer(self, 1)), "");
    return LLVMBuildSub(self->b, a, LLVMBuildMul(self->b, quotient, safe, ""), "");
}

static LLVMValueRef stir(const Op *self, LLVMValueRef bits, int shift)
{
    return LLVMBuildXor(self->b, bits, LLVMBuildLShr(self->b, bits, integer(self, shift), ""), "");
}

static LLVMValueRef hash(const Op *self, LLVMValueRef a, LLVMValueRef b)
{
    LLVMValueRef key =
        LLVMBuildAdd(self->b, LLVMBuildMul(self->b, b, integer(self, 0x9e3779b9), ""),
                     integer(self, 0x7f4a7c15), "");
    LLVMValueRef bits = LLVMBuildXor(self->b, a, key, "");

    bits = LLVMBuildMul(self->b, stir(self, bits, 16), integer(self, 0x85ebca6b), "");
    bits = LLVMBuildMul(self->b, stir(self, bits, 13), integer(self, 0xc2b2ae35), "");
    return stir(self, bits, 16);
}

static LLVMValueRef extreme(const Op *self, LLVMRealPredicate beats, LLVMValueRef a, LLVMValueRef b)
{
    LLVMValueRef plain = choose(self, LLVMBuildFCmp(self->b, beats, a, b, ""), a, b);

    return choose(self, LLVMBuildFCmp(self->b, LLVMRealUNO, b, b, ""), a, plain);
}

static LLVMValueRef to_integer(const Op *self, KlOpcode code, LLVMValueRef a, LLVMValueRef b)
{
    LLVMBuilderRef builder = self->b;
    LLVMValueRef zero = real(self, 0);

    if (code == KL_OP_FIT_INT) /* a lane that is switched off may hold anything */
        return LLVMBuildFreeze(builder, LLVMBuildFPToSI(builder, a, self->ints, ""), "");
    if (code == KL_OP_TO_INT) {
        LLVMValueRef number = choose(self, holds(self, a, LLVMRealORD, 0), a, zero);
        LLVMValueRef above =
            choose(self, holds(self, number, LLVMRealOGT, -0x1p31f), number, real(self, -0x1p31f));

        return choose(self, holds(self, a, LLVMRealOGE, 0x1p31f), integer(self, G_MAXINT32),
                      LLVMBuildFPToSI(builder, above, self->ints, ""));
    }

    LLVMValueRef positive = choose(self, holds(self, a, LLVMRealOGT, 0), a, zero);

    if (code == KL_OP_TO_UNSIGNED)
        return choose(self, holds(self, a, LLVMRealOGE, 0x1p32f), integer(self, -1),
                      LLVMBuildFPToUI(builder, positive, self->ints, ""));
    return LLVMBuildFPToSI(
        builder, choose(self, LLVMBuildFCmp(builder, LLVMRealOLT, positive, b, ""), positive, b),
        self->ints, "");
}

/* What takes more than a few instructions is left to the interpreter's own function. */
static LLVMValueRef call_lanes(const Op *self, KlOpcode code, LLVMValueRef operands[3])
{
    const KlEmitter *e = self->emitter;
    LLVMValueRef place = LLVMConstInt(e->i32, code, FALSE);
    LLVMValueRef function = LLVMBuildLoad2(
        e->b, e->pointer, LLVMBuildGEP2(e->b, e->pointer, e->functions, &place, 1, ""), "");
    LLVMTypeRef types[] = { e->pointer, e->pointer, e->pointer, e->pointer, e->i32 };
    LLVMValueRef second = e->buffers[operands[1] ? 1 : 0];
    LLVMValueRef args[] = { e->buffers[2], e->buffers[0], second, second,
                            LLVMConstInt(e->i32, self->wide ? e->spec->lanes : 1, FALSE) };
    LLVMTypeRef nothing = LLVMVoidTypeInContext(LLVMGetTypeContext(e->i32));

    for (int k = 0; k < 2 && operands[k]; k++)
        LLVMBuildStore(e->b, operands[k], e->buffers[k]);
    LLVMBuildCall2(e->b, LLVMFunctionType(nothing, types, 5, FALSE), function, args, 5, "");
    return LLVMBuildLoad2(e->b, kl_pure_ops[code].is_float ? self->floats : self->ints,
                          e->buffers[2], "");
}

static gboolean can_round(const KlEmitter *self)
{
#ifdef __aarch64__
    return TRUE;
#else
    return self->spec->level >= KL_CPU_AVX2;
#endif
}

static LLVMValueRef round_off(const Op *self, KlOpcode code, LLVMValueRef a)
{
    if (code == KL_OP_ROUND)
        a = LLVMBuildFAdd(self->b, a, call(self, "llvm.copysign", real(self, 0.49999997f), a), "");
    return call(self,
                code == KL_OP_FLOOR  ? "llvm.floor"
                : code == KL_OP_CEIL ? "llvm.ceil"
                                     : "llvm.trunc",
                a, NULL);
}

static LLVMValueRef multiply_and_add(const Op *self, LLVMValueRef operands[3])
{
    if (self->emitter->spec->level >= KL_CPU_AVX2)
        return kl_llvm_call(self->emitter, "llvm.fma", (LLVMTypeRef[]){ self->floats }, 1, operands,
                            3);
    return LLVMBuildFAdd(self->b, LLVMBuildFMul(self->b, operands[0], operands[1], ""), operands[2],
                         "");
}

static LLVMValueRef extract(const Op *self, LLVMValueRef word, int index, int bits)
{
    return LLVMBuildAnd(self->b, LLVMBuildLShr(self->b, word, integer(self, index * bits), ""),
                        integer(self, (1 << bits) - 1), "");
}

/* The operations that are one instruction, one comparison or one intrinsic. */
static const struct {
    LLVMOpcode instruction;
    int predicate;
    const char *intrinsic;
} simple[KL_N_PURE_OPS] = {
    [KL_OP_ADD] = { LLVMAdd },
    [KL_OP_SUB] = { LLVMSub },
    [KL_OP_MUL] = { LLVMMul },
    [KL_OP_AND] = { LLVMAnd },
    [KL_OP_OR] = { LLVMOr },
    [KL_OP_XOR] = { LLVMXor },
    [KL_OP_SHL] = { LLVMShl },
    [KL_OP_SHR] = { LLVMAShr },
    [KL_OP_SHR_U] = { LLVMLShr },
    [KL_OP_ADD_F] = { LLVMFAdd },
    [KL_OP_SUB_F] = { LLVMFSub },
    [KL_OP_MUL_F] = { LLVMFMul },
    [KL_OP_DIV_F] = { LLVMFDiv },
    [KL_OP_EQUAL] = { LLVMICmp, LLVMIntEQ },
    [KL_OP_UNEQUAL] = { LLVMICmp, LLVMIntNE },
    [KL_OP_LESS] = { LLVMICmp, LLVMIntSLT },
    [KL_OP_AT_MOST] = { LLVMICmp, LLVMIntSLE },
    [KL_OP_LESS_U] = { LLVMICmp, LLVMIntULT },
    [KL_OP_AT_MOST_U] = { LLVMICmp, LLVMIntULE },
    [KL_OP_EQUAL_F] = { LLVMFCmp, LLVMRealOEQ },
    [KL_OP_UNEQUAL_F] = { LLVMFCmp, LLVMRealUNE },
    [KL_OP_LESS_F] = { LLVMFCmp, LLVMRealOLT },
    [KL_OP_AT_MOST_F] = { LLVMFCmp, LLVMRealOLE },
    [KL_OP_MIN] = { .intrinsic = "llvm.smin" },
    [KL_OP_MAX] = { .intrinsic = "llvm.smax" },
    [KL_OP_ABS_F] = { .intrinsic = "llvm.fabs" },
    [KL_OP_SQRT] = { .intrinsic = "llvm.sqrt" },
};

static LLVMValueRef compute_simple(const Op *self, KlOpcode code, LLVMValueRef a, LLVMValueRef b)
{
    LLVMOpcode instruction = simple[code].instruction;
    int predicate = simple[code].predicate;

    if (simple[code].intrinsic)
        return call(self, simple[code].intrinsic, a, b);
    if (instruction == LLVMICmp || instruction == LLVMFCmp)
        return LLVMBuildZExt(self->b,
                             instruction == LLVMICmp ? LLVMBuildICmp(self->b, predicate, a, b, "")
                                                     : LLVMBuildFCmp(self->b, predicate, a, b, ""),
                             self->ints, "");
    if (code >= KL_OP_SHL && code <= KL_OP_SHR_U)
        b = LLVMBuildAnd(self->b, b, integer(self, 31), "");
    return LLVMBuildBinOp(self->b, instruction, a, b, "");
}

static LLVMValueRef compute(const Op *self, KlOpcode code, LLVMValueRef operands[3])
{
    LLVMValueRef a = operands[0];
    LLVMValueRef b = operands[1];

    if (simple[code].instruction || simple[code].intrinsic)
        return compute_simple(self, code, a, b);
    if (code >= KL_OP_DIV && code <= KL_OP_REM_U)
        return divide(self, code, a, b);
    if (code >= KL_OP_BYTE_0 && code <= KL_OP_HALF_1)
        return code < KL_OP_HALF_0 ? extract(self, a, (int)code - KL_OP_BYTE_0, 8)
                                   : extract(self, a, (int)code - KL_OP_HALF_0, 16);
    if (code >= KL_OP_FLOOR && code <= KL_OP_ROUND && can_round(self->emitter))
        return round_off(self, code, a);
    if (code >= KL_OP_TO_INT)
        return to_integer(self, code, a, b);
    switch (code) {
    case KL_OP_SELECT:
    case KL_OP_SELECT_F:
        return choose(self, equals(self, a, 0), operands[2], b);
    case KL_OP_MUL_ADD:
        return multiply_and_add(self, operands);
    case KL_OP_HASH:
        return hash(self, a, b);
    case KL_OP_MIN_F:
    case KL_OP_MAX_F:
        return extreme(self, code == KL_OP_MIN_F ? LLVMRealOLT : LLVMRealOGT, a, b);
    case KL_OP_NEGATE_F:
        return LLVMBuildFNeg(self->b, a, "");
    case KL_OP_TO_FLOAT:
    case KL_OP_U_TO_FLOAT:
        return LLVMBuildCast(self->b, code == KL_OP_TO_FLOAT ? LLVMSIToFP : LLVMUIToFP, a,
                             self->floats, "");
    default:
        return call_lanes(self, code, operands);
    }
}

LLVMValueRef kl_llvm_compute(const KlEmitter *self, KlOpcode code, LLVMValueRef operands[3])
{
    Op op = { self, self->b, FALSE, self->i32, self->f32 };

    for (int k = 0; k < 3 && operands[k]; k++)
        op.wide |= kl_llvm_is_vector(operands[k]);
    for (int k = 0; op.wide && k < 3 && operands[k]; k++)
        operands[k] = kl_llvm_spread(self, operands[k]);
    if (op.wide) {
        op.ints = LLVMVectorType(self->i32, self->spec->lanes);
        op.floats = LLVMVectorType(self->f32, self->spec->lanes);
    }
    return compute(&op, code, operands);
}
