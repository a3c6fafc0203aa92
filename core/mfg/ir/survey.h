/* Runs a program on intervals instead of numbers. That takes no longer for a long loop or a large
 * image, and tells what every value can be: for one setting of the sliders, or for all. */
#pragma once

#include "mfg/ir/bounds.h"
#include "mfg/ir/program.h"

typedef struct KlSurvey KlSurvey;

/* For any image, and any values of the parameters. The program may gain tensors, slots, and tasks
 * after those that have been surveyed. */
KlSurvey *kl_survey_new(const KlMfgProgram *program);
void kl_survey_free(KlSurvey *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlSurvey, kl_survey_free)

/* Narrow it to what kl_program_fill_slots() has put in @slots, with the extents of any pictures
 * that are loaded; or one slot or one field of the input to a range. A parameter whose bit is set
 * in @unsettled keeps its whole range. Only before any task is surveyed. */
void kl_survey_set_slots(KlSurvey *self, const KlWord *slots, guint32 unsettled);
void kl_survey_set_slot(KlSurvey *self, int slot, KlRange range);
void kl_survey_set_input(KlSurvey *self, int field, KlRange range);

/* Takes the exports of setup @task from @slots, where it has run, instead of from a survey. */
void kl_survey_set_exports(KlSurvey *self, const KlTask *task, const KlWord *slots);

/* Surveys the tasks before number @end, which gives their slots and their tensors' fields. */
void kl_survey_advance(KlSurvey *self, int end);

KlRange kl_survey_uniform(const KlSurvey *self, KlUniform uniform);
const KlBounds *kl_survey_slot(const KlSurvey *self, int slot);
const KlBounds *kl_survey_field(const KlSurvey *self, int tensor, int field);

/* Where the run of @slide can lie, from the element that it is for. */
KlRange kl_survey_run(const KlSurvey *self, const KlSlideTask *slide);

/* All the positions at which @task may run. */
void kl_survey_domain(const KlSurvey *self, const KlTask *task, KlRange positions[2]);

/* The bounds of each operation of @task, when it runs at @positions; NULL for all its domain. The
 * tasks before it must have been surveyed. Free with g_free(). */
KlBounds *kl_survey_task(const KlSurvey *self, const KlTask *task, const KlRange *positions);

/* Calls @func with finished surveys that together cover all values of the parameters. Each is for a
 * few values of those that set loops' lengths, so it knows that a sum of n bytes, divided by n, is
 * a byte. */
void kl_survey_cases(const KlMfgProgram *program, void (*func)(const KlSurvey *survey, void *data),
                     void *data);
