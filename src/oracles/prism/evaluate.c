/* Answering a batch of points of a PRISM study. */
#include "base/memory.h"
#include "oracles/prism/batch/visit.h"
#include "oracles/prism/untold.h"
#include "oracles/prism/work.h"

/* The work of answering one more point of a pass ahead of time, and the points that count. */
#define PREFETCH_WORK 3000
#define MOST_PREFETCHED 64

typedef struct {
    const lw_prism_study *prism;
    const lw_batch *batch;
    lw_workload load;
} question;

lw_request lw_prism_request(const lw_prism_study *prism, const lw_constants *constants,
                            uint32_t requirement)
{
    const lw_study_syntax *syntax = prism->study->syntax;
    return (lw_request){.constants = constants,
                        .requirement = prism->requirements[requirement],
                        .start = prism->start,
                        .mean = syntax->mean,
                        .allow_deadlocks = prism->allow_deadlocks,
                        .keep_count = prism->keep_count,
                        .enforce_count = prism->enforce_count,
                        .keeps = prism->keeps,
                        .enforces = prism->enforces};
}

/* The requests at some points, with all that they borrow. */
typedef struct {
    size_t count;
    uint32_t *points;
    lw_constants **constants; /* NULL for a point whose requests need only those of earlier ones */
    lw_request *requests;
} questionnaire;

