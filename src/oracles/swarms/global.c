/* A global step is a product of independent moves. The outcomes of the individuals and those of the
 * crowd are listed apart, each in its own bits of a key, and then multiplied out. The crowd's are
 * built group by group, and equal ones are merged after each group. */
#include "oracles/swarms/global.h"

#include <float.h>

/* The ways in which the agents of one local state can split. */
#define MAX_SPLITS (1 << 22)

struct lw_global {
    lw_swarm_source *source;
    lw_rows *individuals, *crowds, *next; /* made when first needed */
    GHashTable *split_weights; /* from a move and a count to the weight of each split, in order */
};

lw_global *lw_global_new(lw_swarm_source *source)
{
    lw_global *global = g_new0(lw_global, 1);
    global->source = source;
    global->split_weights = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, lw_free);
    return global;
}

void lw_global_free(lw_global *global)
{
    lw_rows_free(global->individuals);
    lw_rows_free(global->crowds);
    lw_rows_free(global->next);
    g_hash_table_unref(global->split_weights);
    g_free(global);
}

/* Makes `*list` hold one key of zeros. */
static bool start_list(lw_rows **list, const lw_rows *like, uint32_t weight, lw_error *err)
{
    if (!*list)
        *list = lw_rows_new(like->context, like->kind, like->words, like->cache.weights, NULL, err);
    if (!*list)
        return false;
    lw_rows_reset(*list);
    if (!lw_rows_reserve(*list, 1, err))
        return false;
    memset((*list)->keys, 0, like->words * sizeof(uint64_t));
    (*list)->weight[(*list)->entry_count++] = weight;
    return true;
}

/* Appends a copy of an entry with its weight multiplied, and returns its key. Needs room. */
static uint64_t *extend(lw_rows *to, const lw_rows *from, size_t entry, uint32_t weight)
{
    uint64_t *key = to->keys + (size_t)to->entry_count * to->words;
    lw_key_copy(key, from->keys + entry * from->words, from->words);
    to->weight[to->entry_count++] =
        lw_weight_combine(&to->cache, LW_WEIGHT_PRODUCT, from->weight[entry], weight);
    return key;
}

static void take_next(lw_global *global, lw_rows **list)
{
    lw_rows *old = *list;
    *list = global->next;
    global->next = old;
}

static bool move_individual(lw_global *global, uint32_t individual, const lw_local_move *move,
                            lw_error *err)
{
    const lw_swarm_source *source = global->source;
    const lw_rows *known = global->individuals;
    lw_rows_reset(global->next);
    if (!lw_rows_reserve(global->next, (uint64_t)known->entry_count * move->result_count, err))
        return false;
    for (uint32_t e = 0; e < known->entry_count; e++) {
        for (uint32_t r = 0; r < move->result_count; r++) {
            lw_result result = source->locals->results[move->first_result + r];
            uint64_t *key = extend(global->next, known, e, source->weights[result.weight]);
            lw_packed_move(&source->packing, key, individual, result.target);
        }
    }
    take_next(global, &global->individuals);
    return true;
}

static double count_splits(uint32_t count, uint32_t results, uint32_t many)
{
    double splits = 1;
    for (uint32_t r = 1; r < results && splits <= MAX_SPLITS; r++)
        splits = count == many ? 2 * splits + 1 : splits * ((double)count + r) / r;
    return splits;
}

/* The multinomial distribution: count! / (parts[0]! parts[1]! ...) * p0^parts[0] * p1^parts[1] *
 * ... */
static void multinomial_probability(const lw_locals *locals, const lw_local_move *move,
                                    const uint32_t *parts, lw_number *weight)
{
    mpq_t factor;
    mpq_init(factor);
    mpq_set_ui(weight->value, 1, 1);
    weight->irrational = false;
    for (uint32_t r = 0, placed = 0; r < move->result_count; r++) {
        if (parts[r] == 0)
            continue;
        const lw_number *probability =
            lw_weights_exact(locals->weights, locals->results[move->first_result + r].weight);
        mpz_pow_ui(mpq_numref(factor), mpq_numref(probability->value), parts[r]);
        mpz_pow_ui(mpq_denref(factor), mpq_denref(probability->value), parts[r]);
        mpq_mul(weight->value, weight->value, factor);
        placed += parts[r];
        mpq_set_ui(factor, 1, 1);
        mpz_bin_uiui(mpq_numref(factor), placed, parts[r]);
        mpq_mul(weight->value, weight->value, factor);
        weight->irrational |= probability->irrational;
    }
    mpq_clear(factor);
}

