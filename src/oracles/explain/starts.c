#include "oracles/explain/starts.h"

#include "base/compare.h"
#include "checker/dispatch.h"
#include "checker/problem.h"
#include "controllers/policy_evaluation.h"
#include "oracles/explain/phrases.h"
#include "solvers/rows.h"
#include "space/layout.h"

enum { LISTED_STARTS = 5 };

bool lw_less_is_better(const lw_expr *expr)
{
    if (!lw_is_quantitative(expr))
        return false;
    if (expr->details->threshold)
        return lw_is_ceiling(expr);
    lw_extremum extremum = expr->details->extremum;
    return extremum ? extremum == LW_EXTREMUM_MIN : expr->op == LW_OP_REWARD;
}

void lw_starts_clear(lw_starts *starts)
{
    lw_free(starts->items);
}

static bool find_values(const lw_task *task, const lw_decisions *controller, lw_effort_level effort,
                        const lw_set *among, lw_column *column, lw_error *err)
{
    const lw_expr *expr = task->request->requirement;
    if (!lw_is_quantitative(expr))
        return lw_values_of(&task->eval, expr, among, effort, column, err);
    if (!controller)
        return lw_question_solve(&task->question, among, &(lw_dispatch_options){.effort = effort},
                                 column, err);
    g_auto(lw_synthesis) synthesis = {0};
    LW_AUTO_COLUMN lw_column all = {0};
    if (!lw_synthesise(&synthesis, &task->question, task->starts, controller, LW_NONE, err) ||
        !lw_policy_values(&synthesis, effort, &all, err) ||
        !lw_column_init(column, task->eval.context, lw_set_count(among, task->eval.size), err))
        return false;
    lw_value *from = all.items, *to = column->items;
    LW_SET_FOREACH (state, task->starts, task->eval.size) {
        if (lw_set_has(among, state))
            lw_value_copy(to++, from);
        from++;
    }
    return true;
}

/* Measures the starts in `open`, and takes out those that this decides. */
static bool measure(lw_starts *starts, const lw_task *task, lw_effort_level effort, lw_set *open,
                    lw_error *err)
{
    const lw_expr *expr = task->request->requirement;
    LW_AUTO_COLUMN lw_column column = {0};
    if (!find_values(task, starts->controller, effort, open, &column, err))
        return false;
    const lw_value *value = column.items;
    for (lw_start *start = starts->items; start < starts->items + starts->count; start++) {
        if (!lw_set_has(open, start->state))
            continue;
        start->value = lw_value_estimate(value);
        start->verdict = expr->type != LW_TYPE_BOOL
                             ? LW_HOLDS
                             : lw_order_verdict(lw_value_order(value, &task->threshold),
                                                lw_comparator_orders(expr->details->comparison));
        if (start->verdict != LW_UNDECIDED)
            lw_set_remove(open, start->state);
        value++;
    }
    return true;
}

/* A start that `enforce` leaves without a choice fails even a threshold that any value meets. */
static bool fail_stranded(lw_starts *starts, const lw_task *task, lw_error *err)
{
    const lw_question *question = &task->question;
    g_auto(lw_problem) problem = {0};
    if (question->enforced && !question->viable &&
        !lw_problem_init(&problem, question, task->starts, err))
        return false;
    for (lw_start *start = starts->items; start < starts->items + starts->count; start++)
        if (lw_problem_strands(&problem, question, start->state))
            start->verdict = LW_FAILS;
    return true;
}

static bool evaluate_numbers(lw_starts *starts, const lw_task *task, lw_error *err)
{
    const lw_eval_context *eval = &task->eval;
    LW_AUTO lw_set *open = lw_set_copy(eval->context, task->starts, eval->size, err);
    if (!open)
        return false;
    for (lw_effort_level effort = LW_EFFORT_NORMAL;
         effort <= LW_EFFORT_EXACT && !lw_set_is_empty(open, eval->size); effort++)
        if (!measure(starts, task, effort, open, err))
            return false;
    return fail_stranded(starts, task, err);
}

static bool evaluate_truths(lw_starts *starts, const lw_task *task, lw_error *err)
{
    LW_AUTO_TRUTH lw_truth truth = {0};
    if (!lw_task_truth(task, &task->eval, &truth, err))
        return false;
    for (lw_start *start = starts->items; start < starts->items + starts->count; start++)
        start->verdict = lw_truth_at(&truth, start->state);
    return true;
}

static int compare_starts(const void *left, const void *right, void *less_is_better)
{
    static const int rank[] = {[LW_FAILS] = 0, [LW_UNDECIDED] = 1, [LW_HOLDS] = 2};
    const lw_start *a = left, *b = right;
    if (a->verdict != b->verdict)
        return rank[a->verdict] - rank[b->verdict];
    int order = LW_COMPARE(a->value, b->value);
    if (order)
        return *(const bool *)less_is_better ? -order : order;
    return LW_COMPARE(a->state, b->state);
}

