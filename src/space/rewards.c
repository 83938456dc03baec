/* Evaluating a reward structure in every state. */
#include <string.h>

#include "space/bytecode/exact_cache.h"
#include "space/bytecode/guards.h"
#include "space/bytecode/scan.h"

/* Items add up in accounts: one for the states, and one for each action that has a reward. */
enum { STATE_ACCOUNT, NO_ACCOUNT = STATE_ACCOUNT };

typedef struct {
    const lw_reward_item *source;
    lw_exact_cache_key key;
    lw_routine routine; /* for the key */
} item;

typedef struct {
    uint32_t first_item, item_count;
    lw_guards *guards;
} account;

/* What an account has in one block. */
typedef struct {
    uint64_t lanes; /* in which the action is taken */
    uint32_t sums[LW_LANES];
} balance;

typedef struct {
    _Alignas(64) lw_combine_cache cache;
    balance *balances; /* by account */
    uint32_t *in_use;  /* the accounts of the block's actions */
    lw_enabled *enabled;
    lw_exact_cache *memos; /* by item */
    const item *asking;
    bool earns_in_states, earns_in_steps;
} clerk;

typedef struct {
    const lw_space *space;
    lw_rewards *rewards;
    uint32_t *steps; /* the rewards of choices or of entries, as the space's actions are */
    uint32_t item_count, account_count;
    item *items; /* by account */
    account *accounts;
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

static bool post_item(const ledger *books, uint32_t index, uint64_t lanes, uint32_t *sums,
                      clerk *own, lw_interpreter *machine, lw_error *err)
{
    const item *entry = own->asking = &books->items[index];
    lw_exact_cache *memo = &own->memos[index];
    lw_exact_cache_source source = {books->space->context, own, compute_value};
    lw_interpreter_run(machine, entry->routine);
    if (!lw_exact_cache_look_up(memo, entry->key, machine, lanes, &source, err))
        return false;
    while (lanes) {
        uint32_t lane = lw_take_lane(&lanes);
        sums[lane] = lw_weight_combine(&own->cache, LW_WEIGHT_SUM, sums[lane],
                                       *lw_exact_cache_answer(memo, lane));
    }
    return true;
}

/* Gives the balance its sums, and leaves it without lanes for the next block. */
static bool post_account(const ledger *books, uint32_t index, clerk *own, lw_interpreter *machine,
                         lw_error *err)
{
    const account *from = &books->accounts[index];
    balance *to = &own->balances[index];
    machine->lanes = to->lanes;
    *to = (balance){0};
    uint32_t count;
    if (!lw_guards_test(from->guards, machine, own->enabled, &count, err))
        return false;
    for (const lw_enabled *due = own->enabled; due < own->enabled + count; due++)
        if (!post_item(books, from->first_item + due->index, due->lanes, to->sums, own, machine,
                       err))
            return false;
    return true;
}

static uint32_t account_of_step(const ledger *books, uint32_t step)
{
    uint16_t action = books->space->action[step];
    return action == LW_DEADLOCK_ACTION ? NO_ACCOUNT : books->account_of[action];
}

static bool post_steps(const ledger *books, clerk *own, lw_interpreter *machine, size_t first_state,
                       uint32_t count, lw_error *err)
{
    const lw_mdp *mdp = &books->space->mdp;
    const uint32_t *first_step =
        (books->space->model->kind == LW_MODEL_MDP ? mdp->first_choice : mdp->first_entry) +
        first_state;
    balance *balances = own->balances;
    balances[NO_ACCOUNT] = (balance){.lanes = UINT64_MAX};
    uint32_t used = 0;
    for (uint32_t lane = 0; lane < count; lane++) {
        for (uint32_t step = first_step[lane]; step < first_step[lane + 1]; step++) {
            uint32_t index = account_of_step(books, step);
            if (!balances[index].lanes)
                own->in_use[used++] = index;
            balances[index].lanes |= (uint64_t)1 << lane;
        }
    }
    for (uint32_t i = 0; i < used; i++)
        if (!post_account(books, own->in_use[i], own, machine, err))
            return false;
    uint32_t earned = 0;
    for (uint32_t lane = 0; lane < count; lane++)
        for (uint32_t step = first_step[lane]; step < first_step[lane + 1]; step++)
            earned |= books->steps[step] = balances[account_of_step(books, step)].sums[lane];
    own->earns_in_steps |= earned != 0;
    return true;
}

static bool post_block(void *user, uint32_t part, lw_interpreter *machine, size_t block,
                       lw_error *err)
{
    const ledger *books = user;
    clerk *own = &books->clerks[part];
    uint32_t count = (uint32_t)__builtin_popcountll(machine->lanes);
    if (books->rewards->state) {
        balance *states = &own->balances[STATE_ACCOUNT];
        states->lanes = machine->lanes;
        if (!post_account(books, STATE_ACCOUNT, own, machine, err))
            return false;
        uint32_t earned = 0;
        for (uint32_t lane = 0; lane < count; lane++)
            earned |= books->rewards->state[block * LW_LANES + lane] = states->sums[lane];
        own->earns_in_states |= earned != 0;
    }
    return !books->steps || post_steps(books, own, machine, block * LW_LANES, count, err);
}

static account *account_for(ledger *books, const lw_reward_item *source)
{
    if (!source->on_transition)
        return &books->accounts[STATE_ACCOUNT];
    if (books->account_of[source->action] == NO_ACCOUNT)
        books->account_of[source->action] = books->account_count++;
    return &books->accounts[books->account_of[source->action]];
}

static void compile_items(ledger *books, lw_program *program, const lw_reward_structure *structure)
{
    for (uint32_t i = 0; i < books->item_count; i++)
        account_for(books, &structure->items[i])->item_count++;
    account *end = books->accounts + books->account_count;
    uint32_t before = 0;
    for (account *each = books->accounts; each < end; each++)
        each->first_item = before += each->item_count;
    g_autofree const lw_expr **guards = g_new(const lw_expr *, books->item_count + 1);
    for (uint32_t i = books->item_count; i-- > 0;) {
        const lw_reward_item *source = &structure->items[i];
        uint32_t place = --account_for(books, source)->first_item;
        lw_exact_cache_key key = lw_exact_cache_key_of(program, &source->value, 1, NULL);
        books->items[place] =
            (item){source, key, lw_program_routine(program, key.nodes, key.count, false)};
        guards[place] = source->guard;
    }
    for (account *each = books->accounts; each < end; each++)
        each->guards = lw_guards_of(program, guards + each->first_item, each->item_count);
}

static size_t step_count(const lw_space *space)
{
    return space->model->kind == LW_MODEL_MDP ? space->mdp.choice_count : space->mdp.entry_count;
}

static bool open_books(ledger *books, lw_error *err)
{
    const lw_space *space = books->space;
    return (books->accounts[STATE_ACCOUNT].item_count == 0 ||
            LW_RESERVE(space->context, books->rewards->state, space->mdp.state_count, err)) &&
           (books->account_count == 1 ||
            LW_RESERVE(space->context, books->steps, step_count(space), err));
}

static bool hire_clerk(const ledger *books, clerk *own, lw_error *err)
{
    lw_context *context = books->space->context;
    own->cache.weights = books->rewards->values;
    if (!LW_RESERVE(context, own->balances, books->account_count, err) ||
        !LW_RESERVE(context, own->in_use, books->account_count, err) ||
        !LW_RESERVE(context, own->enabled, books->item_count, err) ||
        !LW_RESERVE(context, own->memos, books->item_count, err))
        return false;
    for (uint32_t i = 0; i < books->item_count; i++)
        own->memos[i].width = 1;
    return true;
}

static bool post_all(ledger *books, lw_scan *scan, lw_error *err)
{
    uint32_t count = lw_scan_part_count(books->space);
    LW_AUTO clerk *clerks = books->clerks = LW_NEW(books->space->context, clerk, count, err);
    if (!clerks)
        return false;
    bool ok = true;
    for (clerk *own = clerks; ok && own < clerks + count; own++)
        ok = hire_clerk(books, own, err);
    ok = ok && lw_scan_run(scan, err) && lw_weights_intact(books->rewards->values, err);
    bool in_states = false;
    bool in_steps = false;
    for (clerk *own = clerks; own < clerks + count; own++) {
        in_states |= own->earns_in_states;
        in_steps |= own->earns_in_steps;
        for (uint32_t i = 0; own->memos && i < books->item_count; i++)
            lw_exact_cache_clear(&own->memos[i]);
        lw_free(own->memos);
        lw_free(own->enabled);
        lw_free(own->in_use);
        lw_free(own->balances);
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
    g_autofree account *accounts = g_new0(account, structure->item_count + 1);
    ledger books = {.space = space,
                    .rewards = rewards,
                    .item_count = structure->item_count,
                    .account_count = 1,
                    .items = items,
                    .accounts = accounts,
                    .account_of = account_of};
    g_autoptr(lw_program) program = lw_program_new(space->context, space->layout, constants);
    compile_items(&books, program, structure);
    lw_scan scan = {space, program, NULL, &books, post_block};
    bool ok = open_books(&books, err) && post_all(&books, &scan, err);
    for (uint32_t i = 0; i < books.account_count; i++)
        lw_guards_free(accounts[i].guards);
    *(space->model->kind == LW_MODEL_MDP ? &rewards->choice : &rewards->entry) = books.steps;
    if (!ok) {
        lw_rewards_clear(rewards);
        return false;
    }
    rewards->negative = any_negative(rewards->values, rewards->state, space->mdp.state_count) ||
                        any_negative(rewards->values, books.steps, step_count(space));
    return true;
}
