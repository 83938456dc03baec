/* The improvement step of modified policy iteration (Puterman and Shin, 1978): several Gauss-Seidel
 * sweeps, which carry a better choice on to the states before it. They work on what can be gained
 * over the evaluated policy:
 *
 *   gain[s] = max over choices c of  advantage[c] + sum of P[c][t] * gain[t]
 *
 * The gains start at 0, so even an advantage of 1e-100 shows. */
#include "solvers/unbounded/policy_iteration/improvement.h"

#include "solvers/bellman.h"

typedef struct {
    const lw_equations *eq;
    const long double *advantage, *gain;
    long double candidate, best;
} sweep;

LW_INLINE bool evaluate(void *user, uint32_t vertex, uint32_t choice)
{
    (void)vertex;
    sweep *s = user;
    s->candidate = s->advantage[choice];
    LW_FOREACH_ENTRY (entry, s->eq, choice)
        s->candidate += s->eq->probability[entry] * s->gain[s->eq->target[entry]];
    return true;
}

LW_INLINE int compare(void *user)
{
    const sweep *s = user;
    return s->candidate > s->best * (1 + s->eq->rounding);
}

LW_INLINE void keep(void *user)
{
    sweep *s = user;
    s->best = s->candidate;
}

bool lw_improve_policy(lw_equations *eq, lw_residuals *residuals, int *sweeps)
{
    uint32_t size = eq->vertex_count;
    long double *gain = residuals->gain;
    for (uint32_t vertex = 0; vertex < size; vertex++) {
        LW_FOREACH_CHOICE (choice, eq, vertex)
            residuals->advantage[choice] -= fabsl(residuals->of_policy[vertex]);
        residuals->advantage[eq->policy[vertex]] = gain[vertex] = 0;
    }
    lw_bellman bellman = {.first_choice = eq->first_choice, .maximize = true};
    sweep s = {.eq = eq, .advantage = residuals->advantage, .gain = gain};
    bool changed = false;
    for (int made = 0; made < *sweeps; made++) {
        for (uint32_t i = 0; i < size; i++) {
            uint32_t vertex = made % 2 ? size - 1 - i : i, present = eq->policy[vertex];
            eq->policy[vertex] = lw_bellman_choose(
                bellman, vertex, present, (lw_bellman_numbers){evaluate, compare, keep}, &s);
            changed |= eq->policy[vertex] != present;
            gain[vertex] = s.best;
        }
        if (!changed)
            *sweeps = 1;
    }
    return changed;
}
