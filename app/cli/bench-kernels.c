#include "cli/bench-kernels.h"

#include "base/error.h"
#include "cli/cli.h"

#include <glib/gi18n.h>

#define LONGEST_BAR 30

typedef struct {
    KlSize group;
    KlLap lap; /* with no picture */
    double difference;
    char *refusal; /* or NULL */
} Try;

static void clear_try(void *data)
{
    kl_lap_clear(&((Try *)data)->lap);
    g_free(((Try *)data)->refusal);
}

static const Try *try_at(const KlKernelReport *self, guint index)
{
    return &g_array_index(self->tries, Try, index);
}

void kl_kernel_report_clear(KlKernelReport *self)
{
    kl_lap_clear(&self->usual);
    g_clear_pointer(&self->tries, g_array_unref);
}

static gboolean is_taken(const Try *try)
{
    for (guint i = 0; i < try->lap.journal->kernels->len; i++) {
        if (kl_kernel_took_group(kl_journal_kernel(try->lap.journal, i), try->group))
            return TRUE;
    }
    return FALSE;
}

gboolean kl_kernel_report_try_groups(KlKernelReport *self, KlDevice *device, KlImage *image,
                                     const KlRecipe *recipe, const GArray *groups,
                                     KlBenchOptions options, GError **error)
{
    self->tries = g_array_new(FALSE, FALSE, sizeof(Try));
    g_array_set_clear_func(self->tries, clear_try);
    for (guint i = 0; kl_device_cl(device) && i < groups->len; i++) {
        Try try = { g_array_index(groups, KlSize, i) };
        g_autoptr(GError) cause = NULL;

        if (kl_lap_run(device, image, recipe, try.group, options, &try.lap, &cause))
            try.difference = kl_pictures_compare(try.lap.picture, self->usual.picture, NULL);
        else
            try.refusal = g_strndup(cause->message, strcspn(cause->message, "\n"));
        g_clear_pointer(&try.lap.picture, kl_image_unref);
        if (try.refusal || is_taken(&try))
            g_array_append_val(self->tries, try);
        else
            clear_try(&try);
        if (cause && !g_error_matches(cause, KL_ERROR, KL_ERROR_PROGRAM)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
    }
    return TRUE;
}

static double rate_of(const KlKernelTime *time)
{
    return kl_gigabytes_per_s(time->launch.moved_bytes, time->elapsed_ms);
}

/* ---- JSON ---- */

static void add_group(JsonBuilder *json, KlSize group)
{
    json_builder_set_member_name(json, "group");
    if (group.width == 0) {
        json_builder_add_null_value(json);
        return;
    }
    json_builder_begin_array(json);
    json_builder_add_int_value(json, group.width);
    json_builder_add_int_value(json, group.height);
    json_builder_end_array(json);
}

static void add_kernels(JsonBuilder *json, const KlJournal *journal)
{
    json_builder_begin_array(json_builder_set_member_name(json, "kernels"));
    for (guint i = 0; i < journal->kernels->len; i++) {
        const KlKernelTime *time = kl_journal_kernel(journal, i);
        g_autofree char *filter = g_filename_display_name(time->filter->id);

        json_builder_begin_object(json);
        kl_json_add_string(json, "filter", filter);
        kl_json_add_string(json, "name", time->kernel);
        kl_json_add_number(json, "ms", time->elapsed_ms);
        add_group(json, time->launch.group);
        kl_json_add_int(json, "bytes", (gint64)time->launch.moved_bytes);
        kl_json_add_number(json, "gb_per_s", rate_of(time));
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

void kl_kernel_report_add_json(const KlKernelReport *self, JsonBuilder *json)
{
    kl_json_add_number(json, "copy_gb_per_s", self->usual.copy_gb_per_s);
    add_kernels(json, self->usual.journal);
    if (!self->tries)
        return;
    json_builder_begin_array(json_builder_set_member_name(json, "groups"));
    for (guint i = 0; i < self->tries->len; i++) {
        const Try *try = try_at(self, i);

        json_builder_begin_object(json);
        add_group(json, try->group);
        if (try->refusal) {
            kl_json_add_string(json, "error", try->refusal);
        } else {
            kl_json_add_number(json, "compute_ms", try->lap.compute_ms);
            kl_json_add_number(json, "max_difference",
                               isinf(try->difference) ? NAN : try->difference);
            add_kernels(json, try->lap.journal);
        }
        json_builder_end_object(json);
    }
    json_builder_end_array(json);
}

/* ---- Text ---- */

static void append_group(GString *text, KlSize group)
{
    g_autofree char *size = g_strdup_printf("%dx%d", group.width, group.height);

    g_string_append_printf(text, " %9s", group.width > 0 ? size : "-");
}

static void append_name(GString *text, const KlKernelTime *time)
{
    g_autofree char *filter = g_filename_display_name(time->filter->id);

    g_string_append(text, filter);
    if (!g_str_equal(time->kernel, time->filter->id))
        g_string_append_printf(text, ": %s", time->kernel);
}

static void append_kernel(GString *text, const KlKernelTime *time, double copy_gb_per_s)
{
    g_string_append_printf(text, "%10.3f ms", time->elapsed_ms);
    append_group(text, time->launch.group);
    if (isnan(rate_of(time) / copy_gb_per_s))
        g_string_append_printf(text, " %14s %6s  ", "-", "-");
    else
        g_string_append_printf(text, " %9.2f GB/s %5.0f%%  ", rate_of(time),
                               100 * rate_of(time) / copy_gb_per_s);
    append_name(text, time);
    g_string_append_c(text, '\n');
}

static const KlKernelTime *find_in_try(const Try *try, const KlKernelTime *usual)
{
    for (guint i = 0; !try->refusal && i < try->lap.journal->kernels->len; i++) {
        const KlKernelTime *time = kl_journal_kernel(try->lap.journal, i);

        if (kl_kernel_times_are_alike(time, usual) && kl_kernel_took_group(time, try->group))
            return time;
    }
    return NULL;
}

/* A plot on its side, with a bar for each size. */
static void append_plot(const KlKernelReport *self, const KlKernelTime *usual, GString *text)
{
    g_autoptr(GPtrArray) times = g_ptr_array_new();
    gboolean varies = FALSE;
    double longest_ms = DBL_MIN;

    for (guint i = 0; i < self->tries->len; i++) {
        const KlKernelTime *time = find_in_try(try_at(self, i), usual);

        if (!time)
            continue;
        g_ptr_array_add(times, (void *)time);
        longest_ms = MAX(longest_ms, time->elapsed_ms);
        varies |= !kl_size_equal(time->launch.group, usual->launch.group);
    }
    g_string_append(text, "\n  ");
    append_name(text, usual);
    g_string_append_c(text, '\n');
    if (!varies)
        g_string_append_printf(text, "    %s\n", _("It takes none of the other work-groups."));
    for (guint i = 0; varies && i < times->len; i++) {
        const KlKernelTime *time = times->pdata[i];
        g_autofree char *bar =
            g_strnfill((gsize)ceil(LONGEST_BAR * time->elapsed_ms / longest_ms), '#');

        g_string_append(text, "   ");
        append_group(text, time->launch.group);
        g_string_append_printf(text, " %10.3f ms  %s\n", time->elapsed_ms, bar);
    }
}

static void append_troubles(const KlKernelReport *self, GString *text)
{
    const char *gap = "\n";

    for (guint i = 0; i < self->tries->len; i++) {
        const Try *try = try_at(self, i);

        if (!try->refusal && try->difference == 0)
            continue;
        g_string_append_printf(text, "%s  %dx%d: ", gap, try->group.width, try->group.height);
        if (try->refusal)
            g_string_append(text, try->refusal);
        else
            g_string_append_printf(text, _("The picture changes, by up to %.3g of 255 levels."),
                                   MIN(try->difference, 255));
        g_string_append_c(text, '\n');
        gap = "";
    }
}

void kl_kernel_report_append_text(const KlKernelReport *self, const char *backend, GString *text)
{
    const KlJournal *journal = self->usual.journal;

    if (journal->kernels->len == 0)
        return;
    g_string_append_c(text, '\n');
    g_string_append_printf(
        text, _("Kernels on %s: time, work-group, and bytes moved against a copy’s %.2f GB/s"),
        backend, self->usual.copy_gb_per_s);
    g_string_append_c(text, '\n');
    for (guint i = 0; i < journal->kernels->len; i++)
        append_kernel(text, kl_journal_kernel(journal, i), self->usual.copy_gb_per_s);
    for (guint i = 0; self->tries && i < journal->kernels->len; i++) {
        if (kl_journal_kernel(journal, i)->launch.group.width > 0)
            append_plot(self, kl_journal_kernel(journal, i), text);
    }
    if (self->tries)
        append_troubles(self, text);
}