static const uint32_t *split_probabilities(lw_global *global, const lw_local_move *move,
                                           uint32_t count, size_t split_count, lw_error *err)
{
    const lw_locals *locals = global->source->locals;
    uint64_t key = (uint64_t)(move - locals->moves) << 32 | count;
    uint32_t *weights = g_hash_table_lookup(global->split_weights, &key);
    if (weights)
        return weights;
    weights = LW_NEW(locals->swarm->context, uint32_t, split_count, err);
    if (!weights)
        return NULL;
    lw_weights *table = global->next->cache.weights;
    g_autofree uint32_t *parts = g_new(uint32_t, move->result_count);
    lw_number weight;
    lw_number_init(&weight);
    lw_split_first(parts, move->result_count, count);
    bool ok = true;
    for (size_t s = 0; ok && s < split_count; s++) {
        multinomial_probability(locals, move, parts, &weight);
        weights[s] = lw_weights_add(table, &weight);
        lw_split_next(parts, move->result_count, count, LW_EXACT_COUNTS);
        ok = lw_keep_going(locals->swarm->context, err);
    }
    lw_number_clear(&weight);
    g_hash_table_insert(global->split_weights, g_memdup2(&key, sizeof key), weights);
    return ok ? weights : NULL;
}

static bool add_split(lw_global *global, const lw_local_move *move, const uint32_t *parts,
                      uint32_t weight, lw_error *err)
{
    lw_swarm_source *source = global->source;
    const lw_result *results = source->locals->results + move->first_result;
    if (!lw_rows_reserve(global->next, global->crowds->entry_count, err))
        return false;
    for (uint32_t e = 0; e < global->crowds->entry_count; e++) {
        uint64_t *key = extend(global->next, global->crowds, e, weight);
        for (uint32_t r = 0; r < move->result_count; r++)
            if (!lw_packed_recount(&source->packing, key, results[r].target, parts[r],
                                   source->many))
                return lw_swarm_lacks_slots(source, err);
    }
    return lw_keep_going(global->next->context, err);
}

static bool refuse_split(const lw_locals *locals, lw_group group, const lw_local_move *move,
                         const char *limit, lw_error *err)
{
    g_autofree char *state = lw_locals_describe(locals, group.local);
    return lw_unsupported(err, (lw_where){.file = locals->swarm->file},
                          "on the global action '%s', the agents in %s split past the limit of %s",
                          locals->swarm->actions[move->action], state, limit);
}

static bool move_group(lw_global *global, lw_group group, const lw_local_move *move, lw_error *err)
{
    lw_swarm_source *source = global->source;
    double split_count = count_splits(group.count, move->result_count, source->many);
    if (split_count > MAX_SPLITS)
        return refuse_split(source->locals, group, move, "2^22 ways", err);
    const uint32_t *weights = NULL;
    if (move->result_count > 1 && source->many == LW_EXACT_COUNTS) {
        if (!source->random_global)
            source->random_global = true;
        if (group.count > -DBL_MIN_EXP)
            return refuse_split(source->locals, group, move, "1e-308 on a probability", err);
        weights = split_probabilities(global, move, group.count, (size_t)split_count, err);
        if (!weights)
            return false;
    }
    g_autofree uint32_t *parts = g_new(uint32_t, move->result_count);
    lw_split_first(parts, move->result_count, group.count);
    lw_rows_reset(global->next);
    do {
        if (!add_split(global, move, parts, weights ? *weights++ : LW_WEIGHT_ONE, err))
            return false;
    } while (lw_split_next(parts, move->result_count, group.count, source->many));
    lw_rows_merge(global->next, 0);
    take_next(global, &global->crowds);
    return true;
}

static bool multiply_out(const lw_global *global, uint32_t action, lw_rows *rows, lw_error *err)
{
    const lw_rows *individuals = global->individuals, *crowds = global->crowds;
    bool counted = global->source->many == LW_EXACT_COUNTS;
    if (!lw_rows_reserve(rows, (uint64_t)individuals->entry_count * crowds->entry_count, err))
        return false;
    for (size_t c = 0; c < crowds->entry_count; c++) {
        for (uint32_t i = 0; i < individuals->entry_count; i++) {
            uint64_t *key =
                extend(rows, individuals, i, counted ? crowds->weight[c] : LW_WEIGHT_ONE);
            for (uint32_t word = 0; word < rows->words; word++)
                key[word] |= crowds->keys[c * rows->words + word];
        }
        if (!counted)
            lw_rows_end_choice(rows, (uint16_t)action);
    }
    lw_rows_end_choice(rows, (uint16_t)action);
    return true;
}

bool lw_global_add(lw_global *global, const lw_counter_state *unpacked, uint32_t action,
                   lw_rows *rows, lw_error *err)
{
    const lw_swarm_source *source = global->source;
    /* Sets have no probabilities, and zero stays zero when they are merged. */
    uint32_t crowd_weight = source->many == LW_EXACT_COUNTS ? LW_WEIGHT_ONE : LW_WEIGHT_ZERO;
    if (!start_list(&global->individuals, rows, LW_WEIGHT_ONE, err) ||
        !start_list(&global->crowds, rows, crowd_weight, err) ||
        !start_list(&global->next, rows, LW_WEIGHT_ONE, err))
        return false;
    for (uint32_t i = 0; i < source->packing.capacity.individuals; i++)
        if (!move_individual(global, i,
                             lw_locals_move(source->locals, unpacked->individuals[i], action), err))
            return false;
    for (const lw_group *group = unpacked->groups; group < unpacked->groups + unpacked->group_count;
         group++)
        if (!move_group(global, *group, lw_locals_move(source->locals, group->local, action), err))
            return false;
    return multiply_out(global, action, rows, err);
}
