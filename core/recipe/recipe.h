/* A stack of filters with their values: plain data, with no pixels. */
#pragma once

#include "builtins/blend.h"
#include "recipe/registry.h"
#include "recipe/user-filters.h"

#define KL_MAX_MASKS 32

/* An array of KlStep, in the order that they run. */
typedef GArray KlRecipe;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlRecipe, g_array_unref)

/* What every mask has besides its filter's parameters. */
enum {
    KL_MASK_INVERT,
    KL_MASK_FEATHER,
    KL_MASK_SNAP,
    KL_MASK_COMBINE,
    KL_N_MASK_SETTINGS,
};

extern const KlParam kl_mask_settings[KL_N_MASK_SETTINGS];

/* A step borrows its filter, its masks, and the data of its values. A recipe holds references to
 * them. A mask is a step too, which is always enabled, and has no blend mode or masks. */
typedef struct {
    const KlFilter *filter;
    KlValue values[KL_MAX_PARAMS]; /* always valid, and zero beyond */
    double opacity;
    gboolean enabled;
    gboolean names_file; /* while it is read: a setting has said which, if only none */
    KlBlendMode blend;
    KlRecipe *masks; /* NULL rather than empty. Steps share them, so they never change */
    gboolean is_mask;
    KlValue settings[KL_N_MASK_SETTINGS]; /* of a mask */

    /* Each has a bit for each value: that the user has given; that is yet to be found, as
     * jobs/settle.h does; and that was found to differ from its default. A recipe that is read is
     * settled. */
    guint32 given, unsettled, found;
} KlStep;

/* What every step has besides its filter's parameters. */
extern const KlParam kl_param_opacity, kl_param_blend;

/* Its name that is free even where a filter has a parameter called opacity. */
#define KL_STEP_OPACITY "step-opacity"

/* With every setting at its default. */
KlStep kl_step_new(const KlFilter *filter);

/* With other @settings, as in a KlFilter's start, which are known to be right; or NULL. Their
 * lengths become pixels for an input of @size. The caller must release it. */
KlStep kl_step_new_with(const KlFilter *filter, const char *settings, KlSize size);

/* The same for a mask. */
KlStep kl_mask_new_with(const KlFilter *filter, const char *settings, KlSize size);

/* Whether its result is mixed with its input, by an opacity, a blend mode or masks. */
static inline gboolean kl_step_is_mixed(const KlStep *self)
{
    return self->opacity < 1 || self->blend != KL_BLEND_NORMAL || self->masks;
}

static inline guint kl_step_count_masks(const KlStep *self)
{
    return self->masks ? self->masks->len : 0;
}

/* From what a user typed. Fails as kl_param_parse() does. */
gboolean kl_step_set_blend(KlStep *self, const char *text, GError **error);

/* Whether @filter is its own, or that of one of its masks. */
gboolean kl_step_uses(const KlStep *self, const KlFilter *filter);

/* Puts @mask at @index of the masks of @self, which must be held: in the place of another, or at
 * the end. NULL removes the one that is there. */
void kl_step_set_mask(KlStep *self, guint index, const KlStep *mask);

/* At the end. Fails with KL_ERROR_USAGE if there would be too many. */
gboolean kl_step_add_mask(KlStep *self, const KlStep *mask, GError **error);

/* The one to four numbers of parameter @index. */
static inline double *kl_step_value(const KlStep *self, int index)
{
    return (double *)self->values[index].numbers;
}

/* @self with another @filter, such as a newer version of its own. Parameters of the same name and
 * type keep their values, within the new range; but one left at its default follows the default. */
KlStep kl_step_with_filter(const KlStep *self, const KlFilter *filter);

gboolean kl_step_equal(const KlStep *a, const KlStep *b);

/* Sets value @index to one that the user has chosen. It leaves references to data as they are. */
static inline void kl_step_give(KlStep *self, int index, KlValue value)
{
    self->values[index] = value;
    self->given |= 1U << index;
    self->unsettled &= ~(1U << index);
    self->found &= ~(1U << index);
}

/* Whether its other values make value @index of no use, so that it needs no control. */
static inline gboolean kl_step_hides(const KlStep *self, int index)
{
    return self->filter->hides && self->filter->hides(self->filter, self->values, index);
}

/* Whether neither it nor any of its masks has an unsettled value. */
gboolean kl_step_is_settled(const KlStep *self);

/* Takes the numbers of its unsettled values from @values, and notes those that have changed. */
void kl_step_settle(KlStep *self, const KlValue *values);

/* For whoever keeps a step. One with no filter holds nothing. The first returns it. */
KlStep kl_step_hold(const KlStep *self);
void kl_step_release(const KlStep *self);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KlStep, kl_step_release)

/* @self with its lengths in pixels for an input of @size, and then times @scale. Its masks
 * stay as they are. */
