/* One kind of file has two logics: that of probabilities, and that of faults. */
#include "swarms/swarm.h"
#include "families/families.h"
#include "faults/oracle.h"
#include "faults/query.h"
#include "faults/recognise.h"
#include "swarms/questions.h"
#include "swarms/study.h"

static bool open_study(lw_open_study *study, lw_error *err)
{
    return (lw_faults_take_study(study->syntax) ? lw_faults_open_study : lw_swarm_open_study)(study,
                                                                                              err);
}

static bool check(lw_context *context, const lw_query *query, const char *text,
                  lw_answer_fn *receive, void *user, lw_error *err)
{
    return (lw_faults_take_query(query) ? lw_faults_check : lw_swarm_check)(context, query, text,
                                                                            receive, user, err);
}

static bool inspect(lw_context *context, const lw_query *query, const char *text,
                    lw_model_info *info, lw_error *err)
{
    return (lw_faults_take_query(query) ? lw_faults_inspect : lw_swarm_inspect)(context, query,
                                                                                text, info, err);
}

static bool explain(const lw_subject *subject, lw_story *story, lw_error *err)
{
    if (subject->study ? lw_faults_take_study(subject->study->syntax)
                       : lw_faults_take_query(subject->query))
        return lw_faults_explain(subject, story, err);
    return lw_unsupported(err, LW_NOWHERE, "explaining a swarm's probabilities is not supported");
}

const lw_family lw_swarm_family = {
    .name = "swarm",
    .recognise = lw_swarm_recognise,
    .has_agents = true,
    .open = open_study,
    .check = check,
    .info = inspect,
    .explain = explain,
};
