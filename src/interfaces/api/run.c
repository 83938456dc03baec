/* Sweeping and searching a study, with or without a journal. */
#include <inttypes.h>

#include "base/stack.h"
#include "interfaces/api/study.h"
#include "reports/results.h"
#include "search/search.h"
#include "workflows/cluster/cluster.h"

void lw_study_keep_journal(lw_study *study)
{
    study->keeps_journal = study->file != NULL;
}

void lw_study_share(lw_study *study, const lw_cluster *cluster)
{
    if (study->file && !study->from_text && cluster->size > 1 &&
        study->oracle.self == study->file->oracle.self)
        study->oracle = lw_leader_new(study->file, cluster);
}

uint64_t lw_study_resumed(const lw_study *study)
{
    return study->journal ? lw_journal_resumed(study->journal) : 0;
}

const char *lw_study_journal_trouble(const lw_study *study)
{
    return study->journal ? lw_journal_problem(study->journal) : NULL;
}

void lw_study_drop_journal(lw_study *study)
{
    lw_journal_close(g_steal_pointer(&study->journal), true);
}

static const lw_oracle *start_run(lw_study *study, const char *run)
{
    if (!study->keeps_journal)
        return &study->oracle;
    lw_journal_close(study->journal, false);
    study->journal = lw_journal_open(study->file, &study->oracle, run);
    return lw_journal_oracle(study->journal);
}

static lw_results *present(const lw_study *study, const lw_search_options *search,
                           lw_findings *findings, lw_error *err)
{
    if (!findings)
        return NULL;
    lw_results found = {
        .context = study->context,
        .name = study->name,
        .swept = !search,
        .budget = search ? search->budget : 0,
        .findings = findings,
        .study = study->file ? lw_study_file_describe(study->file) : json_object(),
        .notes = study->file ? study->file->notes : NULL,
    };
    return lw_results_new(found, err);
}

typedef struct {
    lw_study *study;
    const lw_search_options *search; /* NULL for a sweep */
    lw_results *results;
} study_run;

static lw_findings *search_frontier(lw_study *study, const lw_search_options *search, lw_error *err)
{
    g_autofree char *run = g_strdup_printf("frontier %" PRIu64 "%s", search->budget,
                                           search->bisect_only ? " by bisection" : "");
    const lw_oracle *oracle = start_run(study, run);
    /* Nothing is known of what a caller's own oracle costs, so its marks are exempt. */
    return study->file ? lw_search_and_verify(study->context, study->lattice, oracle, search,
                                              LW_VERIFICATION_WORK, err)
                       : lw_search_frontier(study->context, study->lattice, oracle, search, err);
}

static bool compute(void *arguments, lw_error *err)
{
    study_run *run = arguments;
    lw_study *study = run->study;
    lw_findings *findings = run->search ? search_frontier(study, run->search, err)
                                        : lw_search_sweep(study->context, study->lattice,
                                                          start_run(study, "sweep"), err);
    run->results = present(study, run->search, findings, err);
    return run->results != NULL;
}

lw_results *lw_study_sweep(lw_study *study, lw_error *err)
{
    study_run run = {study, NULL, NULL};
    return lw_guarded_call(study->context, compute, &run, err) ? run.results : NULL;
}

lw_results *lw_study_frontier(lw_study *study, const lw_search_options *options, lw_error *err)
{
    study_run run = {study, options ? options : &(lw_search_options){0}, NULL};
    return lw_guarded_call(study->context, compute, &run, err) ? run.results : NULL;
}
