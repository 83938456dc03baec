/* What a study's text tells about its untold axes: whether the best controller may change along
 * them, so that a WITNESS is needed. That is one controller which is evaluated at every value
 * (untold.h). With `weights_vary`, the weights also change in a way that it is not told. */
#pragma once

#include "oracles/prism/study.h"

/* Sets `untold_axes`, `contested_axes` and `needs_witness`. It comes after lw_prism_prove. */
void lw_untold_plan(lw_prism_study *prism);

/* Whether the outcomes of a point depend on the other points of its node. */
bool lw_judges_whole_nodes(const lw_prism_study *prism);

/* Whether a requirement can hold only by a witness: along the untold axes; and when weights vary.
 */
bool lw_needs_witness(const lw_prism_study *prism, uint32_t requirement);
bool lw_weights_need_witness(const lw_prism_study *prism, uint32_t requirement);

/* Whether an operator inside the requirement's path asks for a controller that may depend on what
 * it is not told. No witness is sought for that. */
bool lw_has_untold_ability(const lw_prism_study *prism, uint32_t requirement, bool weights_vary);

/* Whether a controller that meets the atom is a witness, and one can be sought. */
bool lw_can_witness(const lw_prism_study *prism, const lw_existential *atom, bool weights_vary);

/* Whether one can be sought for joint requirements. */
bool lw_can_witness_jointly(const lw_prism_study *prism, bool weights_vary);

/* Whether the question's automaton, if it has one, reads the same at every value. */
bool lw_has_one_automaton(const lw_prism_study *prism, const lw_question *question);
