/* Native code by way of LLVM. A kernel is vectorised by construction, along its rows: a value that
 * depends on x is a vector, and any other a scalar. Where lanes part ways, a mask says which of
 * them may change a variable, just as in the interpreter. LLVM only tidies, and chooses
 * instructions. */
#pragma once

#include "mfg/backends/kernel-spec.h"

#include <llvm-c/Core.h>
#include <llvm-c/TargetMachine.h>

/* object.c */

/* In a context of its own. */
LLVMModuleRef kl_llvm_module_new(void);

/* Frees @module. Returns an object file for this kind of computer, or NULL. */
LLVMMemoryBufferRef kl_llvm_compile(LLVMModuleRef module);

/* kernel.c */

/* Adds a KlNativeKernel. */
void kl_llvm_add_kernel(LLVMModuleRef module, const KlKernelSpec *spec, const char *name);

/* What follows is for kernel.c and operations.c. */

typedef struct {
    const KlKernelSpec *spec;
    LLVMModuleRef module;
    LLVMBuilderRef b;
    LLVMTypeRef i32, f32, pointer;
    LLVMValueRef functions;
    LLVMValueRef buffers[3]; /* for what such a function is given, and gives */
} KlEmitter;

static inline gboolean kl_llvm_is_vector(LLVMValueRef value)
{
    return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind;
}

/* As a vector, whether or not it is one already. */
LLVMValueRef kl_llvm_spread(const KlEmitter *self, LLVMValueRef value);

/* An overloaded intrinsic of LLVM, such as "llvm.sqrt". */
LLVMValueRef kl_llvm_call(const KlEmitter *self, const char *name, LLVMTypeRef *types, int n_types,
                          LLVMValueRef *args, int n_args);

/* Of scalars and vectors in any mixture. It is a vector if any of them is. */
LLVMValueRef kl_llvm_compute(const KlEmitter *self, KlOpcode code, LLVMValueRef operands[3]);
