/* MEC decomposition (de Alfaro, 1997): cut the choices that leave their SCC, and repeat.
 *
 * That alone can take a round for each small part that comes off. So after each cut, short searches
 * from the states that lost a choice look for closed parts, and cut the choices that enter them
 * (after Chatterjee and Henzinger, "Faster and dynamic algorithms for maximal end-component
 * decomposition", 2011). */
#include <string.h>

#include "solvers/graph/graph.h"
#include "solvers/rows.h"

/* The most entries that one short search looks at. */
enum { SEARCH_LIMIT = 1024 };

typedef struct {
    lw_graph *graph;
    const lw_mdp *rows;
    lw_set *inner;        /* the choices that are not cut yet */
    lw_set *active;       /* the states whose component is not settled */
    lw_components *found; /* the MECs so far, or NULL */
    lw_set *listed;       /* the states in `changed` */
    lw_set *in_part;      /* the states in `part` */
    uint32_t *changed;    /* states that lost a choice */
    size_t changed_count;
    uint32_t part[SEARCH_LIMIT + 1];
    size_t part_size;
} refinement;

static void list_changed(refinement *r, uint32_t state)
{
    if (lw_set_has(r->listed, state))
        return;
    lw_set_add(r->listed, state);
    r->changed[r->changed_count++] = state;
}

static void cut_scc(refinement *r, const lw_components *sccs, uint32_t part)
{
    const uint32_t *states = &sccs->states[sccs->first[part]];
    size_t size = sccs->first[part + 1] - sccs->first[part];
    size_t changed_before = r->changed_count;
    for (size_t i = 0; i < size; i++) {
        LW_FOREACH_CHOICE (choice, r->rows, states[i]) {
            if (!lw_set_has(r->inner, choice) ||
                !lw_choice_leaves_component(r->rows, choice, sccs->of_state, part))
                continue;
            lw_set_remove(r->inner, choice);
            if (size > 1)
                list_changed(r, states[i]);
        }
    }
    if (r->changed_count > changed_before)
        return;
    for (size_t i = 0; i < size; i++)
        lw_set_remove(r->active, states[i]);
    lw_components *found = r->found;
    if (!found || !lw_state_count_choices(r->rows, states[0], r->inner))
        return;
    memcpy(found->states + found->first[found->count], states, size * sizeof *states);
    for (size_t i = 0; i < size; i++)
        found->of_state[states[i]] = found->count;
    found->first[found->count + 1] = found->first[found->count] + size;
    found->count++;
}

static void add_to_part(refinement *r, uint32_t state)
{
    if (lw_set_has(r->in_part, state))
        return;
    lw_set_add(r->in_part, state);
    r->part[r->part_size++] = state;
}

/* Collects in `part` all that `start` reaches. Returns false if that takes over `limit` entries. */
static bool find_closed_part(refinement *r, uint32_t start, size_t limit)
{
    add_to_part(r, start);
    for (size_t i = 0; i < r->part_size; i++) {
        LW_FOREACH_CHOICE (choice, r->rows, r->part[i]) {
            if (!lw_set_has(r->inner, choice))
                continue;
            LW_FOREACH_ENTRY (entry, r->rows, choice) {
                if (limit-- == 0)
                    return false;
                add_to_part(r, r->rows->target[entry]);
            }
        }
    }
    return true;
}

/* No run comes back from a closed part, so a choice that may enter it is in no MEC. */
static void cut_off_part(refinement *r, const lw_transpose *back, lw_set *cut_off)
{
    for (size_t i = 0; i < r->part_size; i++) {
        uint32_t target = r->part[i];
        lw_set_add(cut_off, target);
        for (uint32_t k = back->first[target]; k < back->first[target + 1]; k++) {
            uint32_t choice = back->choice[k];
            if (lw_set_has(r->inner, choice) && !lw_set_has(r->in_part, back->owner[choice])) {
                lw_set_remove(r->inner, choice);
                list_changed(r, back->owner[choice]);
            }
        }
    }
}

static bool cut_closed_parts(refinement *r, lw_error *err)
{
    size_t size = r->rows->state_count;
    LW_AUTO lw_set *cut_off = lw_set_new(lw_graph_context(r->graph), size, err);
    const lw_transpose *back = cut_off ? lw_graph_borrow_transpose(r->graph, err) : NULL;
    if (!back)
        return false;
    /* Searches that fail may cost about as much as a round; those that succeed earn more tries. */
    size_t tries = 2 + lw_set_count(r->active, size) * 2 / SEARCH_LIMIT;
    while (r->changed_count) {
        uint32_t state = r->changed[--r->changed_count];
        lw_set_remove(r->listed, state);
        bool stuck = !lw_state_count_choices(r->rows, state, r->inner);
        if (stuck)
            lw_set_remove(r->active, state);
        else if (!tries || lw_set_has(cut_off, state))
            continue;
        if (find_closed_part(r, state, SEARCH_LIMIT)) {
            cut_off_part(r, back, cut_off);
            tries += stuck ? 0 : 2;
        } else {
            tries--;
        }
        while (r->part_size)
            lw_set_remove(r->in_part, r->part[--r->part_size]);
    }
    lw_graph_return_transpose(r->graph);
    return true;
}

/* Starts from the states where a run can remain forever, which often are none. */
static bool start(refinement *r, const lw_set *within, const lw_set *allowed, lw_error *err)
{
    lw_context *context = lw_graph_context(r->graph);
    size_t size = r->rows->state_count;
    r->active = lw_graph_surely_safe(r->graph, within, NULL, allowed, &r->inner, err);
    if (!r->active)
        return false;
    size_t count = lw_set_count(r->active, size);
    lw_components *found = r->found;
    if (found) {
        if (!LW_RESERVE(context, found->first, count + 1, err) ||
            !LW_RESERVE(context, found->states, count, err) ||
            !LW_RESERVE(context, found->of_state, size, err))
            return false;
        memset(found->of_state, 0xff, size * sizeof *found->of_state);
    }
    return LW_RESERVE(context, r->listed, lw_set_words(size), err) &&
           LW_RESERVE(context, r->in_part, lw_set_words(size), err) &&
           LW_RESERVE(context, r->changed, count, err);
}

static bool refine(refinement *r, lw_error *err)
{
    while (!lw_set_is_empty(r->active, r->rows->state_count)) {
        lw_components sccs;
        if (!lw_graph_sccs(r->graph, NULL, r->active, r->inner, &sccs, err))
            return false;
        for (uint32_t part = 0; part < sccs.count; part++)
            cut_scc(r, &sccs, part);
        lw_components_clear(&sccs);
        if (r->changed_count && !cut_closed_parts(r, err))
            return false;
    }
    return true;
}

bool lw_graph_mecs(lw_graph *graph, const lw_set *within, const lw_set *allowed,
                   lw_components *components, lw_set **inner, lw_error *err)
{
    if (components)
        *components = (lw_components){0};
    refinement r = {.graph = graph, .rows = lw_graph_rows(graph), .found = components};
    bool ok = start(&r, within, allowed, err) && refine(&r, err);
    if (!ok && components)
        lw_components_clear(components);
    if (ok && inner)
        *inner = lw_set_take(&r.inner);
    lw_free(r.inner);
    lw_free(r.active);
    lw_free(r.listed);
    lw_free(r.in_part);
    lw_free(r.changed);
    return ok;
}
