/* An OpenCL driver may crash or hang, and take its process along. So a command that may load one
 * goes on in a child process, while the parent watches. Fork before any thread has been started. */
#pragma once

#include "compute/backend.h"

/* Returns TRUE in the child, and the parent ends as that does. But if the driver fails, it returns
 * again, in the parent, with FALSE and @error. The child may have done part of its work by then. */
gboolean kl_guard_fork(GError **error);

/* The same, except that nothing is forked for a @backend that loads no driver. */
gboolean kl_guard_fork_for(KlBackend backend, GError **error);

/* After such a failure: if @backend is auto, makes it the CPU, says why, and clears @error. */
gboolean kl_guard_fall_back(KlBackend *backend, GError **error);
