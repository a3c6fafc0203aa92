/* What is inside the filter that is being edited, and how fast it is. It finds out what its topic
 * needs once the picture has settled, and again after each change. Emits "changed". */
#pragma once

#include "engine/client/lab.h"
#include "window/model/photo.h"

#define KL_TYPE_STUDY (kl_study_get_type())
G_DECLARE_FINAL_TYPE(KlStudy, kl_study, KL, STUDY, GObject)

typedef enum {
    KL_TOPIC_NONE,
    KL_TOPIC_VALUES,
    KL_TOPIC_PRINTED, /* which the logbook has */
    KL_TOPIC_KERNELS,
    KL_TOPIC_GROUPS,
    KL_TOPIC_RACE,
    KL_N_TOPICS,
} KlTopic;

typedef enum {
    KL_FINDING_VALUES,
    KL_FINDING_LAP,
    KL_FINDING_PINNED_LAP,  /* it is compared with the edited version */
    KL_FINDING_FIRST_GROUP, /* one for each of kl_usual_groups, compared with the usual lap */
    KL_N_FINDINGS = KL_FINDING_FIRST_GROUP + KL_N_USUAL_GROUPS,
} KlFinding;

typedef struct {
    KlTopic topic;
    KlStep subject; /* with no filter, unless the edited one runs in the stack */
    guint index;    /* of the step that has it, perhaps as a mask */
    KlSize size;    /* of its result */
    gboolean has_point;
    KlPoint point;     /* of that, from 0 to 1 */
    char *pinned_name; /* NULL if no version is pinned */
    gboolean is_busy;  /* some findings of the topic are missing or outdated */

    KlLabAnswer findings[KL_N_FINDINGS]; /* zeros until they are known */
} KlStudyState;

/* Borrows all four. */
KlStudy *kl_study_new(KlDocument *document, KlWorkbench *workbench, KlPreviewPlan *plan,
                      KlPhoto *photo);

const KlStudyState *kl_study_state(KlStudy *self);

void kl_study_set_topic(KlStudy *self, KlTopic topic);

/* Makes the values there the topic. */
void kl_study_set_point(KlStudy *self, KlPoint point);

/* Keeps the subject as it is now, to race against whatever is edited later, on that one's input.
 * Parameters that both have follow the sliders. */
void kl_study_pin(KlStudy *self);
void kl_study_unpin(KlStudy *self);
