/* For every size, four methods take turns with a growing budget of work:
 *
 *   instances  by their number of agents, which can refute
 *   plain      counter abstractions by their threshold, which can prove
 *   coarse     the same without the flags that the formula does not read
 *   refined    the same with the state equation
 *
 * A graph that is too large for one round is tried again in the next. */
#include "oracles/faults/decide.h"

#include <inttypes.h>

#include "oracles/faults/describe.h"

enum { FIRST_BUDGET = 1 << 14, ROUND_GROWTH = 4, GREATEST_THRESHOLD = 64 };

typedef struct {
    uint64_t granted;
    lw_effort effort;
    uint32_t many; /* of the next abstraction */
    bool finished;
} method;

typedef struct {
    const lw_fault_question *question;
    const lw_swarm *swarm;
    lw_templates *templates, *coarse_templates;
    lw_fault_result *result;
    GString *details;
    method instances, plain, coarse, refined;
    uint32_t *extras, *sizes; /* of the next instance, beyond the formula's least */
    lw_state_equation *equation;
    bool partial; /* it has only some of the rules, so it can only refute */
    lw_error *err;
} verifier;

static void clear_verifier(verifier *self)
{
    lw_state_equation_free(self->equation);
    lw_templates_free(self->templates);
    lw_templates_free(self->coarse_templates);
    g_free(self->extras);
    g_free(self->sizes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(verifier, clear_verifier)

/* "3 agents (2 Priority, 1 Normal), at most 1 faulty" */
static char *describe_instance(const verifier *self, const uint32_t *sizes)
{
    uint32_t total = lw_sizes_total(self->swarm, sizes), type_count = self->swarm->type_count;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%u agent%s", total, lw_plural(total));
    for (uint32_t role = 0; type_count > 1 && role < type_count; role++)
        g_string_append_printf(text, "%s%u %s%s", role ? ", " : " (", sizes[role],
                               self->swarm->roles[role].syntax->name.text,
                               role + 1 == type_count ? ")" : "");
    if (self->question->rules->count)
        g_string_append_printf(text, ", at most %u faulty",
                               lw_quota_among(self->question->quota, total));
    return g_string_free(text, FALSE);
}

static void conclude(const verifier *self, const lw_system *system, lw_verdict verdict)
{
    *self->result = (lw_fault_result){verdict, lw_set_count(system->kept, system->size),
                                      system->space->mdp.entry_count, self->result->effort};
}

static bool write_counterexample(const verifier *self, const lw_labelling *labelling,
                                 uint32_t start)
{
    lw_counterexample found;
    bool ok = lw_counterexample_find(labelling, start, &found, self->err) &&
              lw_counterexample_write(labelling->system, &found, self->details, self->err);
    lw_free(found.events);
    return ok;
}

static bool report_instance(const verifier *self, const lw_labelling *labelling, bool whole)
{
    const lw_system *system = labelling->system;
    uint32_t start = lw_labelling_failing_start(labelling);
    conclude(self, system, start == LW_NONE ? LW_HOLDS : LW_FAILS);
    if (!self->details)
        return true;
    g_autofree char *instance = describe_instance(self, system->plan.sizes);
    g_string_append_printf(self->details, "It %s for %s: %s%u counted states.%s\n",
                           start == LW_NONE ? "holds" : "fails", instance, whole ? "" : "at least ",
                           system->size, self->question->sizes ? "" : " No smaller swarm fails.");
    if (self->partial)
        g_string_append(self->details, "That is with just one of the rules, which is enough.\n");
    return start == LW_NONE || write_counterexample(self, labelling, start);
}

/* An instance that holds is a verdict only if the question is about its size. One that outgrows the
 * budget may still fail in the part that is built, so that part is labelled on a second budget. */
static bool check_instance(const verifier *self, const uint32_t *sizes, lw_effort *effort)
{
    const lw_fault_question *question = self->question;
    lw_effort labelling_effort = effort ? *effort : (lw_effort){0};
    g_autoptr(lw_system) system =
        lw_system_build((lw_system_plan){self->templates, question->formula, question->quota, sizes,
                                         LW_EXACT_COUNTS, .effort = effort},
                        self->err);
    bool whole = !effort || !effort->exhausted;
    if (system && !whole)
        system->plan.effort = &labelling_effort;
    g_autoptr(lw_labelling) labelling =
        system ? lw_labelling_new(system, question->constants, self->err) : NULL;
    if (!labelling) {
        g_autofree char *instance = describe_instance(self, sizes);
        return lw_error_append(self->err, ", with %s", instance);
    }
    if ((question->sizes && !self->partial) || lw_labelling_failing_start(labelling) != LW_NONE)
        return report_instance(self, labelling, whole);
    return lw_effort_spend(effort, 0, self->err);
}

/* Fewer rules leave a subgraph, so a failure with them is one with all. Running out is no error. */
static bool try_rules(const verifier *self, const lw_fault_rules *part, const uint32_t *sizes,
                      lw_effort *effort)
{
    lw_fault_question question = *self->question;
    question.rules = part;
    g_autoptr(lw_templates) templates =
        lw_templates_new(self->swarm, part, question.constants, self->err);
    verifier partial = {&question,
                        self->swarm,
                        templates,
                        .result = self->result,
                        .details = self->details,
                        .partial = true,
                        .err = self->err};
    return templates && (check_instance(&partial, sizes, effort) || lw_effort_ran_out(self->err));
}

/* For an instance that is too large with all the rules. Each has the usual budget, while twice that
 * lasts. */
static bool try_single_rules(const verifier *self, const uint32_t *sizes)
{
    const lw_fault_rules *rules = self->question->rules;
    bool any_faulty = lw_quota_among(self->question->quota, lw_sizes_total(self->swarm, sizes)) > 0;
    uint64_t left = 2 * self->question->effort;
    for (uint32_t r = 0; r < rules->count && left && self->result->verdict == LW_UNDECIDED; r++) {
        g_autoptr(GArray) items = lw_fault_rule_narrow(self->swarm, rules->items[r]);
        lw_fault_rules part = {items->len, .items = (const lw_fault_rule *)items->data};
        bool applies = any_faulty || rules->items[r].role == self->swarm->type_count;
        if (!applies || part.count == 0 || lw_fault_rules_include(&part, rules))
            continue;
        lw_effort effort = {.left = MIN(left, self->question->effort)};
        left -= effort.left;
        if (!try_rules(self, &part, sizes, &effort))
            return false;
        left += effort.exhausted ? 0 : effort.left;
    }
    return true;
}

static bool check_given_size(const verifier *self)
{
    const lw_actlk *formula = self->question->formula;
    for (uint32_t role = 0; role < self->swarm->type_count; role++) {
        uint32_t size = self->question->sizes[role];
        const char *name = self->swarm->roles[role].syntax->name.text;
        if (size >= formula->least[role])
            continue;
        if (!formula->indexed)
            return lw_fail(self->err, formula->where,
                           "the property names agent %u of %s, and the swarm has only %u",
                           formula->least[role], name, size);
        self->result->verdict = LW_HOLDS;
        if (self->details)
            g_string_append_printf(self->details,
                                   "It holds vacuously: the indices need %u agents of %s.\n",
                                   formula->least[role], name);
        return true;
    }
    if (check_instance(self, self->question->sizes, NULL))
        return true;
    lw_error too_large = *self->err;
    if (too_large.status != LW_UNSUPPORTED)
        return false;
    bool tried = try_single_rules(self, self->question->sizes);
    if (tried && self->result->verdict == LW_FAILS)
        return true;
    if (tried || self->err->status == LW_UNSUPPORTED)
        *self->err = too_large;
    return false;
}

static bool try_instance(verifier *self, method *own)
{
    for (uint32_t role = 0; role < self->swarm->type_count; role++)
        self->sizes[role] = self->question->formula->least[role] + self->extras[role];
    if (!check_instance(self, self->sizes, &own->effort))
        return false;
    lw_sizes_next(self->swarm, self->extras);
    return true;
}

/* An error of the model may be unreachable in every instance, so here it only prevents a proof. */
static bool try_abstraction(verifier *self, method *own)
{
    const lw_fault_question *question = self->question;
    lw_state_equation *equation = own == &self->refined ? self->equation : NULL;
    lw_templates *templates = own == &self->coarse ? self->coarse_templates : self->templates;
    g_autoptr(lw_system) system =
        lw_system_build((lw_system_plan){templates, question->formula, question->quota, NULL,
                                         own->many, equation, &own->effort},
                        self->err);
    g_autoptr(lw_labelling) labelling =
        system ? lw_labelling_new(system, question->constants, self->err) : NULL;
    if (!labelling && self->err->status != LW_BAD_INPUT)
        return false;
    if (!labelling || lw_labelling_failing_start(labelling) != LW_NONE) {
        own->finished = own->many++ > GREATEST_THRESHOLD;
        return true;
    }
    conclude(self, system, LW_HOLDS);
    if (self->details)
        g_string_append_printf(
            self->details,
            "It is proved for every size, by counting up to %u%s: %" PRIu64 " abstract states.\n",
            own->many - 1, equation ? " with the state equation" : "", self->result->states);
    return true;
}

static bool try_refined(verifier *self, method *own)
{
    if (self->equation)
        return try_abstraction(self, own);
    bool fits;
    if (!lw_state_equation_fits(self->templates, &fits, self->err))
        return false;
    own->finished = !fits;
    return !fits ||
           (self->equation = lw_state_equation_new(self->templates, self->question->formula,
                                                   self->question->quota, &own->effort, self->err));
}

/* Runs a method until it has been granted `total` and spent it, or there is a verdict. */
static bool run(verifier *self, method *own, bool (*try_next)(verifier *, method *), uint64_t total)
{
    own->effort = (lw_effort){.left = own->effort.left + total - own->granted};
    own->granted = total;
    while (self->result->verdict == LW_UNDECIDED && !own->finished)
        if (!try_next(self, own))
            return lw_effort_ran_out(self->err);
    return true;
}

static void describe_thresholds(const verifier *self, const method *own, const char *how)
{
    if (own->many > 1)
        g_string_append_printf(self->details, "Counting up to %u %s gives no proof.\n",
                               own->many - 2, how);
    else if (own->finished)
        g_string_append(self->details, "The modules are too large for the state equation.\n");
    else
        g_string_append_printf(self->details, "The abstraction %s is too large.\n", how);
}

static void describe_attempts(const verifier *self)
{
    uint32_t extra = lw_sizes_total(self->swarm, self->extras);
    if (extra)
        g_string_append_printf(self->details, "It holds for every swarm of up to %u agents.\n",
                               lw_sizes_total(self->swarm, self->question->formula->least) + extra -
                                   1);
    else
        g_string_append(self->details, "Even the smallest swarm is too large for this search; "
                                       "give its size to check it without a budget.\n");
    describe_thresholds(self, &self->plain, "without the state equation");
    describe_thresholds(self, &self->refined, "with the state equation");
}

static bool check_every_size(verifier *self)
{
    uint64_t least = 0;
    for (uint32_t role = 0; role < self->swarm->type_count; role++)
        least += self->question->formula->least[role];
    if (least > LW_MAX_SWARM)
        return lw_unsupported(self->err, self->question->formula->where,
                              "the property names an agent past the limit of %d", LW_MAX_SWARM);
    self->extras = g_new0(uint32_t, self->swarm->type_count);
    self->sizes = g_new(uint32_t, self->swarm->type_count);
    self->plain.many = self->coarse.many = self->refined.many = 1;
    self->coarse_templates =
        lw_templates_new(self->swarm, self->question->rules, self->question->constants, self->err);
    if (!self->coarse_templates)
        return false;
    self->coarse.finished = !lw_actlk_coarsen(self->question->formula, self->coarse_templates);
    /* Loading Z3 costs about as much as the first rounds, so they go without it. */
    uint64_t refine_from = MIN(self->question->effort, 1 << 18);
    for (uint64_t total = FIRST_BUDGET;; total *= ROUND_GROWTH) {
        total = MIN(total, self->question->effort);
        uint64_t refining = MIN(2 * total, self->question->effort);
        self->result->effort = total + (total >= refine_from ? refining : 0);
        if (!run(self, &self->instances, try_instance, total) ||
            !run(self, &self->plain, try_abstraction, total / 4) ||
            !run(self, &self->coarse, try_abstraction, total / 8) ||
            (total >= refine_from && !run(self, &self->refined, try_refined, refining)))
            return false;
        if (self->result->verdict != LW_UNDECIDED)
            return true;
        if (total == self->question->effort)
            break;
    }
    if (!try_single_rules(self, self->sizes))
        return false;
    if (self->details && self->result->verdict == LW_UNDECIDED)
        describe_attempts(self);
    return true;
}

bool lw_faults_decide(const lw_fault_question *question, lw_fault_result *result, GString *details,
                      lw_error *err)
{
    const lw_swarm *swarm = question->formula->vocabulary->swarm;
    *result = (lw_fault_result){0};
    g_auto(verifier) self = {question,
                             swarm,
                             lw_templates_new(swarm, question->rules, question->constants, err),
                             .result = result,
                             .details = details,
                             .err = err};
    return self.templates && (question->sizes ? check_given_size(&self) : check_every_size(&self));
}

bool lw_fault_sizes_admit(const lw_sizes *sizes, lw_error *err)
{
    return sizes->kind != LW_SIZES_ABSTRACT ||
           lw_fail(err, sizes->where,
                   "'abstract' is for properties with probabilities; give 'all', or a count per "
                   "type of agent");
}

bool lw_fault_sizes_eval(const lw_swarm *swarm, const lw_sizes *sizes,
                         const lw_constants *constants, uint32_t **counts, lw_error *err)
{
    *counts = sizes->kind == LW_SIZES_GIVEN ? g_new(uint32_t, swarm->type_count) : NULL;
    if (*counts && !lw_sizes_eval(swarm, sizes, constants, *counts, err))
        return false;
    uint64_t total = 0;
    for (uint32_t role = 0; *counts && role < swarm->type_count; role++) {
        if ((*counts)[role] == 0)
            return lw_fail(err, sizes->counts[role]->where,
                           "a swarm needs at least one agent of %s",
                           swarm->roles[role].syntax->name.text);
        total += (*counts)[role];
    }
    return total <= LW_MAX_SWARM ||
           lw_unsupported(err, sizes->where, "this is past the limit of %d agents", LW_MAX_SWARM);
}
