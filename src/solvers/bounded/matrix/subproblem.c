#include "solvers/bounded/matrix/subproblem.h"

#include <glib.h>
#include <string.h>

#include "base/jobs.h"
#include "solvers/bounded/matrix/duplicate_rows.h"

enum {
    MANY_STEPS = 4, /* fewer do not repay finding twins and sorting */
    WORDS_PER_JOB = 256,
    ROWS_PER_THREAD = 4096,
    ROWS_PER_TURN = 1024,
    ROWS_PER_JOB = 8192,
    MOST_SORTED = 1024,
    FEWEST_SORTED = 24,
};

/* While it works, the subproblem's `row_of` has the leader of each state's twins. */
typedef struct {
    lw_subproblem *part;
    lw_set *followers; /* the states that share a leader's row */
    lw_set *leaders;
    lw_set *unseen; /* the leaders that have no row yet */
    size_t words;   /* of a set */
    bool sorts;

    /* Of the layer that is visited. */
    uint32_t first, end;
    size_t sets;
    lw_set *reached; /* a set for each thread, empty between layers */
} explorer;

static bool is_wide(const lw_bounded_pass *phase)
{
    return phase->lane_count > 1 || phase->ever_live;
}

static void mark_states_with_rows(const lw_subproblem *part, lw_set *set)
{
    const lw_bounded_pass *phase = part->phase;
    uint32_t states = part->model->state_count;
    for (int l = 0; l < phase->lane_count; l++)
        lw_set_unite(set, phase->lanes[l].live, states);
    if (phase->ever_live)
        lw_set_unite(set, phase->ever_live, states);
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
    if (share && !lw_find_duplicate_rows(part, x->unseen, part->row_of, x->followers, err))
        return false;
    for (uint32_t s = 0; !share && s < states; s++)
        part->row_of[s] = s;
    lw_set_subtract(x->unseen, x->followers, states);
    lw_set_unite(x->leaders, x->unseen, states);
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
        if (lw_pass_is_terminal_only(part->phase, state))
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

/* Gives rows to what has been reached, and empties those sets. They come in the model's own
 * order, so that building and every step read memory in a few streams rather than at random. */
static void admit_reached(const explorer *x)
{
    lw_subproblem *part = x->part;
    uint32_t row = part->row_count;
    for (size_t w = 0; w < x->words; w++) {
        lw_set fresh = 0;
        for (size_t at = w; at < x->sets * x->words; at += x->words) {
            fresh |= x->reached[at] & x->unseen[w];
            x->reached[at] = 0;
        }
        x->unseen[w] &= ~fresh;
        for (; fresh; fresh &= fresh - 1)
            part->state[row++] = (uint32_t)(64 * w + __builtin_ctzll(fresh));
    }
    part->row_count = row;
}

static bool visit_share(void *user, size_t set, lw_error *err G_GNUC_UNUSED)
{
    const explorer *x = user;
    for (size_t row = x->first + set * ROWS_PER_TURN; row < x->end; row += x->sets * ROWS_PER_TURN)
        visit(x, row, MIN(row + ROWS_PER_TURN, x->end), &x->reached[set * x->words]);
    return true;
}

static bool visit_layer(explorer *x, lw_error *err)
{
    lw_context *context = x->part->context;
    size_t rows = x->end - x->first, repaid = x->words / 16; /* the rows that repay merging a set */
    if (rows < repaid) {
        visit(x, x->first, x->end, NULL);
        return true;
    }
    x->sets = MIN((size_t)lw_threads(context), 1 + rows / MAX(ROWS_PER_THREAD, repaid));
    if (!LW_RESERVE(context, x->reached, x->sets * x->words, err) ||
        !lw_run_jobs(context, x->sets, true, visit_share, x, err))
        return false;
    admit_reached(x);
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
    admit_reached(x);
    for (x->first = LW_FIRST_ROW;; x->first = x->end, part->layer_count++) {
        if (!LW_RESERVE(part->context, part->first_of_layer, part->layer_count + 1, err) ||
            !lw_keep_going(part->context, err))
            return false;
        part->first_of_layer[part->layer_count] = x->first;
        if (part->layer_count <= depth)
            part->first_cut = x->first;
        x->end = part->row_count;
        if (x->first == x->end)
            return true;
        if (part->layer_count < depth && !visit_layer(x, err))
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

/* Rows of one shape fill a band without padding. */
static void sort_by_shape(const lw_mdp *model, uint32_t *states, size_t count)
{
    uint8_t shape[MOST_SORTED];
    uint32_t unsorted[MOST_SORTED];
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

static uint32_t layer_of(const lw_subproblem *part, size_t row)
{
    uint32_t low = 0;
    for (uint32_t count = part->layer_count; count > 1; count -= count / 2)
        low += part->first_of_layer[low + count / 2] <= row ? count / 2 : 0;
    return low;
}

/* Settles the order of some rows, within their layers, and tells their leaders. */
static bool place_rows(void *user, size_t job, lw_error *err G_GNUC_UNUSED)
{
    const explorer *x = user;
    const lw_subproblem *part = x->part;
    size_t first = MAX(job * ROWS_PER_JOB, LW_FIRST_ROW);
    size_t end = MIN((job + 1) * ROWS_PER_JOB, part->row_count);
    for (size_t row = first, d = layer_of(part, first), to; x->sorts && row < end; row = to) {
        to = MIN(part->first_of_layer[d + 1], MIN(row + MOST_SORTED, end));
        d += to == part->first_of_layer[d + 1];
        if (to - row >= FEWEST_SORTED)
            sort_by_shape(part->model, &part->state[row], to - row);
    }
    for (size_t row = first; row < end; row++)
        part->row_of[part->state[row]] = (uint32_t)row;
    return true;
}

/* Places some of the states that lead no row. */
static bool place_others(void *user, size_t job, lw_error *err G_GNUC_UNUSED)
{
    const explorer *x = user;
    const lw_subproblem *part = x->part;
    for (size_t w = job * WORDS_PER_JOB; w < MIN((job + 1) * WORDS_PER_JOB, x->words); w++)
        for (lw_set others = ~x->leaders[w] | x->unseen[w]; others; others &= others - 1) {
            size_t s = 64 * w + __builtin_ctzll(others);
            if (s >= part->model->state_count)
                break;
            uint32_t leader = part->row_of[s];
            part->row_of[s] = lw_set_has(x->followers, s) && !lw_set_has(x->unseen, leader)
                                  ? part->row_of[leader]
                                  : lw_constant_row(part->phase, (uint32_t)s);
        }
    return true;
}

static bool number_rows(lw_subproblem *part, double depth, lw_error *err)
{
    lw_context *context = part->context;
    size_t states = part->model->state_count;
    LW_AUTO lw_set *followers = lw_set_new(context, states, err);
    LW_AUTO lw_set *leaders = lw_set_new(context, states, err);
    LW_AUTO lw_set *unseen = lw_set_new(context, states, err);
    if (!followers || !leaders || !unseen ||
        !LW_RESERVE(context, part->row_of, states + LW_FIRST_ROW, err))
        return false;
    part->row_of[states + LW_ROW_FULL] = LW_ROW_FULL;
    explorer x = {.part = part,
                  .followers = followers,
                  .leaders = leaders,
                  .unseen = unseen,
                  .words = lw_set_words(states),
                  .sorts = depth >= MANY_STEPS && !is_wide(part->phase),
                  .sets = 1,
                  .reached = lw_set_new(context, states, err)};
    /* Each row of a ctmc gets a loop of its own, so none is shared. */
    bool ok = x.reached && choose_leaders(&x, depth >= MANY_STEPS && !part->model->rates, err) &&
              explore(&x, depth, err) &&
              lw_run_jobs(context, part->row_count / ROWS_PER_JOB + 1, true, place_rows, &x, err) &&
              lw_run_jobs(context, x.words / WORDS_PER_JOB + 1, true, place_others, &x, err);
    lw_free(x.reached);
    return ok;
}

/* Turns two sets per lane into two bytes per state, four states at a time. */
static bool gather_lanes(void *user, size_t job, lw_error *err G_GNUC_UNUSED)
{
    const lw_subproblem *part = user;
    size_t end = MIN((job + 1) * WORDS_PER_JOB, lw_set_words(part->model->state_count));
    uint64_t spread[256];
    for (int bits = 0; bits < 256; bits++) {
        lw_fixed_lanes four[4];
        for (int i = 0; i < 4; i++)
            four[i] = (lw_fixed_lanes){bits >> i & 1, bits >> (4 + i) & 1};
        memcpy(&spread[bits], four, sizeof four);
    }
    for (size_t w = job * WORDS_PER_JOB; w < end; w++) {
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

static bool fix_lanes(lw_subproblem *part, lw_error *err)
{
    size_t words = lw_set_words(part->model->state_count);
    return LW_RESERVE(part->context, part->fixed, 64 * words + LW_FIRST_ROW, err) &&
           lw_run_jobs(part->context, words / WORDS_PER_JOB + 1, true, gather_lanes, part, err);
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
LW_SIMD static uint32_t widest_choice(const lw_subproblem *part)
{
    const uint32_t *first_entry = part->model->first_entry;
    size_t choices = part->model->choice_count;
    uint32_t widest = 0;
    for (size_t c = 0; c < choices; c++)
        widest = MAX(widest, first_entry[c + 1] - first_entry[c]);
    return widest + part->model->rates;
}

bool lw_subproblem_build(const lw_bounded_pass *phase, double depth, lw_subproblem *part,
                         lw_error *err)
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
           lw_subproblem_change_lanes(part, err);
}

bool lw_subproblem_change_lanes(lw_subproblem *part, lw_error *err)
{
    return (!is_wide(part->phase) || fix_lanes(part, err)) && list_wanted(part, err);
}

void lw_subproblem_forget_states(lw_subproblem *part)
{
    if (part->phase->ever_live)
        return;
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
