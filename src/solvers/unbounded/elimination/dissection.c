/* Each cut is a level of a breadth-first search from one end of the part (George and Liu, 1978).
 */
#include "solvers/unbounded/elimination/dissection.h"

#include <glib.h>
#include <stdlib.h>

#include "base/compare.h"

enum {
    LEAF_SIZE = 16,
    MOST_DEPTH = 64,
    MOST_FRONT_SIZE = 1 << 13,
    CROWDED = 16, /* times the mean number of neighbours */
    LEAST_FACTOR_LIMIT = 1 << 26,
    FACTORS_PER_ENTRY = 32,
};

/* A vertex's mark is the number of the search that found it last, until it becomes a pivot. */
#define PIVOT LW_NONE

typedef struct {
    lw_dissection *result;
    lw_context *context;
    lw_mdp links; /* choice i has the neighbours of vertex i */
    uint32_t *mark, searches;
    uint32_t *queue, *level; /* per place in the queue */
    size_t border_count;
} cutter;

void lw_dissection_clear(lw_dissection *dissection)
{
    lw_free(dissection->order);
    lw_free(dissection->place);
    lw_free(dissection->front_at);
    lw_free(dissection->fronts);
    lw_free(dissection->borders);
    *dissection = (lw_dissection){0};
}

static void drop_repeated_links(cutter *c, uint32_t size)
{
    uint32_t *first = c->links.first_entry, *target = c->links.target, kept = 0;
    for (uint32_t vertex = 0, entry = 0; vertex < size; vertex++) {
        c->mark[vertex] = ++c->searches;
        for (; entry < first[vertex + 1]; entry++) {
            if (c->mark[target[entry]] != c->searches)
                target[kept++] = target[entry];
            c->mark[target[entry]] = c->searches;
        }
        first[vertex + 1] = kept;
    }
}

static bool link_both_ways(cutter *c, const lw_equations *eq, lw_error *err)
{
    uint32_t size = eq->vertex_count;
    if (!LW_RESERVE(c->context, c->links.first_entry, (size_t)size + 2, err) ||
        !LW_RESERVE(c->context, c->links.target, 2 * (size_t)eq->entry_count, err))
        return false;
    /* Each start is kept one place late; filling the row moves it on to the next row's start. */
    uint32_t *next = c->links.first_entry + 1;
    for (uint32_t entry = 0; entry < eq->entry_count; entry++)
        next[eq->target[entry] + 1]++;
    for (uint32_t vertex = 0; vertex < size; vertex++)
        next[vertex + 1] += next[vertex] + eq->first_entry[eq->first_choice[vertex + 1]] -
                            eq->first_entry[eq->first_choice[vertex]];
    for (uint32_t vertex = 0; vertex < size; vertex++) {
        LW_FOREACH_CHOICE (choice, eq, vertex) {
            LW_FOREACH_ENTRY (entry, eq, choice) {
                c->links.target[next[vertex]++] = eq->target[entry];
                c->links.target[next[eq->target[entry]]++] = vertex;
            }
        }
    }
    drop_repeated_links(c, size);
    return true;
}

/* Lists in `found`, from `begin` on, what `root` reaches without passing a pivot. Returns the end.
 */
static uint32_t search(cutter *c, uint32_t root, uint32_t *found, uint32_t begin)
{
    uint32_t end = begin, number = c->searches, *mark = c->mark;
    mark[root] = number;
    c->level[end] = 0;
    found[end++] = root;
    for (uint32_t at = begin; at < end; at++) {
        LW_FOREACH_ENTRY (entry, &c->links, found[at]) {
            uint32_t vertex = c->links.target[entry];
            if (mark[vertex] < number) {
                mark[vertex] = number;
                c->level[end] = c->level[at] + 1;
                found[end++] = vertex;
            }
        }
    }
    return end;
}

/* The places of the level that is narrowest for the sizes of its two sides, or of all levels if
 * none has two sides. */
static lw_segment best_level(const cutter *c, lw_segment part)
{
    lw_segment best = part;
    double least = INFINITY;
    for (uint32_t begin = part.begin + 1, at = begin + 1; at < part.end; at++) {
        if (c->level[at] == c->level[begin])
            continue;
        double price = (at - begin) / ((double)(begin - part.begin) * (part.end - at));
        if (price < least) {
            least = price;
            best = (lw_segment){begin, at};
        }
        begin = at;
    }
    return best;
}

/* Marks the pivots of a part, and leaves all its vertices in the queue. The last vertex of a part
 * is far from the first, since a search has listed them. */
static void choose_pivots(cutter *c, const lw_frontal_matrix *front)
{
    lw_segment cut = {front->begin, front->end};
    c->searches++;
    search(c, c->result->order[front->end - 1], c->queue, front->begin);
    if (front->end - front->begin > LEAF_SIZE)
        cut = best_level(c, cut);
    for (uint32_t at = cut.begin; at < cut.end; at++)
        c->mark[c->queue[at]] = PIVOT;
}

/* Vertices with very many neighbours would hide all other cuts, so they are the first. */
static void choose_crowded_pivots(cutter *c, uint32_t size)
{
    const uint32_t *first = c->links.first_entry;
    for (uint32_t vertex = 0; vertex < size; vertex++) {
        c->queue[vertex] = vertex;
        if (first[vertex + 1] - first[vertex] > CROWDED * (first[size] / (double)size))
            c->mark[vertex] = PIVOT;
    }
}

