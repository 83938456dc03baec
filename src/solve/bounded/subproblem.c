#include "solve/bounded/subproblem.h"

#include <glib.h>
#include <string.h>

#include "solve/bounded/twins.h"

enum {
    MANY_STEPS = 4, /* fewer do not repay finding twins and sorting */
    PARALLEL_STATES = 20000,
    ROWS_PER_THREAD = 4096,
    ROWS_PER_TURN = 1024,
    SORTED_ROWS = 1024,
    FEWEST_SORTED = 24,
};

/* While it works, the subproblem's `row_of` has the leader of each state's twins. */
typedef struct {
    lw_subproblem *part;
    lw_set *followers; /* the states that share a leader's row */
    lw_set *unseen;    /* the leaders that have no row yet */
    lw_set *reached;   /* a set for each thread, empty between layers */
    size_t words;      /* of a set */
} explorer;

static void mark_states_with_rows(const lw_subproblem *part, lw_set *set)
{
    const lw_phase *phase = part->phase;
    uint32_t states = part->model->state_count;
    for (int l = 0; l < phase->lane_count; l++)
        lw_set_unite(set, phase->lanes[l].live, states);
    double full = part->full * part->unscale;
    for (uint32_t s = 0; phase->terminal && s < states; s++)
        if (phase->terminal[s] != (lw_constant_row(phase, s) == LW_ROW_FULL ? full : 0))
            lw_set_add(set, s);
}

static bool choose_leaders(explorer *x, bool share, lw_error *err)
{
    lw_subproblem *part = x->part;
    uint32_t states = part->model->state_count;
    mark_states_with_rows(part, x->unseen);
    if (share && !lw_twins_find(part, x->unseen, part->row_of, x->followers, err))
        return false;
    for (uint32_t s = 0; !share && s < states; s++)
        part->row_of[s] = s;
    lw_set_subtract(x->unseen, x->followers, states);
    return LW_RESERVE(part->context, part->state, LW_FIRST_ROW + lw_set_count(x->unseen, states),
                      err);
}

/* Notes the leaders of the successors of some rows in `reached`, or else gives them rows. */
LW_INLINE void visit(const explorer *x, uint32_t first, uint32_t end, lw_set *reached)
{
    lw_subproblem *part = x->part;
    const lw_mdp model = *part->model;
    for (uint32_t row = first; row < end; row++) {
        uint32_t state = part->state[row];
        lw_rows_prefetch(&model, part->state, row, end);
        if (lw_phase_is_doomed(part->phase, state))
            continue;
        uint32_t choice = model.first_choice[state], last = model.first_choice[state + 1];
        for (uint32_t run = part->restricted ? 1 : last - choice; choice < last; choice += run) {
            if (lw_denied_lanes(part, choice) == lw_all_lanes(part->phase))
                continue;
            for (size_t e = model.first_entry[choice], to = model.first_entry[choice + run]; e < to;
                 e++) {
                uint32_t leader = part->row_of[model.target[e]];
                if (reached) {
                    lw_set_add(reached, leader);
                } else if (lw_set_has(x->unseen, leader)) {
                    lw_set_remove(x->unseen, leader);
                    part->state[part->row_count++] = leader;
                }
            }
        }
    }
}

/* Gives rows to what the first `sets` have reached, and empties those. They come in the model's own
 * order, so that building and every step read memory in a few streams rather than at random. */
static void admit_reached(const explorer *x, size_t sets)
{
    lw_subproblem *part = x->part;
    uint32_t row = part->row_count;
    for (size_t w = 0; w < x->words; w++) {
        lw_set fresh = 0;
        for (size_t at = w; at < sets * x->words; at += x->words) {
            fresh |= x->reached[at] & x->unseen[w];
            x->reached[at] = 0;
        }
        x->unseen[w] &= ~fresh;
        for (; fresh; fresh &= fresh - 1)
            part->state[row++] = (uint32_t)(64 * w + __builtin_ctzll(fresh));
    }
    part->row_count = row;
}

static bool visit_layer(explorer *x, uint32_t first, uint32_t end, lw_error *err)
{
    lw_context *context = x->part->context;
    size_t rows = end - first;
    if (rows < x->words / 16) {
        visit(x, first, end, NULL);
        return true;
    }
    /* Each set must be merged, which only so many rows repay. */
    size_t sets = MIN((size_t)lw_threads(context), 1 + rows / MAX(ROWS_PER_THREAD, x->words / 16));
    if (!LW_RESERVE(context, x->reached, sets * x->words, err))
        return false;
#pragma omp parallel for num_threads(sets) if (sets > 1)
    for (size_t set = 0; set < sets; set++)
        for (size_t row = first + set * ROWS_PER_TURN; row < end; row += sets * ROWS_PER_TURN)
            visit(x, row, MIN(row + ROWS_PER_TURN, end), &x->reached[set * x->words]);
    admit_reached(x, sets);
    return true;
}

