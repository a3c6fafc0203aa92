/* From LLVM's form of the kernels to machine code. */
#include "mfg/backends/llvm/generator.h"

#include <llvm-c/Target.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <pthread.h>

/* Our own passes have done the rest, and each of LLVM's delays a user's filter. */
#define PASSES "function(sroa,early-cse,instcombine,simplifycfg,loop-mssa(loop-rotate,licm))"

static void initialise(void)
{
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
}

LLVMModuleRef kl_llvm_module_new(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, initialise);
    return LLVMModuleCreateWithNameInContext("kernels", LLVMContextCreate());
}

/* For any processor of this kind: a kernel names what more it needs. */
static LLVMTargetMachineRef new_machine(LLVMModuleRef module)
{
    char *triple = LLVMGetDefaultTargetTriple();
    LLVMTargetRef target = NULL;
    LLVMTargetMachineRef machine = NULL;

    if (!LLVMGetTargetFromTriple(triple, &target, NULL)) {
        machine = LLVMCreateTargetMachine(target, triple, "", "", LLVMCodeGenLevelLess,
                                          LLVMRelocPIC, LLVMCodeModelSmall);

        LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);

        LLVMSetTarget(module, triple);
        LLVMSetModuleDataLayout(module, layout);
        LLVMDisposeTargetData(layout);
    }
    LLVMDisposeMessage(triple);
    return machine;
}

LLVMMemoryBufferRef kl_llvm_compile(LLVMModuleRef module)
{
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMTargetMachineRef machine = new_machine(module);
    LLVMPassBuilderOptionsRef options = LLVMCreatePassBuilderOptions();
    LLVMErrorRef failure = machine ? LLVMRunPasses(module, PASSES, machine, options) : NULL;
    LLVMMemoryBufferRef object = NULL;
    char *message = NULL;

    if (failure)
        LLVMConsumeError(failure);
    else if (machine)
        LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &object);
    LLVMDisposeMessage(message);
    LLVMDisposePassBuilderOptions(options);
    LLVMDisposeTargetMachine(machine);
    LLVMDisposeModule(module);
    LLVMContextDispose(context);
    return object;
}
