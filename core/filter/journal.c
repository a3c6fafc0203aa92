#include "filter/journal.h"

static void clear_kernel(void *data)
{
    KlKernelTime *time = data;

    kl_filter_unref(time->filter);
    g_free(time->kernel);
}

static void clear_remarks(void *data)
{
    KlRemarks *remarks = data;

    kl_filter_unref(remarks->filter);
    g_string_free(remarks->warnings, TRUE);
    g_string_free(remarks->printed, TRUE);
}

KlJournal *kl_journal_new(void)
{
    KlJournal *self = g_new(KlJournal, 1);

    self->kernels = g_array_new(FALSE, FALSE, sizeof(KlKernelTime));
    self->remarks = g_array_new(FALSE, FALSE, sizeof(KlRemarks));
    self->tensors = g_array_new(FALSE, FALSE, sizeof(KlTensorFacts));
    g_array_set_clear_func(self->kernels, clear_kernel);
    g_array_set_clear_func(self->remarks, clear_remarks);
    return self;
}

void kl_journal_free(KlJournal *self)
{
    g_array_unref(self->kernels);
    g_array_unref(self->remarks);
    g_array_unref(self->tensors);
    g_free(self);
}

void kl_journal_empty(KlJournal *self)
{
    g_array_set_size(self->kernels, 0);
    g_array_set_size(self->remarks, 0);
    g_array_set_size(self->tensors, 0);
}

static KlRemarks *remarks_at(const KlJournal *self, guint index)
{
    return &g_array_index(self->remarks, KlRemarks, index);
}

KlKernelTime *kl_journal_enter_kernel(KlJournal *self, const KlFilter *filter, const char *kernel)
{
    for (guint i = 0; i < self->kernels->len; i++) {
        KlKernelTime *time = kl_journal_kernel(self, i);

        if (time->filter == filter && g_str_equal(time->kernel, kernel))
            return time;
    }

    KlKernelTime first = { kl_filter_ref(filter), g_strdup(kernel) };

    g_array_append_val(self->kernels, first);
    return kl_journal_kernel(self, self->kernels->len - 1);
}

KlRemarks *kl_journal_enter_remarks(KlJournal *self, const KlFilter *filter)
{
    for (guint i = 0; i < self->remarks->len; i++) {
        if (remarks_at(self, i)->filter == filter)
            return remarks_at(self, i);
    }

    KlRemarks first = { kl_filter_ref(filter), g_string_new(NULL), g_string_new(NULL) };

    g_array_append_val(self->remarks, first);
    return remarks_at(self, self->remarks->len - 1);
}

void kl_journal_add_output(KlJournal *self, const KlFilter *filter, const char *bytes, gsize count)
{
    KlRemarks *remarks = kl_journal_enter_remarks(self, filter);
    gsize room = KL_MAX_PRINTED_BYTES - MIN(remarks->printed->len, KL_MAX_PRINTED_BYTES);
    g_autofree char *text = g_utf8_make_valid(bytes, (gssize)MIN(count, room));

    g_string_append(remarks->printed, text);
    remarks->is_cut |= count > room;
}

static gboolean has_line(const GString *lines, const char *line)
{
    g_autofree char *later = g_strconcat("\n", line, NULL);

    return g_str_has_prefix(lines->str, line) || strstr(lines->str, later);
}

static void add_remark(KlJournal *self, const KlFilter *filter, const KlNews *news)
{
    KlRemarks *remarks = kl_journal_enter_remarks(self, filter);
    g_autofree char *text = g_utf8_make_valid(news->text, -1);
    g_autofree char *line = g_strconcat(text, "\n", NULL);

    if (news->kind == KL_NEWS_WARNING && !has_line(remarks->warnings, line))
        g_string_append(remarks->warnings, line);
    else if (news->kind == KL_NEWS_PRINT && !has_line(remarks->printed, line))
        kl_journal_add_output(self, filter, line, strlen(line));
}

static void add_launch(KlKernelTime *time, const KlNews *news)
{
    time->elapsed_ms += news->elapsed_ms;
    time->launch.moved_bytes += news->launch.moved_bytes;
    if (news->launch.group.width > 0) {
        time->launch.group = news->launch.group;
        time->launch.group_is_fixed = news->launch.group_is_fixed;
    }
}

void kl_journal_hear(KlJournal *self, const KlFilter *filter, const KlNews *news)
{
    switch (news->kind) {
    case KL_NEWS_WARNING:
    case KL_NEWS_PRINT:
        add_remark(self, filter, news);
        break;
    case KL_NEWS_LAUNCH:
    case KL_NEWS_STAGE:
        add_launch(kl_journal_enter_kernel(self, filter, news->text), news);
        break;
    case KL_NEWS_TENSOR:
        g_array_append_vals(self->tensors, news->tensor, 1);
        break;
    }
}

gboolean kl_journal_tells_of(const KlJournal *self, const KlFilter *filter)
{
    for (guint i = 0; i < self->kernels->len; i++) {
        if (kl_journal_kernel(self, i)->filter == filter)
            return TRUE;
    }
    for (guint i = 0; i < self->remarks->len; i++) {
        if (remarks_at(self, i)->filter == filter)
            return TRUE;
    }
    return FALSE;
}

void kl_journal_copy_filter(KlJournal *self, const KlJournal *other, const KlFilter *filter)
{
    for (guint i = 0; i < other->kernels->len; i++) {
        const KlKernelTime *theirs = kl_journal_kernel(other, i);

        if (theirs->filter == filter)
            add_launch(kl_journal_enter_kernel(self, filter, theirs->kernel),
                       &(KlNews){ .launch = theirs->launch, .elapsed_ms = theirs->elapsed_ms });
    }
    for (guint i = 0; i < other->remarks->len; i++) {
        const KlRemarks *theirs = remarks_at(other, i);
        KlRemarks *own = theirs->filter == filter ? kl_journal_enter_remarks(self, filter) : NULL;

        if (own) {
            g_string_assign(own->warnings, theirs->warnings->str);
            g_string_assign(own->printed, theirs->printed->str);
            own->is_cut = theirs->is_cut;
        }
    }
}

static void adopt_filter(KlJournal *self, const KlJournal *other, const KlFilter *filter)
{
    if (!kl_journal_tells_of(self, filter))
        kl_journal_copy_filter(self, other, filter);
}

void kl_journal_complete(KlJournal *self, const KlJournal *other)
{
    for (guint i = 0; i < other->kernels->len; i++)
        adopt_filter(self, other, kl_journal_kernel(other, i)->filter);
    for (guint i = 0; i < other->remarks->len; i++)
        adopt_filter(self, other, remarks_at(other, i)->filter);
    if (self->tensors->len == 0)
        g_array_append_vals(self->tensors, other->tensors->data, other->tensors->len);
}
