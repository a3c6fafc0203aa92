/* Runs one job in bands of rows, so that no launch is long, and cancelling is quick. */
#pragma once

#include "filter/filter.h"

/* The height of the next band. */
int kl_job_band_rows(const KlJob *job);

/* Fills the job's area, and waits until that is done. The job's cancel comes from its progress. */
gboolean kl_job_run_in_bands(const KlJob *job, GError **error);
