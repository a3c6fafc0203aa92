#include "mfg/passes/facts.h"

#include "mfg/passes/passes.h"

enum {
    PROBED_BANDS = 16
};

static KlRegions *find_regions(const KlMfgProgram *program, KlSize image, const KlValue *values,
                               KlRegionRequest request)
{
    g_autofree KlWord *slots = g_new0(KlWord, program->n_slots);

    kl_program_fill_slots(program, image, values, slots);
    request.slots = slots;
    return kl_regions_find(program, &request);
}

KlRect kl_mfg_find_input_rect(const KlMfgProgram *program, KlSize image, const KlValue *values,
                              KlRect area, int halo)
{
    g_autoptr(KlRegions) regions =
        find_regions(program, image, values, (KlRegionRequest){ area, .halo = halo });

    return regions->rects[0];
}

static int distance_to_edge(KlRect area, KlRect around)
{
    if (around.width == 0)
        return 0;
    return MAX(MAX(area.x - around.x, kl_rect_right(around) - kl_rect_right(area)),
               MAX(area.y - around.y, kl_rect_bottom(around) - kl_rect_bottom(area)));
}

/* Away from the middle and the diagonals, where a mirror would reach nowhere. The large area is for
 * a filter that works only on a part of the image. */
KlReach kl_mfg_find_reach(const KlMfgProgram *program, int side, const KlValue *values,
                          guint32 unsettled)
{
    KlRect areas[] = { { side / 4, side / 8 * 3, 1, 1 },
                       { side / 8, side / 8, side / 4 * 3, side / 4 * 3 } };
    KlReach reach = { 0 };

    for (guint i = 0; i < G_N_ELEMENTS(areas); i++) {
        g_autoptr(KlRegions) regions =
            find_regions(program, (KlSize){ side, side }, values,
                         (KlRegionRequest){ areas[i], .halo = -1, .unsettled = unsettled });

        reach.most = MAX(reach.most, distance_to_edge(areas[i], regions->rects[0]));
        reach.certain = MAX(reach.certain, distance_to_edge(areas[i], regions->certain));
    }
    return reach;
}

static gboolean reads_all(const KlMfgProgram *program, int halo)
{
    KlSize image = { KL_MFG_PROBED_SIDE, KL_MFG_PROBED_SIDE };
    KlRect band = kl_rect_band(kl_rect_of(image), 1, PROBED_BANDS);

    return kl_mfg_find_input_rect(program, image, NULL, band, halo).height > image.height / 2;
}

static const KlMfgProgram *for_opaque_input(const KlMfgProgram *program, int depth_bits,
                                            const char *last_pass, KlArena *arena)
{
    KlPassOptions options = {
        .depth_bits = depth_bits, .opaque_input = TRUE, .last_pass = last_pass, .unfinished = TRUE
    };

    return kl_mfg_optimise(program, &options, arena);
}

typedef struct {
    int result;
    gboolean kept;
} Proof;

static void check_case(const KlSurvey *survey, void *data)
{
    Proof *proof = data;

    proof->kept &= kl_survey_field(survey, proof->result, 3)->range.min == G_MAXUINT16;
}

/* What holds at 16 bits holds at 8. The later passes are needed only where alpha is computed. */
static gboolean keeps_alpha(const KlMfgProgram *program)
{
    g_autoptr(KlArena) arena = kl_arena_new();
    const KlMfgProgram *opaque = for_opaque_input(program, 16, "pixels", arena);
    KlCode result = kl_program_find_task(opaque, opaque->goal)->body;
    const KlOp *alpha = &result.ops[result.ops[result.n_ops - 1].operands[0]];
    Proof proof = { program->goal, TRUE };

    if (alpha->code == KL_OP_CONSTANT)
        return alpha->constant.i == G_MAXUINT16;
    kl_survey_cases(for_opaque_input(program, 16, "invariants", arena), check_case, &proof);
    return proof.kept;
}

KlMfgFacts kl_mfg_find_facts(const KlMfgProgram *program, int halo)
{
    KlMfgFacts facts = { reads_all(program, halo), keeps_alpha(program) };

    facts.scales = kl_mfg_find_lengths(program, &facts.lengths);
    return facts;
}

/* It tries flat pictures of the eight plainest colours, at a corner and further in. */
gboolean kl_mfg_loses_alpha(const KlMfgProgram *program)
{
    g_autoptr(KlArena) arena = kl_arena_new();
    const KlMfgProgram *opaque = for_opaque_input(program, 8, "reductions", arena);
    const KlTask *result = kl_program_find_task(opaque, opaque->goal);
    KlWord *slots = kl_arena_array(arena, KlWord, opaque->n_slots);

    kl_program_fill_slots(opaque, (KlSize){ KL_MFG_PROBED_SIDE, KL_MFG_PROBED_SIDE }, NULL, slots);
    for (int colour = 0; colour < 8; colour++) {
        g_autoptr(KlSurvey) survey = kl_survey_new(opaque);

        kl_survey_set_slots(survey, slots, 0);
        for (int i = 0; i < 3; i++)
            kl_survey_set_input(survey, i,
                                (KlRange){ (colour >> i & 1) * 255, (colour >> i & 1) * 255 });
        kl_survey_advance(survey, (int)(result - opaque->tasks));
        for (int at = 0; at < KL_MFG_PROBED_SIDE; at += KL_MFG_PROBED_SIDE / 2 - 1) {
            KlRange positions[] = { { at, at }, { at, at } };
            g_autofree KlBounds *bounds = kl_survey_task(survey, result, positions);

            if (bounds[result->body.n_ops - 1].range.max < 255)
                return TRUE;
        }
    }
    return FALSE;
}
