#include "solve/bounded/subproblem.h"

#include <string.h>

#include "solve/bounded/span.h"
#include "solve/bounded/twins.h"

enum {
    TWINS_FROM_DEPTH = 4, /* fewer steps do not repay the search */
    BATCH_ROWS = 2048,
    PARALLEL_ROWS = 20000,
};

typedef struct {
    uint32_t first_choice, first_entry;
} row_start;

typedef struct {
    const lw_phase *phase;
    const lw_mdp *mdp;
    const lw_rewards *rewards; /* that are earned or spent on each step, or NULL */
    const double *reward_values;
    lw_subproblem *part;
    uint8_t all_lanes;
    bool restricted; /* some lane has `allowed` */
    lw_set *unseen;  /* the states that need a row, and are not queued yet */
    uint32_t *queue; /* of states */
    size_t queued;
    uint32_t *row_of;      /* each state; 0 for none */
    uint32_t *twin;        /* of each state; NULL if rows are not shared */
    lw_fixed_lanes *fixed; /* of each state; NULL with one lane */
    row_start *starts;     /* of each row, and after the last */
    uint32_t first_cut;    /* the rows from here on are too deep to have successors */
    uint64_t choice_count, entry_count;
} builder;

static uint8_t denied_lanes(const builder *b, uint32_t choice)
{
    uint8_t denied = 0;
    for (int l = 0; b->restricted && l < b->phase->lane_count; l++) {
        const lw_set *allowed = b->phase->lanes[l].allowed;
        denied |= (allowed && !lw_set_has(allowed, choice)) << l;
    }
    return denied;
}

/* The lanes in which a state has no choice. */
static uint8_t stuck_lanes(const builder *b, uint32_t state)
{
    uint8_t stuck = b->all_lanes;
    for (uint32_t c = b->mdp->first_choice[state]; stuck && c < b->mdp->first_choice[state + 1];
         c++)
        stuck &= denied_lanes(b, c);
    return stuck;
}

static uint32_t constant_row(const builder *b, uint32_t state)
{
    return lw_set_has(b->phase->lanes[0].full, state) ? LW_ROW_FULL : LW_ROW_ZERO;
}

static bool is_menu(const builder *b, uint32_t state)
{
    const lw_mdp *mdp = b->mdp;
    return b->part->has_menus &&
           lw_first_entry_of(mdp, state + 1) - lw_first_entry_of(mdp, state) ==
               mdp->first_choice[state + 1] - mdp->first_choice[state];
}

static void enqueue(builder *b, uint32_t state)
{
    if (lw_set_has(b->unseen, state)) {
        lw_set_remove(b->unseen, state);
        b->queue[b->queued++] = state;
    }
}

static void count_choice(builder *b, uint32_t entries)
{
    b->choice_count++;
    b->entry_count += entries;
    if (entries > b->part->widest)
        b->part->widest = entries;
}

/* Makes room for the choices of a row, and queues its successors. */
static void visit(builder *b, uint32_t row, bool cut)
{
    const lw_mdp *mdp = b->mdp;
    uint32_t state = b->part->state[row];
    b->starts[row] = (row_start){(uint32_t)b->choice_count, (uint32_t)b->entry_count};
    if (cut || lw_phase_is_doomed(b->phase, state)) {
        count_choice(b, 1);
        return;
    }
    if (is_menu(b, state)) {
        b->choice_count++;
        for (uint32_t e = lw_first_entry_of(mdp, state), end = lw_first_entry_of(mdp, state + 1);
             e < end; e++, b->entry_count++)
            enqueue(b, mdp->target[e]);
        return;
    }
    for (uint32_t c = mdp->first_choice[state]; c < mdp->first_choice[state + 1]; c++) {
        if (denied_lanes(b, c) == b->all_lanes)
            continue;
        count_choice(b, mdp->first_entry[c + 1] - mdp->first_entry[c] + mdp->rates);
        for (uint32_t e = mdp->first_entry[c]; e < mdp->first_entry[c + 1]; e++)
            enqueue(b, mdp->target[e]);
    }
    if (b->restricted && stuck_lanes(b, state))
        count_choice(b, 1);
}

static void mark_states_with_rows(builder *b)
{
    const lw_phase *phase = b->phase;
    uint32_t states = b->mdp->state_count;
    for (int l = 0; l < phase->lane_count; l++)
        lw_set_unite(b->unseen, phase->lanes[l].live, states);
    double full = b->part->full * b->part->unscale;
    for (uint32_t s = 0; phase->terminal && s < states; s++)
        if (phase->terminal[s] != (constant_row(b, s) == LW_ROW_FULL ? full : 0))
            lw_set_add(b->unseen, s);
}

/* Puts a wide layer in the model's own order, so that building and every step read memory in a few
 * streams rather than at random. `scratch` is an empty set, and is left so. */
