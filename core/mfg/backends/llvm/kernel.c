/* A kernel's loops over its area, its control, and its memory. */
#include "mfg/backends/llvm/generator.h"

enum {
    TENSORS,
    SLOTS,
    AREA,
    STOP,
    FUNCTIONS,
    ARRAYS,
    N_ARGUMENTS,

    MAX_LANES = 32,
    CACHE_LINE = 64,
    ROWS_AHEAD = 4,
    SECOND_CACHE = 2, /* as LLVM names the place to prefetch to */
};

typedef struct {
    KlEmitter e;
    const KlSpecOp *ops;
    LLVMContextRef context;
    LLVMValueRef function;
    LLVMBuilderRef entry; /* for what is done once */
    LLVMBasicBlockRef exit;
    LLVMValueRef *values;
    LLVMValueRef x, y;       /* of the first lane */
    LLVMValueRef mask;       /* the lanes that are on; NULL for all */
    LLVMValueRef first_word; /* of an element whose second is still to be stored */
    int array_words;
} Kernel;

static LLVMValueRef integer(const Kernel *self, int value)
{
    return LLVMConstInt(self->e.i32, (guint32)value, FALSE);
}

static LLVMTypeRef vector_of(const Kernel *self, LLVMTypeRef scalar)
{
    return LLVMVectorType(scalar, self->e.spec->lanes);
}

static LLVMTypeRef type_of(const Kernel *self, int place)
{
    LLVMTypeRef scalar = self->ops[place].is_float ? self->e.f32 : self->e.i32;

    return self->ops[place].wide ? vector_of(self, scalar) : scalar;
}

/* 0, @step, 2 × @step and so on, plus @first. */
static LLVMValueRef ramp(const Kernel *self, int first, int step)
{
    LLVMValueRef lanes[MAX_LANES];

    for (int i = 0; i < self->e.spec->lanes; i++)
        lanes[i] = integer(self, first + i * step);
    return LLVMConstVector(lanes, self->e.spec->lanes);
}

static LLVMValueRef step_from(LLVMBuilderRef b, LLVMTypeRef type, LLVMValueRef pointer,
                              LLVMValueRef count)
{
    return LLVMBuildGEP2(b, type, pointer, &count, 1, "");
}

/* Element @index of the array that an argument points to. */
static LLVMValueRef load_once(const Kernel *self, int argument, LLVMTypeRef type, int index)
{
    return LLVMBuildLoad2(
        self->entry, type,
        step_from(self->entry, type, LLVMGetParam(self->function, argument), integer(self, index)),
        "");
}

static LLVMBasicBlockRef new_block(const Kernel *self)
{
    return LLVMAppendBasicBlockInContext(self->context, self->function, "");
}

static void go_to(const Kernel *self, LLVMBasicBlockRef block)
{
    LLVMBuildBr(self->e.b, block);
    LLVMPositionBuilderAtEnd(self->e.b, block);
}

static void go_on_if(const Kernel *self, LLVMValueRef condition, LLVMBasicBlockRef otherwise)
{
    LLVMBasicBlockRef next = new_block(self);

    LLVMBuildCondBr(self->e.b, condition, next, otherwise);
    LLVMPositionBuilderAtEnd(self->e.b, next);
}

static LLVMValueRef operand(const Kernel *self, int place, int index)
{
    int id = self->ops[place].operands[index];

    return id == KL_NO_OPERAND ? NULL : self->values[id];
}

static LLVMValueRef gather(const Kernel *self, LLVMTypeRef scalar, LLVMValueRef pointers)
{
    LLVMTypeRef types[] = { vector_of(self, scalar), LLVMTypeOf(pointers) };
    LLVMValueRef args[] = { pointers, integer(self, 1),
                            LLVMConstAllOnes(vector_of(self, LLVMInt1TypeInContext(self->context))),
                            LLVMGetPoison(types[0]) };

    return kl_llvm_call(&self->e, "llvm.masked.gather", types, 2, args, 4);
}

static LLVMValueRef load_unaligned(const Kernel *self, LLVMTypeRef type, LLVMValueRef pointer)
{
    LLVMValueRef value = LLVMBuildLoad2(self->e.b, type, pointer, "");

    LLVMSetAlignment(value, 1);
    return value;
}

static LLVMTypeRef word_type(const Kernel *self, const KlSpecOp *op)
{
    return op->is_float ? self->e.f32 : LLVMIntTypeInContext(self->context, 8 * op->word_bytes);
}

