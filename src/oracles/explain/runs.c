#include "oracles/explain/runs.h"

#include "controllers/commonest_end.h"
#include "oracles/explain/phrases.h"
#include "oracles/explain/run_table.h"

/* The pairs of a state and a count that an explanation is worth. */
enum { MOST_UNFOLDED = 20000000 };

static void append_probability(GString *out, lw_bounds probability)
{
    if (lw_bounds_within(probability, 1e-4))
        g_string_append(
            out, lw_format_rounded(lw_value_estimate(&(lw_value){.bounds = probability}), 4).text);
    else
        g_string_append_printf(out, "between %s and %s",
                               lw_format_rounded(probability.lower, 4).text,
                               lw_format_rounded(probability.upper, 4).text);
}

static bool tell_breach_probability(const lw_task *task, const lw_starts *starts,
                                    const lw_induced_chain *chain, lw_story *story, lw_error *err)
{
    LW_AUTO lw_bounds *probabilities = lw_chain_breach_probabilities(chain, task->starts, err);
    if (!probabilities)
        return false;
    lw_bounds mean = {0}, most = {0};
    size_t broken = 0;
    for (size_t i = 0; i < starts->count; i++) {
        mean.lower += probabilities[i].lower / (double)starts->count;
        mean.upper += probabilities[i].upper / (double)starts->count;
        most = (lw_bounds){fmax(most.lower, probabilities[i].lower),
                           fmax(most.upper, probabilities[i].upper)};
        broken += chain->states[i].breach;
    }
    const char *controller = lw_controller_title(&task->question);
    g_autoptr(GString) text = g_string_new("The chance of breaking a keep");
    g_string_append_printf(text, "%s%s is ", controller ? " under " : "",
                           controller ? controller : "");
    append_probability(text, probabilities[starts->items[0].index]);
    if (starts->count > 1 && most.upper == 0) {
        g_string_append(text, " from every start");
    } else if (starts->count > 1) {
        append_probability(g_string_append(text, " from the worst start;\nover all starts it is "),
                           mean);
        append_probability(g_string_append(text, " on average, and at most "), most);
    }
    if (broken)
        g_string_append_printf(text, ". It is already broken in %s start%s",
                               lw_format_count(broken).text, lw_plural(broken));
    lw_story_say(story, "%s.", text->str);
    return true;
}

static lw_run_filter failing_runs(const lw_task *task, double value)
{
    const lw_expr *expr = task->question.expr;
    bool ceiling = lw_is_ceiling(expr);
    if (expr->type != LW_TYPE_BOOL)
        return (lw_run_filter){.any = true};
    if (expr->op != LW_OP_REWARD && expr->op != LW_OP_STEADY)
        return (lw_run_filter){.above = ceiling, .threshold = 0.5};
    if (ceiling && isinf(value))
        return (lw_run_filter){.above = true, .inclusive = true, .threshold = INFINITY};
    lw_comparator comparison = expr->details->comparison;
    return (lw_run_filter){.above = ceiling,
                           .inclusive =
                               comparison == LW_COMPARE_LESS || comparison == LW_COMPARE_GREATER,
                           .threshold = lw_value_estimate(&task->threshold)};
}

/* Only for a probability is the search sure to find a failing run if there is one. */
static void tell_absence(const lw_task *task, const lw_start *start, const lw_induced_chain *chain,
                         bool gave_up, lw_story *story)
{
    const char *controller = lw_controller_title(&task->question);
    if (gave_up)
        lw_story_say(story, "The search for a likely run has passed its limit.");
    else if (task->question.expr->op == LW_OP_FORALL && start->verdict == LW_FAILS)
        lw_story_say(story, "Only endless runs fail, and together they have probability 0.");
    else if (!lw_payoff_is_reward(&chain->payoff) &&
             start->value == !lw_is_ceiling(task->question.expr))
        lw_story_say(story, "Runs from %s fail with probability 0%s%s.",
                     chain->start_count > 1 ? "any start" : "there", controller ? " under " : "",
                     controller ? controller : "");
}

static bool tell_run(const lw_task *task, const lw_start *start, const lw_induced_chain *chain,
                     lw_story *story, lw_error *err)
{
    lw_run_filter filter = failing_runs(task, start->value);
    LW_AUTO lw_set *ends = NULL;
    if (!filter.any && chain->payoff.kind == LW_PAYOFF_UNTIL &&
        !lw_payoff_is_bounded(&chain->payoff) &&
        !(filter.ends = ends = lw_chain_commonest_end(chain, start->index, filter, err)))
        return false;
    lw_likeliest_run run;
    if (!lw_chain_likeliest_run(chain, start->index, filter, &run, err))
        return false;
    if (!run.count) {
        tell_absence(task, start, chain, run.gave_up, story);
        if (filter.any || (task->question.expr->op == LW_OP_FORALL && start->verdict == LW_FAILS))
            return true;
        filter = (lw_run_filter){.any = true};
        if (!lw_chain_likeliest_run(chain, start->index, filter, &run, err))
            return false;
    }
    LW_AUTO lw_chain_step *steps = run.steps;
    if (!steps)
        return true;
    const char *controller = lw_controller_title(&task->question);
    lw_story_say(story, "A likely %srun%s%s%s, with probability %s:", filter.any ? "" : "failing ",
                 chain->start_count > 1 ? " from the worst start" : "", controller ? " under " : "",
                 controller ? controller : "",
                 run.probability > 1e-300 ? lw_format_rounded(run.probability, 4).text
                                          : "below 1e-300");
    return lw_explain_run_steps(chain, &run, story, err);
}

bool lw_explain_runs(const lw_task *task, const lw_starts *starts, lw_story *story, lw_error *err)
{
    g_autoptr(lw_induced_chain) chain =
        lw_optimal_chain(&task->question, task->starts, starts->controller, MOST_UNFOLDED, err);
    bool ok =
        chain && (!task->question.kept || tell_breach_probability(task, starts, chain, story, err));
    if (ok && lw_payoff_has_lower_bound(&chain->payoff))
        lw_story_say(story,
                     "No run is shown: what it is worth would depend on how long each step takes.");
    else
        ok = ok && tell_run(task, &starts->items[0], chain, story, err);
    if (!ok && err->status == LW_UNSUPPORTED)
        lw_story_say(story, "Runs cannot be followed here: %s.", err->message);
    return ok || err->status == LW_UNSUPPORTED;
}
