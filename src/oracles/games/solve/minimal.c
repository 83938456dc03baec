/* Unknowns stand only in outermost operators, and never negated. So each Boolean node has a front
 * over the unknowns: a conjunction joins those of its operands, and a disjunction unites them. */
#include "oracles/games/solve/minimal.h"

#include <inttypes.h>

#include "oracles/games/solve/checker.h"

typedef struct {
    const lw_game *game;
    const lw_atl *formula;
    const lw_atl_checker *checker;
    lw_front_pool pool;
    lw_front *fronts; /* of each node: the values that make it true; or false, if it is negated */
    uint64_t *zeros, *unlimited;
} minimiser;

static bool has_unknown(const minimiser *self, const lw_atl_node *node)
{
    for (uint32_t i = 0; node->first_bound != LW_NONE && i < self->game->resource_count; i++)
        if (self->formula->bounds[node->first_bound + i].unknown != LW_NONE)
            return true;
    return false;
}

/* The other bounds were the ceiling of the fixpoint, so all of these budgets keep to them. */
static void project(minimiser *self, uint32_t index)
{
    const lw_atl_bound *bounds = &self->formula->bounds[self->formula->nodes[index].first_bound];
    const lw_budgets *budgets = lw_atl_checker_budgets(self->checker, index);
    const lw_front *least = &budgets->fronts[self->game->start];
    uint64_t values[LW_MAX_RESOURCES];
    for (uint32_t i = 0; i < least->count; i++) {
        const uint64_t *budget = lw_front_entry(&budgets->pool, least, i);
        memset(values, 0, self->pool.width * sizeof *values);
        for (uint32_t r = 0; r < self->game->resource_count; r++)
            if (bounds[r].unknown != LW_NONE)
                values[bounds[r].unknown] = MAX(values[bounds[r].unknown], budget[r]);
        lw_front_add(&self->pool, &self->fronts[index], values, LW_NONE);
    }
}

static void find_front(minimiser *self, uint32_t index)
{
    const lw_atl_node *node = &self->formula->nodes[index];
    lw_front_pool *pool = &self->pool;
    lw_front *front = &self->fronts[index];
    if (has_unknown(self, node)) {
        project(self, index);
    } else if (lw_atl_is_strategic(node) || node->right == LW_NONE) {
        if (lw_set_has(lw_atl_checker_states(self->checker, index), self->game->start) !=
            node->negated)
            lw_front_add(pool, front, self->zeros, LW_NONE);
    } else if (node->op == LW_ATL_NOT) {
        *front = self->fronts[node->right];
    } else if ((node->op == LW_ATL_AND) != node->negated) {
        lw_front_join(pool, front, &self->fronts[node->left], &self->fronts[node->right],
                      self->zeros, self->unlimited);
    } else {
        const lw_front *right = &self->fronts[node->right];
        *front = self->fronts[node->left];
        for (uint32_t i = 0; i < right->count; i++)
            lw_front_add(pool, front, lw_front_entry(pool, right, i), LW_NONE);
    }
}

static uint64_t *list_rows(const minimiser *self, const lw_front *front, lw_error *err)
{
    uint32_t width = self->pool.width;
    LW_AUTO uint64_t *rows =
        LW_NEW(self->game->context, uint64_t, (size_t)front->count * width, err);
    for (size_t i = 0; rows && i < (size_t)front->count * width; i++) {
        rows[i] = lw_front_entry(&self->pool, front, i / width)[i % width];
        if (rows[i] == LW_INFINITE_AMOUNT) {
            lw_unsupported(err, self->formula->where,
                           "a least value of '%s' is larger than the limit of %" PRIu64,
                           self->formula->unknowns[i % width], LW_MAX_AMOUNT);
            return NULL;
        }
    }
    return g_steal_pointer(&rows);
}

uint64_t *lw_atl_minimal(lw_coalition_cache *coalitions, const lw_atl *formula, size_t *count,
                         lw_error *err)
{
    g_autoptr(lw_atl_checker) checker =
        lw_atl_checker_new(coalitions, formula, coalitions->game->start);
    if (!lw_atl_checker_evaluate(checker, formula->amounts, err))
        return NULL;
    g_autofree lw_front *fronts = g_new0(lw_front, formula->node_count);
    g_autofree uint64_t *zeros = g_new0(uint64_t, formula->unknown_count);
    g_autofree uint64_t *unlimited = g_new(uint64_t, formula->unknown_count);
    for (uint32_t i = 0; i < formula->unknown_count; i++)
        unlimited[i] = LW_INFINITE_AMOUNT;
    minimiser self = {coalitions->game, formula, checker, .fronts = fronts, zeros, unlimited};
    lw_front_pool_init(&self.pool, coalitions->game->context, formula->unknown_count);
    bool ok = true;
    for (uint32_t i = 0; ok && i < formula->node_count; i++) {
        if (formula->nodes[i].outer)
            find_front(&self, i);
        ok = lw_front_pool_keep_going(&self.pool, err);
    }
    const lw_front *whole = &fronts[formula->node_count - 1];
    uint64_t *rows = ok ? list_rows(&self, whole, err) : NULL;
    *count = whole->count;
    lw_front_pool_clear(&self.pool);
    return rows;
}