bool lw_starts_evaluate(lw_starts *starts, const lw_task *task, const lw_decisions *controller,
                        lw_error *err)
{
    const lw_expr *expr = task->request->requirement;
    *starts = (lw_starts){.controller = controller,
                          .count = lw_set_count(task->starts, task->eval.size),
                          .numeric = lw_is_quantitative(expr) || expr->type != LW_TYPE_BOOL};
    if (!LW_RESERVE(task->eval.context, starts->items, starts->count, err))
        return false;
    uint32_t index = 0;
    LW_SET_FOREACH (state, task->starts, task->eval.size) {
        starts->items[index] = (lw_start){state, index, LW_UNDECIDED, NAN};
        index++;
    }
    if (!(starts->numeric ? evaluate_numbers : evaluate_truths)(starts, task, err))
        return false;
    for (size_t i = 0; i < starts->count; i++) {
        starts->holding += starts->items[i].verdict == LW_HOLDS;
        starts->undecided += starts->items[i].verdict == LW_UNDECIDED;
        starts->mean += starts->items[i].value;
    }
    starts->mean /= (double)starts->count;
    qsort_r(starts->items, starts->count, sizeof *starts->items, compare_starts,
            &(bool){lw_less_is_better(expr)});
    return true;
}

/* As many digits as keep a share from looking like all or none. */
static void append_share(GString *out, size_t part, size_t whole)
{
    int digits = 3;
    double share = 100.0 * (double)part / (double)whole;
    while (part < whole && strcmp(lw_format_rounded(share, digits).text, "100") == 0)
        digits++;
    g_string_append_printf(out, "%s of %s starts (%s%%)", lw_format_count(part).text,
                           lw_format_count(whole).text, lw_format_rounded(share, digits).text);
}

static void tell_spread(const lw_starts *starts, const lw_task *task, lw_story *story)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (task->request->requirement->type == LW_TYPE_BOOL) {
        append_share(text, starts->holding, starts->count);
        g_string_append(text, starts->numeric ? " meet the threshold" : " meet it");
    } else {
        g_string_printf(text, "There are %s starts", lw_format_count(starts->count).text);
    }
    if (starts->undecided)
        g_string_append_printf(text, ", and %s cannot be decided",
                               lw_format_count(starts->undecided).text);
    lw_story_say(story, "%s.", text->str);
    if (!starts->numeric)
        return;
    lw_story_add_row(story, (const char *[]){"worst", "mean", "best", NULL});
    lw_story_add_row(
        story,
        (const char *[]){lw_format_for(task, starts->items[0].value).text,
                         lw_format_for(task, starts->mean).text,
                         lw_format_for(task, starts->items[starts->count - 1].value).text, NULL});
}

static void tell_worst(const lw_starts *starts, const lw_task *task, lw_story *story)
{
    const lw_space *space = task->eval.space;
    const lw_model *model = space->model;
    size_t tied = 1, listed = MIN(starts->numeric ? starts->count : starts->count - starts->holding,
                                  LISTED_STARTS);
    if (!listed)
        return;
    while (tied < starts->count && starts->items[tied].value == starts->items[0].value)
        tied++;
    if (tied > listed)
        lw_story_say(story, "The worst starts (%s have this value):", lw_format_count(tied).text);
    else
        lw_story_say(story, starts->numeric ? "The worst starts:" : "Starts that do not meet it:");
    bool judged = task->request->requirement->type == LW_TYPE_BOOL;
    g_autofree int32_t *values = g_new(int32_t, model->variable_count + 1);
    for (size_t row = 0; row <= listed; row++) {
        const lw_start *start = &starts->items[row ? row - 1 : 0];
        g_autoptr(GStrvBuilder) cells = g_strv_builder_new();
        lw_space_valuation(space, NULL, start->state, values);
        for (uint32_t i = 0; i < model->variable_count; i++)
            if (lw_layout_knows(space->layout, i))
                g_strv_builder_add(cells,
                                   row ? lw_format_variable(&model->variables[i], values[i]).text
                                       : model->variables[i].name);
        if (starts->numeric)
            g_strv_builder_add(cells, row ? lw_format_for(task, start->value).text : "value");
        if (judged)
            g_strv_builder_add(cells, row ? lw_verdict_word(start->verdict) : "verdict");
        g_auto(GStrv) texts = g_strv_builder_end(cells);
        lw_story_add_row(story, (const char *const *)texts);
    }
}

void lw_explain_starts(const lw_starts *starts, const lw_task *task, lw_story *story)
{
    if (starts->count > 1) {
        tell_spread(starts, task, story);
        tell_worst(starts, task, story);
        return;
    }
    g_autofree char *state = lw_space_describe(task->eval.space, starts->items[0].state);
    lw_story_say(story, "The only start is %s.", state);
}