static void sort_layer(builder *b, size_t first, lw_set *scratch)
{
    size_t words = lw_set_words(b->mdp->state_count);
    if (b->queued - first < words / 16)
        return;
    for (size_t i = first; i < b->queued; i++)
        lw_set_add(scratch, b->queue[i]);
    for (size_t w = 0; w < words; w++)
        for (; scratch[w]; scratch[w] &= scratch[w] - 1)
            b->queue[first++] = (uint32_t)(64 * w + __builtin_ctzll(scratch[w]));
}

static void visit_layer(builder *b, size_t first, size_t end, bool cut)
{
    lw_subproblem *part = b->part;
    uint32_t row = part->rows.state_count;
    for (size_t i = first; i < end; i++) {
        uint32_t state = b->queue[i], twin = b->twin ? b->twin[state] : state;
        if (!b->row_of[twin]) {
            b->row_of[twin] = part->rows.state_count;
            part->state[part->rows.state_count++] = twin;
        }
        b->row_of[state] = b->row_of[twin];
    }
    for (; row < part->rows.state_count; row++) {
        lw_prefetch_rows(b->mdp, &part->state[row], part->rows.state_count - row);
        visit(b, row, cut);
    }
}

static bool explore(builder *b, double depth, lw_error *err)
{
    lw_subproblem *part = b->part;
    const lw_bounded_query *query = b->phase->query;
    uint32_t states = b->mdp->state_count;
    LW_AUTO lw_set *unseen = b->unseen = lw_set_new(part->context, states, err);
    LW_AUTO uint32_t *queue = b->queue = LW_NEW(part->context, uint32_t, states, err);
    LW_AUTO lw_set *scratch = lw_set_new(part->context, states, err);
    if (!unseen || !scratch || !queue)
        return false;
    mark_states_with_rows(b);
    /* Each row of a ctmc gets a loop of its own, so none is shared. */
    bool share = depth >= TWINS_FROM_DEPTH && !b->mdp->rates;
    LW_AUTO uint32_t *twin = b->twin =
        share ? lw_twins_find(b->phase, b->rewards, unseen, err) : NULL;
    if (share && !twin)
        return false;
    for (uint32_t s = lw_query_next_wanted(query, 0); s < states;
         s = lw_query_next_wanted(query, s + 1))
        enqueue(b, s);

    for (size_t done = 0;; part->layer_count++) {
        size_t end = b->queued, room = LW_FIRST_ROW + 1 + part->rows.state_count + end - done;
        if (!LW_RESERVE(part->context, part->first_of_layer, part->layer_count + 1, err) ||
            !LW_RESERVE(part->context, part->state, room, err) ||
            !LW_RESERVE(part->context, b->starts, room, err) || !lw_keep_going(part->context, err))
            return false;
        while (part->rows.state_count < LW_FIRST_ROW)
            visit(b, part->rows.state_count++, true);
        part->first_of_layer[part->layer_count] = part->rows.state_count;
        if (part->layer_count <= depth)
            b->first_cut = part->rows.state_count;
        if (done == end)
            break;
        sort_layer(b, done, scratch);
        visit_layer(b, done, end, part->layer_count >= depth);
        done = end;
    }
    if (b->entry_count >= UINT32_MAX)
        return lw_unsupported(err, LW_NOWHERE, "the model has too many transitions");
    part->rows.choice_count = (uint32_t)b->choice_count;
    part->rows.entry_count = (uint32_t)b->entry_count;
    return true;
}

/* Turns two sets per lane into two bytes per state, four states at a time. */
static bool gather_lanes(builder *b, lw_error *err)
{
    size_t words = lw_set_words(b->mdp->state_count);
    if (!LW_RESERVE(b->part->context, b->fixed, 64 * words + LW_FIRST_ROW, err))
        return false;
    uint64_t spread[256];
    for (int bits = 0; bits < 256; bits++) {
        lw_fixed_lanes four[4];
        for (int i = 0; i < 4; i++)
            four[i] = (lw_fixed_lanes){bits >> i & 1, bits >> (4 + i) & 1};
        memcpy(&spread[bits], four, sizeof four);
    }
#pragma omp parallel for num_threads(lw_threads(b->part->context)) if (64 * words > PARALLEL_ROWS)
    for (size_t w = 0; w < words; w++) {
        uint64_t fours[16] = {0};
        for (int l = 0; l < LW_BOUNDED_LANES; l++) {
            const lw_lane *lane = &b->phase->lanes[l];
            lw_set full = lane->full ? lane->full[w] : 0;
            lw_set zero = ~(full | (lane->live ? lane->live[w] : 0));
            for (int i = 0; i < 16; i++, zero >>= 4, full >>= 4)
                fours[i] |= spread[(zero & 15) | (full & 15) << 4] << l;
        }
        memcpy(&b->fixed[64 * w], fours, sizeof fours);
    }
    return true;
}