static bool explore(explorer *x, double depth, lw_error *err)
{
    lw_subproblem *part = x->part;
    const lw_bounded_query *query = part->phase->query;
    for (uint32_t s = lw_query_next_wanted(query, 0); s < part->model->state_count;
         s = lw_query_next_wanted(query, s + 1))
        lw_set_add(x->reached, part->row_of[s]);
    part->row_count = LW_FIRST_ROW;
    admit_reached(x, 1);
    for (uint32_t first = LW_FIRST_ROW, end;; first = end, part->layer_count++) {
        if (!LW_RESERVE(part->context, part->first_of_layer, part->layer_count + 1, err) ||
            !lw_keep_going(part->context, err))
            return false;
        part->first_of_layer[part->layer_count] = first;
        if (part->layer_count <= depth)
            part->first_cut = first;
        end = part->row_count;
        if (first == end)
            return true;
        if (part->layer_count < depth && !visit_layer(x, first, end, err))
            return false;
    }
}

/* Mostly the same only for states whose choices have the same lengths. */
static uint8_t shape_of(const lw_mdp *model, uint32_t state)
{
    uint32_t entries = lw_first_entry_of(model, state + 1) - lw_first_entry_of(model, state);
    uint32_t lengths = 0;
    LW_FOREACH_CHOICE (c, model, state)
        lengths = (lengths + model->first_entry[c + 1] - model->first_entry[c]) * 0x9E3779B1U;
    return (uint8_t)(MIN(entries, 31) << 3 | lengths >> 29);
}

/* Rows of one shape fill a band without padding, and take the same branches. */
static void sort_by_shape(const lw_mdp *model, uint32_t *states, size_t count)
{
    uint8_t shape[SORTED_ROWS];
    uint32_t unsorted[SORTED_ROWS];
    uint16_t next[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++) {
        lw_rows_prefetch(model, states, i, count);
        unsorted[i] = states[i];
        shape[i] = shape_of(model, states[i]);
        next[shape[i] + 1]++;
    }
    for (size_t i = 0; i < UINT8_MAX; i++)
        next[i + 1] += next[i];
    for (size_t i = 0; i < count; i++)
        states[next[shape[i]]++] = unsorted[i];
}

/* Settles the order of some rows, within their layers, and tells their leaders. */
static void place_rows(const lw_subproblem *part, uint32_t first, uint32_t end, bool sort)
{
    for (uint32_t row = first, d = lw_subproblem_layer_of(part, first), to; sort && row < end;
         row = to) {
        to = MIN(part->first_of_layer[d + 1], end);
        d++;
        if (to - row >= FEWEST_SORTED)
            sort_by_shape(part->model, &part->state[row], to - row);
    }
    for (uint32_t row = first; row < end; row++)
        part->row_of[part->state[row]] = row;
}

/* Of the 64 states in one word of a set, places those that lead no row. */
static void place_others(const explorer *x, const lw_set *leaders, size_t w)
{
    const lw_subproblem *part = x->part;
    lw_set others = ~leaders[w] | x->unseen[w];
    for (; others; others &= others - 1) {
        size_t s = 64 * w + __builtin_ctzll(others);
        if (s >= part->model->state_count)
            return;
        uint32_t leader = part->row_of[s];
        part->row_of[s] = lw_set_has(x->followers, s) && !lw_set_has(x->unseen, leader)
                              ? part->row_of[leader]
                              : lw_constant_row(part->phase, (uint32_t)s);
    }
}

static void place_states(const explorer *x, const lw_set *leaders, bool sort)
{
    const lw_subproblem *part = x->part;
#pragma omp parallel num_threads(lw_threads(part->context)) if (64 * x->words > PARALLEL_STATES)
    {
#pragma omp for schedule(dynamic, 8)
        for (size_t row = LW_FIRST_ROW; row < part->row_count; row += SORTED_ROWS)
            place_rows(part, row, MIN(row + SORTED_ROWS, part->row_count), sort);
#pragma omp for schedule(dynamic, 256)
        for (size_t w = 0; w < x->words; w++)
            place_others(x, leaders, w);
    }
    part->row_of[part->model->state_count + LW_ROW_FULL] = LW_ROW_FULL;
}

static bool number_rows(lw_subproblem *part, double depth, lw_error *err)
{
    lw_context *context = part->context;
    size_t states = part->model->state_count;
    LW_AUTO lw_set *followers = lw_set_new(context, states, err);
    LW_AUTO lw_set *unseen = lw_set_new(context, states, err);
    LW_AUTO lw_set *leaders = NULL;
    explorer x = {part, followers, unseen, lw_set_new(context, states, err), lw_set_words(states)};
    /* Each row of a ctmc gets a loop of its own, so none is shared. */
    bool ok = followers && unseen && x.reached &&
              LW_RESERVE(context, part->row_of, states + LW_FIRST_ROW, err) &&
              choose_leaders(&x, depth >= MANY_STEPS && !part->model->rates, err);
    leaders = ok ? lw_set_copy(context, unseen, states, err) : NULL;
    ok = leaders && explore(&x, depth, err);
    if (ok)
        place_states(&x, leaders, depth >= MANY_STEPS);
    lw_free(x.reached);
    return ok;
}

