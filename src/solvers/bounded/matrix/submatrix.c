#include "solvers/bounded/matrix/submatrix.h"

#include <glib.h>

#include "base/jobs.h"
#include "solvers/bounded/window.h"

enum { BATCH_ROWS = 2048, PARALLEL_BATCHES = 8 };

typedef struct {
    uint64_t choice, entry;
} place;

/* Goes over the rows twice: first it only counts, then it writes. */
typedef struct {
    lw_subproblem part;
    lw_mdp model;
    lw_submatrix slab;
    const double *weights, *reward_values;
    place *starts; /* of each batch, and after the last */
} writer;

long double lw_exit_rate(const lw_subproblem *part, uint32_t state)
{
    const double *rates = lw_weights_values(part->phase->query->weights);
    long double sum = 0;
    LW_FOREACH_ENTRY (e, part->model, state)
        if (part->model->target[e] != state)
            sum += rates[lw_entry_weight(part->model, e)];
    return sum;
}

static double scaled_reward(const writer *w, const uint32_t *array, uint32_t at)
{
    double reward = w->reward_values[lw_reward_index(array, at)];
    return reward == 0 ? 0 : copysign(lw_greater(fabs(reward) * w->part.scale, 1), reward);
}

static double expected_reward(const writer *w, uint32_t state, uint32_t choice)
{
    const lw_rewards *rewards = w->part.rewards;
    double sum =
        scaled_reward(w, rewards->state, state) + scaled_reward(w, rewards->choice, choice);
    if (rewards->entry)
        LW_FOREACH_ENTRY (e, &w->model, choice)
            sum += w->weights[lw_entry_weight(&w->model, e)] * scaled_reward(w, rewards->entry, e);
    return sum;
}

/* Until a batch is renumbered, its targets are states. */
LW_INLINE void add_entry(const lw_submatrix *to, place *at, uint32_t target, uint32_t weight,
                         double chance)
{
    if (to) {
        to->rows.target[at->entry] = target;
        to->rows.weight[at->entry] = weight;
        if (to->chance)
            to->chance[at->entry] = chance;
    }
    at->entry++;
}

LW_INLINE void close_choice(const lw_submatrix *to, place *at, uint8_t denied)
{
    if (to && to->denied)
        to->denied[at->choice] = denied;
    at->choice++;
    if (to)
        to->rows.first_entry[at->choice] = (uint32_t)at->entry;
}

LW_INLINE void add_uniformised(const writer *w, const lw_submatrix *to, place *at, uint32_t state)
{
    double rate = w->part.rate;
    add_entry(to, at, state, LW_WEIGHT_ONE,
              to ? (double)(1 - lw_exit_rate(&w->part, state) / rate) : 0);
    LW_FOREACH_ENTRY (e, &w->model, state) {
        uint32_t weight = lw_entry_weight(&w->model, e);
        if (w->model.target[e] != state)
            add_entry(to, at, w->model.target[e], weight, w->weights[weight] / rate);
    }
}

LW_INLINE void add_choice(const writer *w, const lw_submatrix *to, place *at, uint32_t state,
                          uint32_t choice)
{
    if (to && to->earned)
        to->earned[at->choice] = expected_reward(w, state, choice);
    LW_FOREACH_ENTRY (e, &w->model, choice) {
        uint32_t target = w->model.target[e], weight = lw_entry_weight(&w->model, e);
        if (to && to->cost)
            to->cost[at->entry] = lw_move_cost(w->part.rewards, w->part.phase->costs,
                                               (lw_run_step){state, choice, e, target});
        add_entry(to, at, target, weight, w->weights[weight]);
    }
}

/* Returns whether the state is one. */
LW_INLINE bool add_menu(const writer *w, const lw_submatrix *to, place *at, uint32_t state)
{
    const lw_mdp *model = &w->model;
    uint32_t first = lw_first_entry_of(model, state), end = lw_first_entry_of(model, state + 1);
    if (end - first != model->first_choice[state + 1] - model->first_choice[state])
        return false;
    for (uint32_t i = 0; to && i < end - first; i++)
        to->rows.target[at->entry + i] = model->target[first + i];
    at->entry += end - first;
    close_choice(to, at, 0);
    return true;
}

LW_INLINE void add_row(const writer *w, const lw_submatrix *to, place *at, uint32_t row)
{
    const lw_bounded_pass *phase = w->part.phase;
    uint32_t state = w->part.state[row];
    if (to)
        to->rows.first_choice[row - to->first_row] = (uint32_t)at->choice;
    if (row < LW_FIRST_ROW || row >= w->part.first_cut || lw_pass_is_terminal_only(phase, state)) {
        uint32_t constant = row < LW_FIRST_ROW ? row : lw_constant_row(phase, state);
        add_entry(to, at, w->model.state_count + constant, LW_WEIGHT_ONE, 1);
        close_choice(to, at, 0);
        return;
    }
    if (w->slab.has_menus && add_menu(w, to, at, state))
        return;
    uint8_t stuck = lw_all_lanes(phase);
    LW_FOREACH_CHOICE (c, &w->model, state) {
        uint8_t denied = lw_denied_lanes(&w->part, c);
        stuck &= denied;
        if (denied == lw_all_lanes(phase))
            continue;
        if (w->model.rates)
            add_uniformised(w, to, at, state);
        else
            add_choice(w, to, at, state, c);
        close_choice(to, at, denied);
    }
    if (stuck) {
        add_entry(to, at, state, LW_WEIGHT_ONE, 1);
        close_choice(to, at, (uint8_t)~stuck);
    }
}