/* Until rows are renumbered their targets are states, and the constant rows are two extra ones. */
static uint32_t stand_in(const builder *b, uint32_t constant)
{
    return b->mdp->state_count + constant;
}

static void map_constants(builder *b)
{
    b->row_of[stand_in(b, LW_ROW_FULL)] = LW_ROW_FULL;
    if (b->phase->lane_count > 1)
        return;
    LW_SET_FOREACH (s, b->phase->lanes[0].full, b->mdp->state_count)
        b->row_of[s] = b->row_of[s] ? b->row_of[s] : LW_ROW_FULL;
}

static double scaled_reward(const builder *b, const uint32_t *array, uint32_t at)
{
    double reward = b->reward_values[lw_reward_index(array, at)];
    return reward == 0 ? 0 : copysign(fmax(fabs(reward) * b->part->scale, 1), reward);
}

static double expected_reward(const builder *b, uint32_t state, uint32_t choice)
{
    const lw_mdp *mdp = b->mdp;
    const double *weights = lw_weights_values(b->phase->query->weights);
    double sum =
        scaled_reward(b, b->rewards->state, state) + scaled_reward(b, b->rewards->choice, choice);
    if (b->rewards->entry)
        for (uint32_t e = mdp->first_entry[choice]; e < mdp->first_entry[choice + 1]; e++)
            sum += weights[mdp->weight[e]] * scaled_reward(b, b->rewards->entry, e);
    return sum;
}

static void write_sure_entry(const builder *b, row_start *at, uint32_t target)
{
    b->part->rows.target[at->first_entry] = target;
    b->part->rows.weight[at->first_entry++] = LW_WEIGHT_ONE;
}

static void close_choice(const builder *b, row_start *at, uint8_t denied)
{
    if (b->part->denied)
        b->part->denied[at->first_choice] = denied;
    b->part->rows.first_entry[++at->first_choice] = at->first_entry;
}

static void write_entries(const builder *b, row_start *at, uint32_t state, uint32_t choice)
{
    const lw_mdp *mdp = b->mdp;
    const lw_subproblem *part = b->part;
    const uint64_t *costs = b->phase->costs;
    uint32_t to = at->first_entry;
    for (uint32_t e = mdp->first_entry[choice]; e < mdp->first_entry[choice + 1]; e++, to++) {
        uint32_t target = mdp->target[e];
        part->rows.target[to] = target;
        part->rows.weight[to] = mdp->weight[e];
        if (part->cost)
            part->cost[to] =
                lw_move_cost(b->rewards, costs, (lw_run_step){state, choice, e, target});
    }
    at->first_entry = to;
}

static void write_row(const builder *b, uint32_t row)
{
    const lw_mdp *mdp = b->mdp;
    uint32_t state = b->part->state[row];
    row_start at = b->starts[row];
    b->part->rows.first_choice[row] = at.first_choice;
    if (row < LW_FIRST_ROW || row >= b->first_cut || lw_phase_is_doomed(b->phase, state)) {
        write_sure_entry(b, &at, stand_in(b, row < LW_FIRST_ROW ? row : constant_row(b, state)));
        close_choice(b, &at, 0);
        return;
    }
    if (is_menu(b, state)) {
        for (uint32_t e = lw_first_entry_of(mdp, state), end = lw_first_entry_of(mdp, state + 1);
             e < end; e++)
            b->part->rows.target[at.first_entry++] = mdp->target[e];
        close_choice(b, &at, 0);
        return;
    }
    uint8_t stuck = b->all_lanes;
    for (uint32_t c = mdp->first_choice[state]; c < mdp->first_choice[state + 1]; c++) {
        uint8_t denied = denied_lanes(b, c);
        stuck &= denied;
        if (denied == b->all_lanes)
            continue;
        write_entries(b, &at, state, c);
        if (mdp->rates)
            write_sure_entry(b, &at, state);
        if (b->part->earned)
            b->part->earned[at.first_choice] = expected_reward(b, state, c);
        close_choice(b, &at, denied);
    }
    if (stuck) {
        write_sure_entry(b, &at, state);
        close_choice(b, &at, (uint8_t)~stuck);
    }
}

/* Renumbering has loops of its own, in which nothing waits for the scattered reads. */
static void write_batch(const builder *b, uint32_t first, uint32_t end)
{
    const lw_subproblem *part = b->part;
    for (uint32_t row = first; row < end; row++) {
        lw_prefetch_rows(b->mdp, &part->state[row], end - row);
        write_row(b, row);
    }
    uint32_t *target = part->rows.target;
    size_t from = b->starts[first].first_entry;
    size_t to = end < part->rows.state_count ? b->starts[end].first_entry : part->rows.entry_count;
    for (size_t e = from; part->fixed && e < to; e++)
        part->fixed[e] = b->fixed[target[e]];
    for (size_t e = from; e < to; e++)
        target[e] = b->row_of[target[e]];
}