/* Where the tensor has the word of its element 0. For adjacent words, that is the first. */
static LLVMValueRef start_of(const Kernel *self, const KlSpecOp *op)
{
    LLVMValueRef start = load_once(self, TENSORS, self->e.pointer, op->index);

    if (op->plane_slot < 0)
        return start;
    return step_from(self->entry, LLVMArrayType(word_type(self, op), op->word), start,
                     load_once(self, SLOTS, self->e.i32, op->plane_slot));
}

static gboolean is_contiguous(const Kernel *self, const KlSpecOp *op)
{
    return self->ops[op->operands[1]].code == KL_OP_X && !self->ops[op->operands[0]].wide;
}

/* Asks the memory for a later row of an image, while this one is worked on. */
static void prefetch(const Kernel *self, const KlSpecOp *op, LLVMTypeRef element,
                     LLVMValueRef address)
{
    LLVMValueRef ahead =
        LLVMBuildMul(self->entry, load_once(self, SLOTS, self->e.i32, op->prefetch_slot),
                     integer(self, ROWS_AHEAD), "");
    int per_line = CACHE_LINE / (op->word_bytes * op->step);

    address = step_from(self->e.b, element, address, ahead);
    for (int lane = 0; lane < self->e.spec->lanes; lane += per_line) {
        LLVMValueRef args[] = { step_from(self->e.b, element, address, integer(self, lane)),
                                integer(self, 0), integer(self, SECOND_CACHE), integer(self, 1) };

        kl_llvm_call(&self->e, "llvm.prefetch", (LLVMTypeRef[]){ self->e.pointer }, 1, args, 4);
    }
}

static LLVMValueRef address_of_first_lane(const Kernel *self, int place)
{
    const KlSpecOp *op = &self->ops[place];
    LLVMTypeRef element = LLVMArrayType(word_type(self, op), op->step);
    LLVMValueRef address =
        step_from(self->e.b, element, step_from(self->e.b, element, start_of(self, op), self->x),
                  operand(self, place, 0));

    if (op->prefetch_slot > 0)
        prefetch(self, op, element, address);
    return address;
}

static LLVMValueRef load(const Kernel *self, int place)
{
    const KlSpecOp *op = &self->ops[place];
    LLVMBuilderRef b = self->e.b;
    LLVMTypeRef word = word_type(self, op);
    int within = op->plane_slot < 0 ? op->word : 0;
    LLVMValueRef value = NULL;

    if (is_contiguous(self, op)) {
        value = load_unaligned(self, LLVMVectorType(word, op->step * self->e.spec->lanes),
                               address_of_first_lane(self, place));
        value = LLVMBuildShuffleVector(b, value, value, ramp(self, within, op->step), "");
    } else {
        LLVMValueRef number =
            kl_llvm_compute(&self->e, KL_OP_ADD,
                            (LLVMValueRef[3]){ operand(self, place, 0), operand(self, place, 1) });
        LLVMValueRef start =
            step_from(self->entry, word, start_of(self, op), integer(self, within));
        LLVMValueRef at = step_from(b, LLVMArrayType(word, op->step), start, number);

        value = self->ops[place].wide ? gather(self, word, at) : load_unaligned(self, word, at);
    }
    return op->word_bytes < 4 ? LLVMBuildZExt(b, value, type_of(self, place), "") : value;
}

/* Only a pixel of 16 bits has adjacent words, and then two. */
static void store(Kernel *self, int place)
{
    const KlSpecOp *op = &self->ops[place];
    LLVMBuilderRef b = self->e.b;
    LLVMValueRef value = kl_llvm_spread(&self->e, operand(self, place, 2));
    int lanes = self->e.spec->lanes;

    if (op->step == 2 && op->word == 0) {
        self->first_word = value;
        return;
    }
    if (op->step == 2) {
        LLVMValueRef order[2 * MAX_LANES];

        for (int i = 0; i < 2 * lanes; i++)
            order[i] = integer(self, i / 2 + i % 2 * lanes);
        value = LLVMBuildShuffleVector(b, self->first_word, value,
                                       LLVMConstVector(order, 2 * lanes), "");
    }
    if (op->word_bytes < 4)
        value = LLVMBuildTrunc(b, value, vector_of(self, word_type(self, op)), "");
    LLVMSetAlignment(LLVMBuildStore(b, value, address_of_first_lane(self, place)), 1);
}

