/* A swarm as a diagram: a panel for each module, with the local states that it has on its own. */
#pragma once

#include "oracles/swarms/locals.h"
#include "study/presentation.h"

/* `locals` must be empty or hold just the initial local states, and is expanded. `flag_names` has a
 * word for each of its flags; a local state whose last flag is set is marked. */
bool lw_draw_locals(lw_locals *locals, const char *const *flag_names, lw_diagram *diagram,
                    lw_error *err);

/* The modules with their probabilities, and with the rules of a `.ff` file. */
bool lw_draw_modules(const lw_swarm *swarm, lw_diagram *diagram, lw_error *err);