/* Turns two sets per lane into two bytes per state, four states at a time. */
static bool gather_lanes(lw_subproblem *part, lw_error *err)
{
    size_t words = lw_set_words(part->model->state_count);
    if (!LW_RESERVE(part->context, part->fixed, 64 * words + LW_FIRST_ROW, err))
        return false;
    uint64_t spread[256];
    for (int bits = 0; bits < 256; bits++) {
        lw_fixed_lanes four[4];
        for (int i = 0; i < 4; i++)
            four[i] = (lw_fixed_lanes){bits >> i & 1, bits >> (4 + i) & 1};
        memcpy(&spread[bits], four, sizeof four);
    }
#pragma omp parallel for num_threads(lw_threads(part->context)) if (64 * words > PARALLEL_STATES)
    for (size_t w = 0; w < words; w++) {
        uint64_t fours[16] = {0};
        for (int l = 0; l < LW_BOUNDED_LANES; l++) {
            const lw_lane *lane = &part->phase->lanes[l];
            lw_set full = lane->full ? lane->full[w] : 0;
            lw_set zero = ~(full | (lane->live ? lane->live[w] : 0));
            for (int i = 0; i < 16; i++, zero >>= 4, full >>= 4)
                fours[i] |= spread[(zero & 15) | (full & 15) << 4] << l;
        }
        memcpy(&part->fixed[64 * w], fours, sizeof fours);
    }
    return true;
}

static bool list_wanted(lw_subproblem *part, lw_error *err)
{
    const lw_bounded_query *query = part->phase->query;
    part->wanted_count = lw_query_wanted_count(query);
    if (!LW_RESERVE(part->context, part->wanted_row, part->wanted_count, err) ||
        !LW_RESERVE(part->context, part->wanted_fixed, part->wanted_count, err))
        return false;
    uint32_t s = lw_query_next_wanted(query, 0);
    for (size_t i = 0; i < part->wanted_count; i++, s = lw_query_next_wanted(query, s + 1)) {
        part->wanted_row[i] = part->row_of[s];
        if (part->fixed)
            part->wanted_fixed[i] = part->fixed[s];
    }
    return true;
}

/* Of the whole model, so that it does not depend on what is asked. */
static uint32_t widest_choice(const lw_subproblem *part)
{
    const uint32_t *first_entry = part->model->first_entry;
    size_t choices = part->model->choice_count;
    uint32_t widest = 0;
#pragma omp parallel for reduction(max                                                             \
                                   : widest)                                                       \
    num_threads(lw_threads(part->context)) if (choices > PARALLEL_STATES)
    for (size_t c = 0; c < choices; c++)
        widest = MAX(widest, first_entry[c + 1] - first_entry[c]);
    return widest + part->model->rates;
}

bool lw_subproblem_build(const lw_phase *phase, double depth, lw_subproblem *part, lw_error *err)
{
    const lw_bounded_query *query = phase->query;
    *part = (lw_subproblem){.phase = phase,
                            .context = lw_graph_context(query->graph),
                            .model = lw_graph_rows(query->graph)};
    if (phase->costs)
        part->rewards = query->clock;
    else if (query->measure == LW_BOUNDED_CUMULATIVE && !part->model->rates)
        part->rewards = query->rewards;
    for (int l = 0; l < phase->lane_count; l++)
        part->restricted |= phase->lanes[l].allowed != NULL;
    part->widest = widest_choice(part);
    return lw_subproblem_choose_scale(part, err) && number_rows(part, depth, err) &&
           (phase->lane_count == 1 || gather_lanes(part, err)) && list_wanted(part, err);
}

uint32_t lw_subproblem_layer_of(const lw_subproblem *part, uint32_t row)
{
    uint32_t low = 0;
    for (uint32_t count = part->layer_count; count > 1; count -= count / 2)
        low += part->first_of_layer[low + count / 2] <= row ? count / 2 : 0;
    return low;
}

void lw_subproblem_forget_states(lw_subproblem *part)
{
    if (!part->phase->terminal)
        g_clear_pointer(&part->state, lw_free);
    g_clear_pointer(&part->row_of, lw_free);
    g_clear_pointer(&part->fixed, lw_free);
}

void lw_subproblem_clear(lw_subproblem *part)
{
    lw_free(part->state);
    lw_free(part->row_of);
    lw_free(part->fixed);
    lw_free(part->first_of_layer);
    lw_free(part->wanted_row);
    lw_free(part->wanted_fixed);
}