static void assign(const Kernel *self, int place, LLVMValueRef value, LLVMValueRef pointer)
{
    LLVMBuilderRef b = self->e.b;

    if (self->ops[self->ops[place].operands[0]].wide)
        value = kl_llvm_spread(&self->e, value);
    if (self->ops[place].masked)
        value = LLVMBuildSelect(b, self->mask, value,
                                LLVMBuildLoad2(b, LLVMTypeOf(value), pointer, ""), "");
    LLVMBuildStore(b, value, pointer);
}

/* An array is one of vectors, so each lane has its own word of an element. */
static LLVMValueRef use_array(const Kernel *self, int place)
{
    const KlSpecOp *op = &self->ops[place];
    LLVMBuilderRef b = self->e.b;
    LLVMTypeRef vector = type_of(self, op->operands[0]);
    LLVMTypeRef scalar = LLVMGetElementType(vector);
    LLVMValueRef index = operand(self, place, 1);

    if (!kl_llvm_is_vector(index)) {
        LLVMValueRef element = step_from(b, vector, operand(self, place, 0), index);

        if (op->code == KL_OP_GET_AT)
            return LLVMBuildLoad2(b, vector, element, "");
        assign(self, place, operand(self, place, 2), element);
        return NULL;
    }
    index = LLVMBuildAdd(b, LLVMBuildMul(b, index, ramp(self, self->e.spec->lanes, 0), ""),
                         ramp(self, 0, 1), "");

    LLVMValueRef pointers = step_from(b, scalar, operand(self, place, 0), index);

    if (op->code == KL_OP_GET_AT)
        return gather(self, scalar, pointers);

    LLVMValueRef all = LLVMConstAllOnes(vector_of(self, LLVMInt1TypeInContext(self->context)));
    LLVMValueRef args[] = { kl_llvm_spread(&self->e, operand(self, place, 2)), pointers,
                            integer(self, 1), all };

    if (self->ops[place].masked)
        args[0] = LLVMBuildSelect(b, self->mask, args[0], gather(self, scalar, pointers), "");
    return kl_llvm_call(&self->e, "llvm.masked.scatter",
                        (LLVMTypeRef[]){ vector, LLVMTypeOf(pointers) }, 2, args, 4);
}

static void emit_range(Kernel *self, int first, int end);

/* Goes on, with just the lanes where @condition holds, unless there are none. */
static void enter_if(Kernel *self, LLVMValueRef condition, LLVMBasicBlockRef otherwise)
{
    LLVMBuilderRef b = self->e.b;

    if (kl_llvm_is_vector(condition)) {
        LLVMTypeRef bits = LLVMIntTypeInContext(self->context, self->e.spec->lanes);

        self->mask = self->mask ? LLVMBuildAnd(b, self->mask, condition, "") : condition;
        condition = LLVMBuildIsNotNull(b, LLVMBuildBitCast(b, self->mask, bits, ""), "");
    }
    go_on_if(self, condition, otherwise);
}

static void emit_branch(Kernel *self, int opener, LLVMValueRef condition)
{
    LLVMValueRef outer_mask = self->mask;
    LLVMBasicBlockRef after = new_block(self);

    enter_if(self, condition, after);
    emit_range(self, opener + 1, self->ops[opener].index);
    go_to(self, after);
    self->mask = outer_mask;
}

static void leave_if_stopped(const Kernel *self)
{
    LLVMValueRef stop =
        LLVMBuildLoad2(self->e.b, self->e.i32, LLVMGetParam(self->function, STOP), "");

    LLVMSetOrdering(stop, LLVMAtomicOrderingMonotonic);
    go_on_if(self, LLVMBuildIsNull(self->e.b, stop, ""), self->exit);
}