static void questionnaire_free(void *pointer)
{
    questionnaire *form = pointer;
    for (size_t i = 0; i < form->count; i++)
        lw_constants_free(form->constants[i]);
    lw_free(form->points);
    lw_free(form->constants);
    lw_free(form->requests);
    g_free(form);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(questionnaire, questionnaire_free)

static void add_coordinates(lw_key *key, uint32_t axes, const uint32_t *point)
{
    for (; axes; axes &= axes - 1)
        lw_key_add(key, point[__builtin_ctz(axes)]);
}

/* The first row that agrees with the point of `row` on `axes`. */
static size_t first_alike(GHashTable *rows, uint32_t axes, const uint32_t *point, size_t row)
{
    g_auto(lw_key) key = lw_key_new('a');
    lw_key_add(&key, axes);
    add_coordinates(&key, axes, point);
    void *first;
    if (g_hash_table_lookup_extended(rows, &key, NULL, &first))
        return GPOINTER_TO_SIZE(first);
    g_hash_table_insert(rows, lw_key_clone(&key), GSIZE_TO_POINTER(row));
    return row;
}

static bool add_point(questionnaire *form, const lw_prism_study *prism, const uint32_t *given,
                      GHashTable *rows, lw_error *err)
{
    const lw_lattice *lattice = prism->study->lattice;
    size_t row = form->count++, original = row, threshold = row;
    uint32_t *point = memcpy(form->points + row * lattice->axis_count, given,
                             lattice->axis_count * sizeof *point);
    if (prism->echo_axes) {
        original = first_alike(rows, lw_lattice_all_axes(lattice) & ~prism->echo_axes, point, row);
        threshold = first_alike(rows, prism->threshold_axes, point, row);
    }
    if ((original == row || threshold == row) &&
        !(form->constants[row] = lw_binding_constants(prism->binding, point, err)))
        return false;
    for (uint32_t r = 0; r < prism->asked_count; r++) {
        lw_request *request = &form->requests[row * prism->asked_count + r];
        *request = lw_prism_request(prism, form->constants[original], prism->first_asked + r);
        request->threshold_constants = form->constants[threshold];
        request->echoes = (row - original) * prism->asked_count;
        request->point = point;
        request->rewards_vary = prism->reward_axes & ~prism->graph_axes;
        /* The checker of a reweighed space is kept only for the axes of a pass. */
        request->neighbours = prism->weight_axes && !prism->pass_axes ? NULL : &prism->neighbours;
    }
    return true;
}

static questionnaire *questionnaire_new(const lw_prism_study *prism,
                                        const lw_visited_model *instance, lw_error *err)
{
    lw_context *context = prism->study->context;
    size_t count = instance->count;
    g_autoptr(questionnaire) form = g_new0(questionnaire, 1);
    g_autoptr(GHashTable) rows = lw_key_table_new(lw_key_free, NULL);
    form->points = LW_NEW(context, uint32_t, count * prism->study->lattice->axis_count, err);
    form->constants = LW_NEW(context, lw_constants *, count, err);
    form->requests = LW_NEW(context, lw_request, count * prism->asked_count, err);
    bool ok = form->points && form->constants && form->requests;
    for (size_t i = 0; ok && i < count; i++)
        ok = add_point(form, prism, instance->points[i], rows, err);
    return ok ? g_steal_pointer(&form) : NULL;
}

/* The same for the models of one graph that are asked the same. */
static lw_key agenda_name(const question *asked, const lw_visited_model *instance)
{
    const lw_prism_study *prism = asked->prism;
    uint32_t axes =
        lw_lattice_all_axes(prism->study->lattice) & ~(prism->graph_axes | prism->weight_axes);
    lw_key name = lw_key_new('A');
    lw_key_add(&name, asked->batch->verdict_only);
    lw_key_add(&name, (uint64_t)prism->first_asked << 32 | prism->asked_count);
    lw_key_add(&name, instance->count);
    for (size_t i = 0; i < instance->count; i++)
        add_coordinates(&name, axes, instance->points[i]);
    return name;
}

/* Whether to solve a reweighed model again if a later batch asks for more of its pass. For a tiny
 * one that costs less than answering the whole pass now. */
static bool is_cheaper_to_repeat(const lw_prism_study *prism, double work)
{
    uint64_t points = lw_lattice_points_along(prism->study->lattice, prism->pass_axes);
    return prism->weight_axes && work < PREFETCH_WORK * (double)MIN(points, MOST_PREFETCHED);
}

static bool ask(const question *asked, const lw_visited_model *instance, double work,
                lw_outcome *outcomes, lw_error *err)
{
    const lw_prism_study *prism = asked->prism;
    size_t count = instance->count * prism->asked_count, failed = 0;
    bool verdict_only = asked->batch->verdict_only;
    bool repeats = instance->lasting && is_cheaper_to_repeat(prism, work);
    bool alike = prism->asks_alike && (!instance->lasting || repeats);
    g_auto(lw_key) name = alike ? agenda_name(asked, instance) : (lw_key){0};
    const lw_batch_plan *agenda = alike ? lw_batch_plan_find(instance->checker, &name) : NULL;
    questionnaire *form = agenda ? NULL : questionnaire_new(prism, instance, err);
    if (!agenda && !form)
        return false;
    for (size_t i = 0; form && repeats && i < count; i++)
        form->requests[i].neighbours = NULL;
    if (!agenda && alike)
        agenda = lw_batch_plan_add(instance->checker, &name, form->requests, count, verdict_only,
                                   form, questionnaire_free);
    bool ok = agenda ? lw_batch_plan_check(agenda, instance->checker, outcomes, &failed, err)
                     : lw_check_requests(instance->checker, form->requests, count, verdict_only,
                                         outcomes, &failed, err);
    if (!agenda)
        questionnaire_free(form);
    return ok ||
           lw_prism_blame(prism, instance->points[failed / prism->asked_count], UINT32_MAX, err);
}

static bool answer(void *user, const lw_visited_model *instance, lw_error *err)
{
    const question *asked = user;
    const lw_open_study *study = asked->prism->study;
    size_t width = asked->prism->asked_count;
    LW_AUTO lw_outcome *outcomes = LW_NEW(study->context, lw_outcome, instance->count * width, err);
    double work = lw_workload_on(&asked->load, &instance->space->mdp);
    if (!outcomes || !ask(asked, instance, work, outcomes, err))
        return false;
    for (size_t i = 0; i < instance->count * width; i++)
        outcomes[i].work = work;
    uint32_t axis_count = study->lattice->axis_count;
    for (size_t i = 0; i < instance->count; i++) {
        size_t row =
            axis_count ? (size_t)(instance->points[i] - asked->batch->points) / axis_count : i;
        size_t first = row * study->lattice->requirement_count + asked->prism->first_asked;
        memcpy(&asked->batch->outcomes[first], &outcomes[i * width], width * sizeof *outcomes);
    }
    return true;
}

bool lw_prism_optimise(void *self, const lw_batch *batch, lw_error *err)
{
    question asked = {self, batch, lw_prism_workload(self)};
    return lw_prism_visit(self, batch->points, batch->count, answer, &asked, err);
}

bool lw_prism_evaluate(void *self, const lw_batch *batch, lw_error *err)
{
    return lw_untold_evaluate(self, (lw_oracle){self, lw_prism_optimise, NULL}, batch, err);
}
