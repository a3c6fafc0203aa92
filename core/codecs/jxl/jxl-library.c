#include "codecs/jxl/jxl-library.h"

#include "base/parallel.h"

#include <jxl/version.h>

/* Before 1.0, each minor version is another library. */
#if JPEGXL_MAJOR_VERSION == 0
#define FILE_NAME "libjxl.so.0." G_STRINGIFY(JPEGXL_MINOR_VERSION)
#else
#define FILE_NAME "libjxl.so." G_STRINGIFY(JPEGXL_MAJOR_VERSION)
#endif

KlJxlFunctions kl_jxl;

static const char *const names[] = { KL_JXL_FUNCTIONS(KL_LIBRARY_NAME) NULL };

gboolean kl_jxl_load(GError **error)
{
    static KlLibrary library = { FILE_NAME, names, &kl_jxl };

    return kl_library_load(&library, KL_JXL_NAME, error);
}

typedef struct {
    void *work;
    JxlParallelRunFunction func;
    int next, end;
} Loop;

/* libjxl keeps working space for each @thread. */
static void take_turns(int thread, void *data)
{
    Loop *loop = data;

    for (int index = 0; (index = g_atomic_int_add(&loop->next, 1)) < loop->end;)
        loop->func(loop->work, index, thread);
}

JxlParallelRetCode kl_jxl_run(void *unused, void *work, JxlParallelRunInit init,
                              JxlParallelRunFunction func, uint32_t start, uint32_t end)
{
    int threads = kl_parallel_threads();
    JxlParallelRetCode status = init(work, threads);

    if (status == 0)
        kl_parallel_for(MIN(threads, (int)(end - start)), take_turns,
                        &(Loop){ work, func, (int)start, (int)end });
    return status;
}
