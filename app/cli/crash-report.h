/* An OpenCL filter is native code, and on a driver such as PoCL it runs inside this process. */
#pragma once

#include "render/pipeline.h"

/* Under this watch, a crash in such a filter's kernel ends the program with its name, and with
 * KL_EXIT_FAILED. */
extern const KlWatch kl_crash_report_watch;
