/* One survey forgets that a sum's count and its divisor are the same n. Many, each for one n, do
 * not. */
#include "mfg/ir/survey.h"

enum {
    OPERATIONS_FOR_CASES = 100000,
    MAX_CUTS = 8,
};

/* The slots that have one value in each case. */
typedef struct {
    int slots[MAX_CUTS];
    KlRange ranges[MAX_CUTS];
    int count;
    int cases;
} Cuts;

static KlSurvey *survey_case(const KlMfgProgram *program, const Cuts *cuts, int number)
{
    KlSurvey *survey = kl_survey_new(program);

    for (int i = 0; i < cuts->count; i++) {
        int values = (int)(cuts->ranges[i].max - cuts->ranges[i].min) + 1;
        double value = cuts->ranges[i].min + number % values;

        kl_survey_set_slot(survey, cuts->slots[i], (KlRange){ value, value });
        number /= values;
    }
    kl_survey_advance(survey, program->n_tasks);
    return survey;
}

/* Marks the integer slots that the bounds of a loop in @code, or an export that is marked, come
 * from. */
static void mark_sources(KlCode code, gboolean *slots)
{
    g_autofree gboolean *wanted = g_new0(gboolean, code.n_ops);

    for (int place = code.n_ops; place-- > 0;) {
        const KlOp *op = &code.ops[place];

        wanted[place] |= op->code == KL_OP_LOOP || (op->code == KL_OP_EXPORT && slots[op->index]);
        for (int k = 0; wanted[place] && k < kl_op_count_operands(op); k++)
            wanted[op->operands[k]] = TRUE;
        if (wanted[place] && op->code == KL_OP_GLOBAL && !op->is_float)
            slots[op->index] = TRUE;
    }
}

/* The earliest slots first, as later ones often follow from them. */
static Cuts choose_cuts(const KlMfgProgram *program)
{
    g_autofree gboolean *matters = g_new0(gboolean, program->n_slots);
    Cuts cuts = { .cases = 1 };
    int n_ops = 1;

    for (int i = program->n_tasks; i-- > 0;) {
        if (program->tasks[i].kind == KL_TASK_SLIDE)
            kl_task_mark_slots(program, &program->tasks[i], matters);
        mark_sources(program->tasks[i].body, matters);
        n_ops += program->tasks[i].body.n_ops + 10;
    }

    g_autoptr(KlSurvey) whole = survey_case(program, &cuts, 0);
    g_autoptr(KlSurvey) first = survey_case(program, &cuts, 0);

    for (int slot = KL_N_FIXED_SLOTS; slot < program->n_slots && cuts.count < MAX_CUTS; slot++) {
        KlRange range = kl_survey_slot(whole, slot)->range;
        double values = range.max - range.min + 1;

        if (!matters[slot] || kl_bounds_are_exact(kl_survey_slot(first, slot)) ||
            values * cuts.cases * n_ops > OPERATIONS_FOR_CASES)
            continue;
        cuts.slots[cuts.count] = slot;
        cuts.ranges[cuts.count++] = range;
        cuts.cases *= (int)values;
        kl_survey_free(first);
        first = survey_case(program, &cuts, 0);
    }
    return cuts;
}

void kl_survey_cases(const KlMfgProgram *program, void (*func)(const KlSurvey *survey, void *data),
                     void *data)
{
    Cuts cuts = choose_cuts(program);

    for (int number = 0; number < cuts.cases; number++) {
        g_autoptr(KlSurvey) survey = survey_case(program, &cuts, number);

        func(survey, data);
    }
}
