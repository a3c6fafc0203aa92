/* kernlens-native.so: the generator at run time. Each kernel has a linker of its own, which owns
 * its memory. */
#include "mfg/backends/llvm/generator.h"

#include <llvm-c/LLJIT.h>

#define KERNEL_NAME "kernel"

static gboolean succeeded(LLVMErrorRef error)
{
    if (error)
        LLVMConsumeError(error);
    return !error;
}

static void unload(void *linker)
{
    succeeded(LLVMOrcDisposeLLJIT(linker));
}

static KlNativeKernel *load(const KlKernelSpec *spec, void **owner)
{
    LLVMModuleRef module = kl_llvm_module_new();
    LLVMOrcLLJITRef linker = NULL;
    LLVMOrcExecutorAddress address = 0;

    kl_llvm_add_kernel(module, spec, KERNEL_NAME);

    LLVMMemoryBufferRef object = kl_llvm_compile(module);

    if (!object || !succeeded(LLVMOrcCreateLLJIT(&linker, NULL))) {
        LLVMDisposeMemoryBuffer(object);
        return NULL;
    }
    *owner = linker;
    if (!succeeded(
            LLVMOrcLLJITAddObjectFile(linker, LLVMOrcLLJITGetMainJITDylib(linker), object)) ||
        !succeeded(LLVMOrcLLJITLookup(linker, &address, KERNEL_NAME)))
        return NULL;
    return (KlNativeKernel *)(guintptr)address;
}

__attribute__((visibility("default"))) const KlGenerator kl_generator = { load, unload };
