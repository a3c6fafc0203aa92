#include "base/cpu.h"

#include <glib.h>

KlCpuLevel kl_cpu_best_level(void)
{
#ifdef KL_HAVE_AVX2
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return KL_CPU_AVX2;
#endif
    return KL_CPU_BASELINE;
}

bool kl_cpu_has_avx512(void)
{
#ifdef KL_HAVE_AVX2
    return __builtin_cpu_supports("avx512f");
#else
    return false;
#endif
}

const char *kl_cpu_level_name(KlCpuLevel level)
{
    return level == KL_CPU_AVX2 ? "AVX2" : "SIMD";
}

char *kl_cpu_model_name(void)
{
    g_autoptr(GRegex) line = g_regex_new("^model name\\s*: (.*\\S)", G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_autofree char *info = NULL;

    if (g_file_get_contents("/proc/cpuinfo", &info, NULL, NULL) &&
        g_regex_match(line, info, 0, &match))
        return g_match_info_fetch(match, 1);
    return g_strdup("CPU");
}