/* A lane that has finished keeps its counter at the limit, so that cannot wrap. */
static void emit_loop(Kernel *self, int place)
{
    LLVMBuilderRef b = self->e.b;
    LLVMValueRef ends[] = { operand(self, place, 0), operand(self, place, 1) };
    LLVMValueRef counter = LLVMBuildAlloca(self->entry, type_of(self, place), "");
    LLVMValueRef outer_mask = self->mask;
    LLVMBasicBlockRef test = new_block(self);
    LLVMBasicBlockRef after = new_block(self);

    for (int k = 0; self->ops[place].wide && k < 2; k++)
        ends[k] = kl_llvm_spread(&self->e, ends[k]);
    LLVMBuildStore(b, ends[0], counter);
    go_to(self, test);
    self->values[place] = LLVMBuildLoad2(b, type_of(self, place), counter, "");

    LLVMValueRef running = LLVMBuildICmp(b, LLVMIntSLT, self->values[place], ends[1], "");

    enter_if(self, running, after);
    if (!self->ops[place].word)
        leave_if_stopped(self);
    emit_range(self, place + 1, self->ops[place].index);
    LLVMBuildStore(b,
                   LLVMBuildNSWAdd(b, self->values[place],
                                   self->ops[place].wide
                                       ? LLVMBuildZExt(b, running, type_of(self, place), "")
                                       : integer(self, 1),
                                   ""),
                   counter);
    LLVMBuildBr(b, test);
    LLVMPositionBuilderAtEnd(b, after);
    self->mask = outer_mask;
}

static LLVMValueRef emit_variable_op(Kernel *self, int place)
{
    const KlSpecOp *op = &self->ops[place];
    LLVMBuilderRef b = self->e.b;
    LLVMValueRef a = operand(self, place, 0);

    if (op->code == KL_OP_VARIABLE) {
        LLVMValueRef variable = LLVMBuildAlloca(self->entry, type_of(self, place), "");

        LLVMBuildStore(b, self->ops[place].wide ? kl_llvm_spread(&self->e, a) : a, variable);
        return variable;
    }

    LLVMValueRef held = LLVMBuildLoad2(b, type_of(self, op->operands[0]), a, "");

    if (op->code == KL_OP_SET)
        assign(self, place, operand(self, place, 1), a);
    else if (op->code == KL_OP_FOLD)
        assign(
            self, place,
            kl_llvm_compute(&self->e, op->word, (LLVMValueRef[3]){ held, operand(self, place, 1) }),
            a);
    return held;
}

static LLVMValueRef emit_op(Kernel *self, int place)
{
    const KlSpecOp *op = &self->ops[place];
    LLVMBuilderRef b = self->e.b;
    LLVMValueRef a = operand(self, place, 0);

    switch (op->code) {
    case KL_OP_CONSTANT:
        return LLVMConstBitCast(integer(self, op->index), type_of(self, place));
    case KL_OP_GLOBAL:
        return load_once(self, SLOTS, type_of(self, place), op->index);
    case KL_OP_X:
        return LLVMBuildAdd(b, kl_llvm_spread(&self->e, self->x), ramp(self, 0, 1), "");
    case KL_OP_Y:
        return self->y;
    case KL_OP_LOAD:
        return load(self, place);
    case KL_OP_STORE:
        store(self, place);
        return NULL;
    case KL_OP_EXPORT:
        return LLVMBuildStore(
            b, kl_llvm_is_vector(a) ? LLVMBuildExtractElement(b, a, integer(self, 0), "") : a,
            step_from(b, self->e.i32, LLVMGetParam(self->function, SLOTS),
                      integer(self, op->index)));
    case KL_OP_ARRAY:
        self->array_words += op->index;
        return step_from(b, type_of(self, place), LLVMGetParam(self->function, ARRAYS),
                         integer(self, self->array_words - op->index));
    case KL_OP_GET_AT:
    case KL_OP_SET_AT:
        return use_array(self, place);
    default:
        if (!kl_op_is_pure(op->code))
            return emit_variable_op(self, place);
        return kl_llvm_compute(
            &self->e, op->code,
            (LLVMValueRef[3]){ a, operand(self, place, 1), operand(self, place, 2) });
    }
}

static void emit_range(Kernel *self, int first, int end)
{
    for (int place = first; place < end; place++) {
        const KlSpecOp *op = &self->ops[place];

        if (op->code == KL_OP_LOOP) {
            emit_loop(self, place);
            place = op->index;
        } else if (op->code == KL_OP_IF) {
            emit_branch(self, place, LLVMBuildIsNotNull(self->e.b, operand(self, place, 0), ""));
            emit_branch(self, op->index, LLVMBuildIsNull(self->e.b, operand(self, place, 0), ""));
            place = self->ops[op->index].index;
        } else if (!self->ops[place].for_row) {
            self->values[place] = emit_op(self, place);
        }
    }
}

