#include "solvers/multi/duplicates.h"

#include <glib.h>

#include "base/intern.h"
#include "solvers/rows.h"

enum { LEAST_HORIZON = 64 };

/* The share of the states that must be duplicates. */
#define LEAST_SHARE 0.1

void lw_multi_duplicates_clear(lw_multi_duplicates *duplicates)
{
    g_clear_pointer(&duplicates->representative, lw_free);
    g_clear_pointer(&duplicates->target, lw_free);
    g_clear_pointer(&duplicates->layers, lw_free);
}

typedef struct {
    const lw_multi_model *model;
    const uint32_t *target;
    uint32_t state;
} row;

static uint32_t hash_row(const row *of)
{
    const lw_mdp *rows = of->model->rows;
    uint64_t hash = 0;
    LW_FOREACH_CHOICE (choice, rows, of->state) {
        hash = lw_hash_mix(hash, of->model->class_of[choice]);
        LW_FOREACH_ENTRY (entry, rows, choice)
            hash =
                lw_hash_mix(hash, (uint64_t)lw_entry_weight(rows, entry) << 32 | of->target[entry]);
    }
    return (uint32_t)hash;
}

static bool same_choice(const row *of, uint32_t a, uint32_t b)
{
    const lw_multi_model *model = of->model;
    const lw_mdp *rows = model->rows;
    uint32_t other = rows->first_entry[b];
    bool same = model->class_of[a] == model->class_of[b] &&
                lw_set_has(model->usable, a) == lw_set_has(model->usable, b) &&
                rows->first_entry[a + 1] - rows->first_entry[a] == rows->first_entry[b + 1] - other;
    LW_FOREACH_ENTRY (entry, rows, a) {
        same = same && of->target[entry] == of->target[other] &&
               lw_entry_weight(rows, entry) == lw_entry_weight(rows, other);
        other++;
    }
    return same;
}

static bool same_row(const void *key, uint32_t state)
{
    const row *of = key;
    const lw_mdp *rows = of->model->rows;
    uint32_t other = rows->first_choice[state];
    bool same =
        lw_state_count_choices(rows, state, NULL) == lw_state_count_choices(rows, of->state, NULL);
    LW_FOREACH_CHOICE (choice, rows, of->state)
        same = same && same_choice(of, choice, other++);
    return same;
}

/* One round. Sets `*count` to the number of representatives. */
static bool merge(lw_multi_duplicates *duplicates, const lw_multi_model *model, size_t *count,
                  lw_error *err)
{
    const lw_mdp *rows = model->rows;
    lw_intern_table table = {0};
    if (!lw_intern_reserve(model->context, &table, *count, err))
        return false;
    LW_SET_FOREACH (state, model->states, rows->state_count) {
        row key = {model, duplicates->target, state};
        uint32_t hash = hash_row(&key), first = lw_intern_find(&table, hash, same_row, &key);
        if (first == LW_NOT_INTERNED)
            lw_intern_add(&table, hash, first = state);
        duplicates->representative[state] = first;
    }
    *count = table.count;
    lw_intern_clear(&table);
    for (uint32_t entry = 0; entry < rows->entry_count; entry++)
        duplicates->target[entry] = duplicates->representative[rows->target[entry]];
    return true;
}

bool lw_multi_duplicates_find(lw_multi_duplicates *duplicates, const lw_multi_model *model,
                              lw_error *err)
{
    if (model->horizon < LEAST_HORIZON)
        return true;
    const lw_mdp *rows = model->rows;
    size_t size = rows->state_count, words = lw_set_words(size);
    if (!LW_RESERVE(model->context, duplicates->representative, size, err) ||
        !LW_RESERVE(model->context, duplicates->target, rows->entry_count, err))
        return false;
    memcpy(duplicates->target, rows->target, rows->entry_count * sizeof *rows->target);
    size_t all = lw_set_count(model->states, size), count = all;
    for (int round = 0; round < LW_DUPLICATE_ROUNDS; round++)
        if (!merge(duplicates, model, &count, err))
            return false;
    if ((double)(all - count) < LEAST_SHARE * (double)all) {
        lw_multi_duplicates_clear(duplicates);
        return true;
    }
    if (!LW_RESERVE(model->context, duplicates->layers, model->layer_count * words, err))
        return false;
    for (size_t first = 0; first < model->layer_count * words; first += words)
        LW_SET_FOREACH (state, model->layers + first, size)
            lw_set_add(duplicates->layers + first, duplicates->representative[state]);
    return true;
}
