/* Evaluating a reward structure in every state. */
#include <string.h>

#include "space/compile.h"
#include "space/memo.h"
#include "space/scan.h"

/* Items add up in accounts: one for the states, and one for each action that has a reward. */
enum { STATE_ACCOUNT, NO_ACCOUNT = STATE_ACCOUNT };

typedef struct {
    const lw_reward_item *source;
    uint32_t account;
    lw_compiled guard;
    lw_weight_memo_key key;
    lw_routine routine; /* for the key */
} item;

typedef struct {
    uint64_t lanes; /* in which the action is taken */
    uint32_t sums[LW_LANES];
} account;

typedef struct {
    lw_weight_cache cache;
    account *accounts;
    lw_weight_memo *memos;
    const item *asking;
    bool earns_in_states, earns_in_steps;
} clerk;

typedef struct {
    const lw_space *space;
    lw_rewards *rewards;
    uint32_t *steps; /* the rewards of choices or of entries, as the space's actions are */
    uint32_t item_count, account_count;
    item *items;
    uint32_t *account_of; /* by action */
    clerk *clerks;
} ledger;

static bool compute_value(void *user, const lw_valuation *at, uint32_t *answer, lw_error *err)
{
    const clerk *own = user;
    lw_number value;
    lw_number_init(&value);
    bool ok = lw_eval_exact(own->asking->source->value, at, &value, err);
    if (ok)
        *answer =
            mpq_sgn(value.value) ? lw_weights_add(own->cache.weights, &value) : LW_WEIGHT_ZERO;
    lw_number_clear(&value);
    return ok;
}

static bool post_item(const ledger *books, uint32_t index, clerk *own, lw_machine *machine,
                      lw_error *err)
{
    const item *entry = &books->items[index];
    account *to = &own->accounts[entry->account];
    uint64_t troubled = to->lanes & lw_machine_mask(machine, entry->guard.trouble);
    if (troubled)
        return lw_machine_diagnose(machine, lw_take_lane(&troubled), entry->source->guard, err);
    uint64_t lanes = to->lanes & lw_machine_mask(machine, entry->guard.value);
    if (!lanes)
        return true;
    lw_weight_memo *memo = &own->memos[index];
    lw_weight_memo_source source = {books->space->context, own, compute_value};
    own->asking = entry;
    lw_machine_run(machine, entry->routine);
    if (!lw_weight_memo_look_up(memo, entry->key, machine, lanes, &source, err))
        return false;
    while (lanes) {
        uint32_t lane = lw_take_lane(&lanes);
        to->sums[lane] = lw_weight_combine(&own->cache, LW_WEIGHT_SUM, to->sums[lane],
                                           *lw_weight_memo_answer(memo, lane));
    }
    return true;
}

static uint32_t account_of_step(const ledger *books, uint32_t step)
{
    uint16_t action = books->space->action[step];
    return action == LW_DEADLOCK_ACTION ? NO_ACCOUNT : books->account_of[action];
}

static bool post_block(void *user, uint32_t part, lw_machine *machine, size_t block, lw_error *err)
{
    const ledger *books = user;
    const lw_space *space = books->space;
    clerk *own = &books->clerks[part];
    account *accounts = own->accounts;
    uint32_t count = (uint32_t)__builtin_popcountll(machine->lanes);
    const uint32_t *first_step =
        (space->model->kind == LW_MODEL_MDP ? space->mdp.first_choice : space->mdp.first_entry) +
        block * LW_LANES;

    memset(accounts, 0, books->account_count * sizeof *accounts);
    for (uint32_t lane = 0; books->steps && lane < count; lane++)
        for (uint32_t step = first_step[lane]; step < first_step[lane + 1]; step++)
            accounts[account_of_step(books, step)].lanes |= (uint64_t)1 << lane;
    accounts[STATE_ACCOUNT].lanes = machine->lanes;
    for (uint32_t i = 0; i < books->item_count; i++)
        if (!post_item(books, i, own, machine, err))
            return false;

    uint32_t earned = 0;
    for (uint32_t lane = 0; books->rewards->state && lane < count; lane++)
        earned |= books->rewards->state[block * LW_LANES + lane] = accounts->sums[lane];
    own->earns_in_states |= earned != 0;
    memset(accounts[NO_ACCOUNT].sums, 0, sizeof accounts->sums);
    earned = 0;
    for (uint32_t lane = 0; books->steps && lane < count; lane++)
        for (uint32_t step = first_step[lane]; step < first_step[lane + 1]; step++)
            earned |= books->steps[step] = accounts[account_of_step(books, step)].sums[lane];
    own->earns_in_steps |= earned != 0;
    return true;
}