/* Orders the part: its connected parts, which become its children, and then its pivots. */
static bool split(cutter *c, uint32_t index, lw_error *err)
{
    lw_dissection *d = c->result;
    lw_frontal_matrix front = d->fronts[index];
    front.first_child = d->front_count;
    front.pivots = front.end;
    c->searches++;
    for (uint32_t at = front.begin, filled = at; at < front.end; at++) {
        uint32_t vertex = c->queue[at];
        if (c->mark[vertex] == PIVOT) {
            d->order[--front.pivots] = vertex;
            d->place[vertex] = front.pivots;
            d->front_at[front.pivots] = index;
        } else if (c->mark[vertex] != c->searches) {
            if (!LW_RESERVE(c->context, d->fronts, (size_t)d->front_count + 1, err))
                return false;
            lw_frontal_matrix child = {.begin = filled, .depth = front.depth + 1};
            filled = child.end = search(c, vertex, d->order, filled);
            d->fronts[d->front_count++] = child;
        }
    }
    front.child_count = d->front_count - front.first_child;
    d->fronts[index] = front;
    return true;
}

static lw_attempt cut_all(cutter *c, uint32_t size, double most, lw_error *err)
{
    lw_dissection *d = c->result;
    d->fronts[d->front_count++] = (lw_frontal_matrix){.end = size};
    for (uint32_t i = 0; i < d->front_count; i++) {
        if (i == 0)
            choose_crowded_pivots(c, size);
        else
            choose_pivots(c, &d->fronts[i]);
        if (!lw_keep_going(c->context, err) || !split(c, i, err))
            return LW_ATTEMPT_FAILED;
        double pivots = lw_frontal_pivot_count(&d->fronts[i]);
        if (d->fronts[i].depth > MOST_DEPTH || pivots > MOST_FRONT_SIZE)
            return LW_ATTEMPT_IMPRECISE;
        if (pivots * pivots * pivots / 3 > most)
            return LW_ATTEMPT_TOO_COSTLY;
    }
    return LW_ATTEMPT_SOLVED;
}

/* Here `mark` is per place, and holds the last front that took it. */
static void add_to_border(cutter *c, uint32_t index, uint32_t place)
{
    if (place < c->result->fronts[index].end || c->mark[place] == index)
        return;
    c->mark[place] = index;
    c->queue[c->result->fronts[index].border_size++] = place;
}

static bool find_border(cutter *c, uint32_t index, lw_error *err)
{
    lw_dissection *d = c->result;
    lw_frontal_matrix *front = &d->fronts[index];
    for (uint32_t place = front->pivots; place < front->end; place++)
        LW_FOREACH_ENTRY (entry, &c->links, d->order[place])
            add_to_border(c, index, d->place[c->links.target[entry]]);
    for (uint32_t i = 0; i < front->child_count; i++) {
        const lw_frontal_matrix *child = &d->fronts[front->first_child + i];
        for (uint32_t k = 0; k < child->border_size; k++)
            add_to_border(c, index, d->borders[child->first_border + k]);
    }
    qsort(c->queue, front->border_size, sizeof *c->queue, lw_compare_uint32);
    front->first_border = c->border_count;
    c->border_count += front->border_size;
    if (!LW_RESERVE(c->context, d->borders, c->border_count, err))
        return false;
    memcpy(d->borders + front->first_border, c->queue, front->border_size * sizeof *c->queue);
    return true;
}

static lw_attempt measure_fronts(cutter *c, size_t factor_limit, lw_error *err)
{
    lw_dissection *d = c->result;
    for (uint32_t i = d->front_count; i-- > 0;) {
        if (!find_border(c, i, err))
            return LW_ATTEMPT_FAILED;
        lw_frontal_matrix *front = &d->fronts[i];
        double size = lw_frontal_size(front), border = front->border_size;
        front->first_factor = d->factor_count;
        d->factor_count += (size_t)((size * (size - 1) - border * (border - 1)) / 2);
        d->multiplications += (size * size * size - border * border * border) / 3;
        d->cells += size * size;
        if (size > MOST_FRONT_SIZE || d->factor_count > factor_limit)
            return LW_ATTEMPT_IMPRECISE;
    }
    return LW_ATTEMPT_SOLVED;
}

lw_attempt lw_dissect(lw_dissection *dissection, const lw_equations *eq, double most, lw_error *err)
{
    if (eq->entry_count > UINT32_MAX / 8)
        return LW_ATTEMPT_IMPRECISE;
    uint32_t size = eq->vertex_count;
    cutter c = {.result = dissection, .context = eq->context};
    bool ready = LW_RESERVE(c.context, dissection->order, size, err) &&
                 LW_RESERVE(c.context, dissection->place, size, err) &&
                 LW_RESERVE(c.context, dissection->front_at, size, err) &&
                 LW_RESERVE(c.context, dissection->fronts, 1, err) &&
                 LW_RESERVE(c.context, c.mark, size, err) &&
                 LW_RESERVE(c.context, c.queue, size, err) &&
                 LW_RESERVE(c.context, c.level, size, err) && link_both_ways(&c, eq, err);
    lw_attempt attempt = ready ? cut_all(&c, size, most, err) : LW_ATTEMPT_FAILED;
    if (attempt == LW_ATTEMPT_SOLVED)
        attempt = measure_fronts(
            &c, MAX(LEAST_FACTOR_LIMIT, (size_t)eq->entry_count * FACTORS_PER_ENTRY), err);
    lw_mdp_clear(&c.links);
    lw_free(c.mark);
    lw_free(c.queue);
    lw_free(c.level);
    if (attempt != LW_ATTEMPT_SOLVED)
        lw_dissection_clear(dissection);
    return attempt;
}