static bool write_rows(builder *b, lw_error *err)
{
    lw_subproblem *part = b->part;
    lw_context *context = part->context;
    lw_mdp *rows = &part->rows;
    bool wide = b->phase->lane_count > 1;
    size_t choices = rows->choice_count, entries = rows->entry_count;
    if (!LW_RESERVE(context, rows->first_choice, (size_t)rows->state_count + 1, err) ||
        !LW_RESERVE(context, rows->first_entry, choices + 1, err) ||
        !LW_RESERVE(context, rows->target, entries + LW_SPARE_TARGETS, err) ||
        !LW_RESERVE(context, rows->weight, entries, err) ||
        (wide && !(gather_lanes(b, err) && LW_RESERVE(context, part->fixed, entries, err))) ||
        (wide && b->restricted && !LW_RESERVE(context, part->denied, choices, err)) ||
        (b->phase->costs && !LW_RESERVE(context, part->cost, entries, err)) ||
        (b->rewards && !b->phase->costs && !LW_RESERVE(context, part->earned, choices, err)))
        return false;
    map_constants(b);
#pragma omp parallel for schedule(dynamic)                                                         \
    num_threads(lw_threads(context)) if (rows->state_count > PARALLEL_ROWS)
    for (size_t row = 0; row < rows->state_count; row += BATCH_ROWS)
        write_batch(b, row,
                    row + BATCH_ROWS < rows->state_count ? row + BATCH_ROWS : rows->state_count);
    rows->first_choice[rows->state_count] = rows->choice_count;
    return true;
}

static bool list_wanted(const builder *b, lw_error *err)
{
    lw_subproblem *part = b->part;
    const lw_bounded_query *query = b->phase->query;
    part->wanted_count = lw_query_wanted_count(query);
    if (!LW_RESERVE(part->context, part->wanted_row, part->wanted_count, err) ||
        !LW_RESERVE(part->context, part->wanted_fixed, part->wanted_count, err))
        return false;
    uint32_t s = lw_query_next_wanted(query, 0);
    for (size_t i = 0; i < part->wanted_count; i++, s = lw_query_next_wanted(query, s + 1)) {
        part->wanted_row[i] = b->row_of[s];
        if (b->fixed)
            part->wanted_fixed[i] = b->fixed[s];
    }
    return true;
}

static uint32_t widest_choice(const lw_mdp *mdp)
{
    uint32_t widest = 0;
    for (uint32_t c = 0; c < mdp->choice_count; c++) {
        uint32_t entries = mdp->first_entry[c + 1] - mdp->first_entry[c];
        widest = entries > widest ? entries : widest;
    }
    return widest;
}

bool lw_subproblem_build(const lw_phase *phase, double depth, lw_subproblem *part, lw_error *err)
{
    const lw_bounded_query *query = phase->query;
    *part = (lw_subproblem){.phase = phase, .context = lw_graph_context(query->graph)};
    builder b = {.phase = phase,
                 .mdp = lw_graph_rows(query->graph),
                 .part = part,
                 .all_lanes = (uint8_t)((1 << phase->lane_count) - 1)};
    if (phase->costs)
        b.rewards = query->clock;
    else if (query->measure == LW_BOUNDED_CUMULATIVE && !b.mdp->rates)
        b.rewards = query->rewards;
    if (b.rewards)
        b.reward_values = lw_weights_values(b.rewards->values);
    for (int l = 0; l < phase->lane_count; l++)
        b.restricted |= phase->lanes[l].allowed != NULL;
    part->has_menus = !b.rewards && !b.restricted && !b.mdp->rates;
    if (query->repeatable)
        part->widest = widest_choice(b.mdp);
    b.row_of = LW_NEW(part->context, uint32_t, (size_t)b.mdp->state_count + LW_FIRST_ROW, err);
    bool ok = b.row_of && lw_subproblem_choose_scale(part, err) && explore(&b, depth, err) &&
              write_rows(&b, err) && list_wanted(&b, err);
    if (!phase->terminal) {
        lw_free(part->state);
        part->state = NULL;
    }
    lw_free(b.row_of);
    lw_free(b.starts);
    lw_free(b.fixed);
    return ok;
}

void lw_subproblem_clear(lw_subproblem *part)
{
    lw_mdp_clear(&part->rows);
    lw_free(part->state);
    lw_free(part->fixed);
    lw_free(part->denied);
    lw_free(part->earned);
    lw_free(part->cost);
    lw_free(part->first_of_layer);
    lw_free(part->wanted_row);
    lw_free(part->wanted_fixed);
}
