/* Several programs as one, so that a pixel passes through all of them in registers. */
#pragma once

#include "mfg/ir/program.h"

/* Whether it is a formula: each pixel of its result depends on no pixel but its own, and it has no
 * loops, pictures or prints, nor any tensor but small tables. */
gboolean kl_mfg_is_formula(const KlMfgProgram *program);

/* What formulas add up to. It starts at zero. */
typedef struct {
    int n_params, n_tensors, n_tasks, n_ops;
} KlFormulaLoad;

/* Returns whether they still fit in one program. */
gboolean kl_formula_load_add(KlFormulaLoad *load, const KlMfgProgram *formula);

/* The program that runs @count @formulas in turn, with 16 bits between them. Its parameters are all
 * of theirs. It lives in @arena and borrows from them. They must fit. */
KlMfgProgram *kl_mfg_compose(const KlMfgProgram *const *formulas, int count, KlArena *arena);