/* Returns the routine for the guards. */
static lw_routine compile_items(ledger *books, lw_program *program,
                                const lw_reward_structure *structure)
{
    g_autofree lw_op_node *results = g_new(lw_op_node, 2 * (size_t)books->item_count);
    for (size_t i = 0; i < books->item_count; i++) {
        const lw_reward_item *source = &structure->items[i];
        if (source->on_transition && books->account_of[source->action] == NO_ACCOUNT)
            books->account_of[source->action] = books->account_count++;
        books->items[i] = (item){
            .source = source,
            .account = source->on_transition ? books->account_of[source->action] : STATE_ACCOUNT,
            .guard = lw_compile(program, source->guard),
            .key = lw_weight_memo_key_of(program, &source->value, 1, NULL)};
        results[2 * i] = books->items[i].guard.value;
        results[2 * i + 1] = books->items[i].guard.trouble;
    }
    lw_routine guards = lw_program_routine(program, results, 2 * (size_t)books->item_count, true);
    for (item *each = books->items; each < books->items + books->item_count; each++)
        each->routine = lw_program_routine(program, each->key.nodes, each->key.count, false);
    return guards;
}

static size_t step_count(const lw_space *space)
{
    return space->model->kind == LW_MODEL_MDP ? space->mdp.choice_count : space->mdp.entry_count;
}

static bool open_books(ledger *books, lw_error *err)
{
    const lw_space *space = books->space;
    bool in_states = false;
    for (uint32_t i = 0; i < books->item_count; i++)
        in_states |= books->items[i].account == STATE_ACCOUNT;
    return (!in_states ||
            LW_RESERVE(space->context, books->rewards->state, space->mdp.state_count, err)) &&
           (books->account_count == 1 ||
            LW_RESERVE(space->context, books->steps, step_count(space), err));
}

static bool post_all(ledger *books, lw_scan *scan, lw_error *err)
{
    uint32_t count = lw_scan_part_count(books->space);
    g_autofree clerk *clerks = books->clerks = g_new0(clerk, count);
    for (clerk *own = clerks; own < clerks + count; own++) {
        own->cache.weights = books->rewards->values;
        own->accounts = g_new(account, books->account_count);
        own->memos = g_new(lw_weight_memo, books->item_count);
        for (uint32_t i = 0; i < books->item_count; i++)
            own->memos[i] = (lw_weight_memo){.width = 1};
    }
    bool ok = lw_scan_run(scan, err) && lw_weights_intact(books->rewards->values, err);
    bool in_states = false;
    bool in_steps = false;
    for (clerk *own = clerks; own < clerks + count; own++) {
        in_states |= own->earns_in_states;
        in_steps |= own->earns_in_steps;
        for (uint32_t i = 0; i < books->item_count; i++)
            lw_weight_memo_clear(&own->memos[i]);
        g_free(own->memos);
        g_free(own->accounts);
    }
    if (!in_states)
        g_clear_pointer(&books->rewards->state, lw_free);
    if (!in_steps)
        g_clear_pointer(&books->steps, lw_free);
    return ok;
}

/* The table also holds the terms of sums, so a negative value there need not be a reward. */
static bool any_negative(const lw_weights *table, const uint32_t *indices, size_t count)
{
    const double *values = lw_weights_values(table);
    bool possible = false;
    for (uint32_t i = 0; i < lw_weights_count(table); i++)
        possible |= values[i] < 0;
    for (size_t i = 0; possible && indices && i < count; i++)
        if (values[indices[i]] < 0)
            return true;
    return false;
}

bool lw_space_rewards(const lw_space *space, const lw_constants *constants,
                      const lw_reward_structure *structure, lw_rewards *rewards, lw_error *err)
{
    *rewards = (lw_rewards){.values = lw_weights_new(space->context)};
    g_autofree item *items = g_new(item, structure->item_count);
    g_autofree uint32_t *account_of = g_new0(uint32_t, space->model->action_count);
    ledger books = {.space = space,
                    .rewards = rewards,
                    .item_count = structure->item_count,
                    .account_count = 1,
                    .items = items,
                    .account_of = account_of};
    g_autoptr(lw_program) program = lw_program_new(space->layout, constants);
    lw_scan scan = {space, program, compile_items(&books, program, structure),
                    NULL,  &books,  post_block};
    bool ok = open_books(&books, err) && post_all(&books, &scan, err);
    *(space->model->kind == LW_MODEL_MDP ? &rewards->choice : &rewards->entry) = books.steps;
    if (!ok) {
        lw_rewards_clear(rewards);
        return false;
    }
    rewards->negative = any_negative(rewards->values, rewards->state, space->mdp.state_count) ||
                        any_negative(rewards->values, books.steps, step_count(space));
    return true;
}
