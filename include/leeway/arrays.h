/* The states of a PRISM model as arrays. Each call builds them unless that is done, and fails with
 * LW_UNSUPPORTED on a game, a swarm or a node of a study. The rules of instance.h apply.
 *
 * The arrays to fill are the caller's, with the sizes that lw_instance_build gives. Each may be
 * NULL, and is then left out. */
#ifndef LEEWAY_ARRAYS_H
#define LEEWAY_ARRAYS_H

#include "leeway/instance.h"

typedef struct {
    const char *name;
    lw_scalar_type type;
} lw_state_variable;

/* Compressed sparse rows (CSR), with a row per choice:
 *
 *   state s  has the choices  first_choice[s] .. first_choice[s + 1] - 1
 *   choice c has the entries  first_entry[c]  .. first_entry[c + 1] - 1
 *   entry e  leads to target[e]
 *
 * In a dtmc or a ctmc, choice s is the only one of state s. A deadlock has a self-loop. Targets are
 * not sorted, and if a choice has one twice, its weights add up. A pta has the states of its
 * digital clocks. The numbering is the same on every run. */
typedef struct {
    size_t state_count, choice_count, entry_count;
    size_t initial_count; /* the initial states come first */
    const uint32_t *first_choice, *first_entry, *target;
    bool rates; /* the weights are those of a ctmc, and not probabilities */
    size_t variable_count, action_count;
    const lw_state_variable *variables;
    const char *const *actions; /* the first is "", for choices without one */
} lw_state_space;

/* The result belongs to the instance, and never changes, so threads may share it. */
const lw_state_space *lw_instance_build(lw_instance *instance, lw_error *err);

/* Fills `state_count` rows of a value per variable. A Boolean is 0 or 1. */
bool lw_instance_states(lw_instance *instance, int32_t *valuations, lw_error *err);

/* Fills the probability or rate of each entry, to the nearest double, and the action of each
 * choice. A chain merges the commands of a state, so its actions are all 0. */
bool lw_instance_transitions(lw_instance *instance, double *weights, uint32_t *actions,
                             lw_error *err);

/* Fills the rewards for being in each state, and for taking each choice (in an mdp or a pta) or
 * each entry (in a chain). In a ctmc, those of states are per unit of time; in a pta they are on
 * the choices that let time pass. `name` is as lw_instance_inspect lists it, or NULL for the first.
 */
bool lw_instance_rewards(lw_instance *instance, const char *name, double *of_states,
                         double *of_choices, double *of_entries, lw_error *err);

/* Fills the value of one property in each state, and bounds that hold the true value. It may be any
 * expression, such as a label in its quotes. True is 1 and false is 0; where that is undecided, the
 * value is NaN, between 0 and 1. */
bool lw_instance_values(lw_instance *instance, const char *property, double *values, double *lower,
                        double *upper, lw_error *err);

#endif