KlStep kl_step_in_pixels(const KlStep *self, KlSize size, double scale);

/* Its job for all of an image of that size and format, as yet with no device. It borrows @self,
 * which must be in pixels. */
KlJob kl_step_job(const KlStep *self, KlSize input, KlFormat format);

/* Any zoom of a model divides these. */
#define KL_USUAL_PHOTO ((KlSize){ 7200, 3600 })

/* Its plan for an opaque photo of that size. */
KlFilterPlan kl_step_outline(const KlStep *self);

/* Whether it may change the size of an image, and so cannot be mixed with its input. */
gboolean kl_step_reshapes(const KlStep *self);

/* Sets a parameter, the opacity or a mask's setting from what a user typed; a file's path starts
 * from @folder, or the current one for NULL. @self must be held. Fails as kl_param_parse() does. */
gboolean kl_step_set(KlStep *self, const char *name, const char *text, const char *folder,
                     GError **error);

/* Fails with KL_ERROR_USAGE if the filter takes a file, and no setting has named one. */
gboolean kl_step_check_named(const KlStep *self, GError **error);

/* Reads ID[:name=value,...], with any ID of kl_filter_open(). The caller must release @step, which
 * is left alone after a failure. A wrong name or value fails with KL_ERROR_USAGE. */
gboolean kl_step_parse(const char *text, KlModelOpener open_model, KlStep *step, GError **error);

/* The same for a mask, with any ID of kl_mask_open(). */
gboolean kl_mask_parse(const char *text, KlModelOpener open_model, KlStep *mask, GError **error);

/* A new mask with the filter that @id names: one of kl_masks(), a picture's path, or any ID of
 * kl_filter_open(). The caller must release it. After a failure it has no filter. */
KlStep kl_mask_open(const char *id, const char *folder, KlModelOpener open_model, GError **error);

/* Whether parameter @index is worth writing down. */
gboolean kl_step_tells_param(const KlStep *self, int index);

/* What a mask's setting @index is called: with "mask-" in front if the filter has that name too.
 * Free with g_free(). */
char *kl_mask_setting_name(const KlStep *self, int index);

/* The reverse of both parsers. It leaves out the masks, the blend mode, and whether the step is
 * enabled. Free with g_free(). */
char *kl_step_format(const KlStep *self);

/* The same with only those of the filter's values that were given or found. */
char *kl_step_format_briefly(const KlStep *self);

KlRecipe *kl_recipe_new(void);
KlRecipe *kl_recipe_copy(const KlRecipe *self);
void kl_recipe_insert(KlRecipe *self, guint index, const KlStep *step);
void kl_recipe_append(KlRecipe *self, const KlStep *step);
void kl_recipe_extend(KlRecipe *self, const KlRecipe *more);
void kl_recipe_replace(KlRecipe *self, guint index, const KlStep *step);
gboolean kl_recipe_equal(const KlRecipe *a, const KlRecipe *b);

static inline KlStep *kl_recipe_step(const KlRecipe *self, guint index)
{
    return &g_array_index(self, KlStep, index);
}

gboolean kl_recipe_is_settled(const KlRecipe *self);

/* Each step, and then its masks, which are enabled if it would run. */
KlRecipe *kl_recipe_flatten(const KlRecipe *self);

/* Appends kl_step_in_pixels() of @step, and the same of its masks. */
void kl_recipe_append_in_pixels(KlRecipe *self, const KlStep *step, KlSize size, double scale);

/* The first filter that would run and needs OpenCL, or NULL. */
const KlFilter *kl_recipe_opencl_filter(const KlRecipe *self);

/* Recipe files, described in docs/command-line.md. The paths in one are relative to @folder, where
 * it lies; NULL is the current one. Reading fails with KL_ERROR_FILE. */
KlRecipe *kl_recipe_from_json(const char *json, gssize length, const char *folder,
                              KlModelOpener open_model, GError **error);
char *kl_recipe_to_json(const KlRecipe *self, const char *folder);
KlRecipe *kl_recipe_load(const char *path, KlModelOpener open_model, GError **error);

/* The filters and pictures that have been read, so that many recipes have one copy of each. */
typedef GHashTable KlRecipeShelf;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(KlRecipeShelf, g_hash_table_unref)

KlRecipeShelf *kl_recipe_shelf_new(void);

/* A step that names the file of the user's @filter gets that, even if there is no such file. */
void kl_recipe_shelf_add(KlRecipeShelf *self, const KlFilter *filter);

/* The steps of @json that can be read, if only none. @lack says why the first other one cannot. */
KlRecipe *kl_recipe_salvage(const char *json, const char *folder, KlModelOpener open_model,
                            KlRecipeShelf *shelf, GError **lack);

/* For an array that owns recipes. */
static inline GPtrArray *kl_recipe_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
}
