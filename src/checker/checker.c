#include "checker/checker.h"

/* A cache may take this share of the memory that is left, up to the limit. */
#define CACHE_SHARE 8
#define CACHE_LIMIT ((size_t)256 << 20)

static lw_checker *checker_new(const lw_space *space, size_t budget, lw_error *err)
{
    lw_checker *checker = LW_NEW(space->context, lw_checker, 1, err);
    if (checker)
        *checker = (lw_checker){.space = space,
                                .budget = budget,
                                .own = lw_cache_new(budget),
                                .summaries = lw_cache_new(budget)};
    return checker;
}

lw_checker *lw_checker_new(const lw_space *space, lw_error *err)
{
    size_t budget = MIN(lw_memory_left(space->context) / CACHE_SHARE, CACHE_LIMIT);
    lw_checker *checker = checker_new(space, budget, err);
    if (checker) {
        checker->graph = lw_graph_new(space->context, &space->mdp);
        checker->shared = lw_cache_new(budget);
    }
    return checker;
}

lw_checker *lw_checker_new_sharing(lw_checker *lender, const lw_space *reweighed, lw_error *err)
{
    lw_checker *checker = checker_new(reweighed, lender->budget, err);
    if (checker) {
        checker->shares_graph = true;
        checker->graph = lender->graph;
        checker->shared = lender->shared;
    }
    return checker;
}

void lw_checker_set_history(lw_checker *checker, lw_warm_start *warm_start)
{
    checker->warm_start = warm_start;
}

void lw_checker_free(lw_checker *checker)
{
    if (!checker)
        return;
    lw_cache_free(checker->summaries);
    lw_cache_free(checker->own);
    if (!checker->shares_graph) {
        lw_cache_free(checker->shared);
        lw_graph_free(checker->graph);
    }
    lw_free(checker);
}

void lw_checker_trim(lw_checker *checker)
{
    lw_cache_trim(checker->own);
    lw_cache_trim(checker->summaries);
}

void lw_warn_of_deadlocks(const lw_space *space)
{
    if (!space->deadlock_count)
        return;
    g_autofree char *example =
        lw_space_describe(space, lw_set_next(space->deadlocks, space->mdp.state_count, 0));
    lw_warn(space->context, (lw_where){.file = space->model->file},
            "%u %s no enabled command, and %s a self-loop; for example %s", space->deadlock_count,
            space->deadlock_count == 1 ? "deadlock state has" : "deadlock states have",
            space->deadlock_count == 1 ? "gets" : "each gets", example);
}
