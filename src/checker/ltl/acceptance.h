/* Formulas that no finite part of a run settles, by the master theorem of Esparza, Kretinsky and
 * Sickert (LICS 2018). A run satisfies a formula just if there is a guess of the untils that hold
 * infinitely often, and of the releases that hold from some point on, such that
 *   - from some point on, the remainder and the guessed releases never become false, where the
 *     other untils are taken as false; and
 *   - the guessed untils are fulfilled again and again, where the guessed releases are taken as
 * true. An optimal controller ends in an end component in which one guess is almost surely right.
 */
#pragma once

#include "checker/ltl/automaton.h"

/* Adds to `product->accepted` the end components in which a controller can satisfy the remainder
 * almost surely, or, for a query on runs, the components in which some run does. `product` is that
 * of `automaton`. */
bool lw_ltl_add_accepting_components(const lw_automaton *automaton, lw_product *product,
                                     lw_error *err);