/* The last vector of a row overlaps the one before it, so that none is ever partly outside. */
static void emit_area(Kernel *self)
{
    LLVMBuilderRef b = self->e.b;
    LLVMTypeRef i32 = self->e.i32;
    LLVMValueRef lanes = integer(self, self->e.spec->is_setup ? 1 : self->e.spec->lanes);
    LLVMValueRef left = load_once(self, AREA, i32, 0);
    LLVMValueRef top = load_once(self, AREA, i32, 1);
    LLVMValueRef last =
        LLVMBuildSub(b, LLVMBuildAdd(b, left, load_once(self, AREA, i32, 2), ""), lanes, "");
    LLVMValueRef bottom = LLVMBuildAdd(b, top, load_once(self, AREA, i32, 3), "");
    LLVMValueRef x = LLVMBuildAlloca(self->entry, i32, "");
    LLVMValueRef y = LLVMBuildAlloca(self->entry, i32, "");
    LLVMBasicBlockRef row = new_block(self);
    LLVMBasicBlockRef vector = new_block(self);

    LLVMBuildStore(b, top, y);
    go_to(self, row);
    self->y = LLVMBuildLoad2(b, i32, y, "");
    go_on_if(self, LLVMBuildICmp(b, LLVMIntSLT, self->y, bottom, ""), self->exit);
    LLVMBuildStore(b, LLVMBuildAdd(b, self->y, integer(self, 1), ""), y);
    for (int place = 0; place < self->e.spec->n_ops; place++) {
        if (self->ops[place].for_row)
            self->values[place] = emit_op(self, place);
    }
    LLVMBuildStore(b, left, x);
    go_to(self, vector);

    LLVMValueRef next = LLVMBuildLoad2(b, i32, x, "");

    self->x = kl_llvm_compute(&self->e, KL_OP_MIN, (LLVMValueRef[3]){ next, last });
    emit_range(self, 0, self->e.spec->n_ops);
    LLVMBuildStore(b, LLVMBuildAdd(b, next, lanes, ""), x);
    LLVMBuildCondBr(b, LLVMBuildICmp(b, LLVMIntSLT, next, last, ""), vector, row);
}

static void set_attribute(const Kernel *self, const char *key, const char *value)
{
    LLVMAddAttributeAtIndex(
        self->function, LLVMAttributeFunctionIndex,
        LLVMCreateStringAttribute(self->context, key, strlen(key), value, strlen(value)));
}

static void declare(Kernel *self, const char *name)
{
    LLVMTypeRef arguments[N_ARGUMENTS];
    unsigned no_unwind = LLVMGetEnumAttributeKindForName("nounwind", strlen("nounwind"));

    for (int i = 0; i < N_ARGUMENTS; i++)
        arguments[i] = self->e.pointer;
    self->function = LLVMAddFunction(
        self->e.module, name,
        LLVMFunctionType(LLVMVoidTypeInContext(self->context), arguments, N_ARGUMENTS, FALSE));
    LLVMAddAttributeAtIndex(self->function, LLVMAttributeFunctionIndex,
                            LLVMCreateEnumAttribute(self->context, no_unwind, 0));
    if (self->e.spec->level >= KL_CPU_AVX2)
        set_attribute(self, "target-features", "+avx2,+fma,+fast-gather");
    self->e.functions = LLVMGetParam(self->function, FUNCTIONS);
}

void kl_llvm_add_kernel(LLVMModuleRef module, const KlKernelSpec *spec, const char *name)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    g_autofree LLVMValueRef *values = g_new0(LLVMValueRef, spec->n_ops);
    Kernel self = { { spec, module, LLVMCreateBuilderInContext(context),
                      LLVMInt32TypeInContext(context), LLVMFloatTypeInContext(context),
                      LLVMPointerTypeInContext(context, 0) },
                    spec->ops,
                    context,
                    .entry = LLVMCreateBuilderInContext(context),
                    .values = values };

    declare(&self, name);
    LLVMPositionBuilderAtEnd(self.entry, new_block(&self));
    for (guint i = 0; i < G_N_ELEMENTS(self.e.buffers); i++)
        self.e.buffers[i] = LLVMBuildAlloca(self.entry, vector_of(&self, self.e.i32), "");

    LLVMBasicBlockRef start = new_block(&self);

    self.exit = new_block(&self);
    LLVMPositionBuilderAtEnd(self.e.b, start);
    emit_area(&self);
    LLVMPositionBuilderAtEnd(self.e.b, self.exit);
    LLVMBuildRetVoid(self.e.b);
    LLVMBuildBr(self.entry, start);
    LLVMDisposeBuilder(self.entry);
    LLVMDisposeBuilder(self.e.b);
}
