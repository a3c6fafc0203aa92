#include "render/bands.h"

#include "compute/slicer.h"

#include <math.h>

enum {
    FIRST_BAND_PIXELS = 2 << 20,
    HALOS_PER_BAND = 3,
};

/* A measure of the work in @job. */
static double pixels_of(const KlJob *job, const KlFilterPlan *plan)
{
    return (double)MAX(kl_rect_pixels(job->area), kl_rect_pixels(plan->region));
}

static gboolean has_timed_bands(const KlJob *job, const KlFilterPlan *plan)
{
    return kl_device_cl(job->device) && plan->pacing == KL_PACING_BANDS;
}

static KlSlicer slicer_for(const KlJob *job, const KlFilterPlan *plan)
{
    return kl_slicer_start(job->device, kl_hash_mix(g_str_hash(job->filter->id), plan->format),
                           FIRST_BAND_PIXELS);
}

/* What a band reads however thin it is: its halo. */
static double pixels_for_one_row(KlJob row)
{
    row.area.y += row.area.height / 2;
    row.area.height = 1;

    KlFilterPlan plan = kl_job_plan(&row);

    return pixels_of(&row, &plan);
}

static int band_rows(const KlJob *job, const KlFilterPlan *plan)
{
    double pixels = (double)kl_device_info(job->device)->limits.launch_pixels;

    if (plan->reads_all)
        return job->area.height;
    /* A band that is mostly halo is hardly quicker for being thinner, and there are more of them.
     */
    if (has_timed_bands(job, plan))
        pixels =
            MIN(pixels, MAX(slicer_for(job, plan).work, HALOS_PER_BAND * pixels_for_one_row(*job)));

    double bands = ceil(pixels_of(job, plan) / pixels);
    int most_bands = job->area.height / plan->least_band_rows;

    return kl_ceil_div(job->area.height, (int)CLAMP(most_bands, 1, bands));
}

int kl_job_band_rows(const KlJob *job)
{
    KlFilterPlan plan = kl_job_plan(job);

    return band_rows(job, &plan);
}

gboolean kl_job_run_in_bands(const KlJob *job, GError **error)
{
    KlFilterPlan plan = kl_job_plan(job);
    double height = job->area.height;
    KlJob band = *job;

    band.cancel = job->progress ? job->progress->cancel : NULL;
    for (int done = 0; done < job->area.height; done += band.area.height) {
        double start_ms = kl_device_now_ms(job->device);

        band.area.y = job->area.y + done;
        band.area.height = MIN(band_rows(job, &plan), job->area.height - done);

        KlProgress part =
            kl_progress_part(job->progress, done / height, (done + band.area.height) / height);

        band.progress = &part;
        if (!job->filter->run(&band, error) || !kl_device_finish(job->device, error))
            return FALSE;
        if (has_timed_bands(job, &plan)) {
            KlSlicer slicer = slicer_for(job, &plan);

            kl_slicer_note(&slicer, pixels_of(job, &plan) * band.area.height / height,
                           kl_device_now_ms(job->device) - start_ms);
        }
        if (!kl_progress_update(&part, 1, error))
            return FALSE;
    }
    return TRUE;
}