LW_INLINE place add_batch(const writer *shared, size_t batch, bool writing)
{
    const writer w = *shared; /* which the stores cannot alias */
    place at = writing ? w.starts[batch] : (place){0, 0};
    size_t first = w.slab.first_row + batch * BATCH_ROWS;
    size_t end = MIN(first + BATCH_ROWS, (size_t)w.slab.first_row + w.slab.rows.state_count);
    for (size_t row = first; row < end; row++) {
        lw_rows_prefetch(&w.model, w.part.state, row, end);
        add_row(&w, writing ? &w.slab : NULL, &at, (uint32_t)row);
    }
    return at;
}

static bool count_batch(void *user, size_t batch, lw_error *err G_GNUC_UNUSED)
{
    const writer *w = user;
    w->starts[batch + 1] = add_batch(w, batch, false);
    return true;
}

/* Renumbering has loops of its own, in which nothing waits for the scattered reads. */
static bool write_batch(void *user, size_t batch, lw_error *err G_GNUC_UNUSED)
{
    const writer *w = user;
    size_t first = w->starts[batch].entry, end = add_batch(w, batch, true).entry;
    uint32_t *target = w->slab.rows.target;
    lw_fixed_lanes *fixed = w->slab.fixed;
    for (size_t e = first; fixed && e < end; e++)
        fixed[e] = w->part.fixed[target[e]];
    for (size_t e = first; e < end; e++)
        target[e] = w->part.row_of[target[e]];
    return true;
}

static bool make_room(const lw_subproblem *part, place size, lw_submatrix *slab, lw_error *err)
{
    if (size.entry >= UINT32_MAX)
        return lw_unsupported(err, LW_NOWHERE, "the model has too many transitions");
    lw_context *context = part->context;
    lw_mdp *rows = &slab->rows;
    rows->choice_count = (uint32_t)size.choice;
    rows->entry_count = (uint32_t)size.entry;
    if (!LW_RESERVE(context, rows->first_choice, (size_t)rows->state_count + 1, err) ||
        !LW_RESERVE(context, rows->first_entry, size.choice + 1, err) ||
        !LW_RESERVE(context, rows->target, size.entry + LW_SPARE_TARGETS, err) ||
        !LW_RESERVE(context, rows->weight, size.entry, err) ||
        (lw_subproblem_earns(part) && !LW_RESERVE(context, slab->earned, size.choice, err)))
        return false;
    rows->first_choice[rows->state_count] = rows->choice_count;
    if (part->phase->costs)
        return LW_RESERVE(context, slab->cost, size.entry, err);
    if (!part->fixed)
        return LW_RESERVE(context, slab->chance, size.entry, err);
    return LW_RESERVE(context, slab->fixed, size.entry, err) &&
           (!part->restricted || LW_RESERVE(context, slab->denied, size.choice, err));
}

bool lw_submatrix_build(const lw_subproblem *part, uint32_t first, uint32_t end, lw_submatrix *slab,
                        lw_error *err)
{
    *slab = (lw_submatrix){.first_row = first,
                           .rows.state_count = end - first,
                           .has_menus = part->fixed && !part->rewards && !part->restricted};
    size_t batches = ((size_t)end - first + BATCH_ROWS - 1) / BATCH_ROWS;
    LW_AUTO place *starts = LW_NEW(part->context, place, batches + 1, err);
    writer w = {*part,
                *part->model,
                *slab,
                lw_weights_values(part->phase->query->weights),
                part->rewards ? lw_weights_values(part->rewards->values) : NULL,
                starts};
    bool spread = batches >= PARALLEL_BATCHES;
    if (!starts || !lw_run_jobs(part->context, batches, spread, count_batch, &w, err))
        return false;
    for (size_t i = 0; i < batches; i++) {
        starts[i + 1].choice += starts[i].choice;
        starts[i + 1].entry += starts[i].entry;
    }
    if (!make_room(part, starts[batches], slab, err))
        return false;
    w.slab = *slab;
    return lw_run_jobs(part->context, batches, spread, write_batch, &w, err);
}

void lw_submatrix_clear(lw_submatrix *slab)
{
    lw_mdp_clear(&slab->rows);
    lw_free(slab->chance);
    lw_free(slab->fixed);
    lw_free(slab->denied);
    lw_free(slab->earned);
    lw_free(slab->cost);
    *slab = (lw_submatrix){0};
}
