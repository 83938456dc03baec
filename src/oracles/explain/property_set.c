#include "oracles/explain/property_set.h"

#include "oracles/prism/batch/visit.h"
#include "oracles/prism/untold.h"
#include "oracles/swarms/study.h"

/* Each requirement of a swarm has states of its own. */
static const lw_prism_study *part_for(const lw_subject *subject, size_t index)
{
    return lw_swarm_recognise(subject->text) ? lw_swarm_study_part(subject->study, index)
                                             : subject->study->oracle.self;
}

static bool load_model(lw_property_set *inquiry, lw_error *err)
{
    const lw_subject *subject = inquiry->subject;
    if (!lw_swarm_recognise(subject->text))
        return lw_loaded_open(subject->context, subject->query, subject->text, &inquiry->in, err);
    inquiry->swarm = lw_swarm_query_open(subject->context, subject->query, subject->text, err);
    if (inquiry->swarm)
        inquiry->in = inquiry->swarm->loaded;
    return inquiry->swarm;
}

bool lw_property_set_open(lw_property_set *inquiry, const lw_subject *subject, lw_error *err)
{
    *inquiry = (lw_property_set){.subject = subject};
    if (!subject->study) {
        if (!load_model(inquiry, err))
            return false;
        inquiry->model = inquiry->in.model;
        inquiry->count = inquiry->in.properties->len;
        inquiry->topics =
            g_memdup2(inquiry->in.properties->data, inquiry->count * sizeof(lw_property));
        return true;
    }
    const lw_study_syntax *syntax = subject->study->syntax;
    inquiry->prism = part_for(subject, 0);
    inquiry->model = inquiry->prism->model;
    inquiry->count = syntax->requirement_count;
    inquiry->topics = g_new(lw_property, inquiry->count);
    for (size_t i = 0; i < inquiry->count; i++)
        inquiry->topics[i] = (lw_property){
            syntax->requirements[i].name, syntax->requirements[i].property.text,
            syntax->requirements[i].property.where, inquiry->prism->requirements[i], NULL};
    return true;
}

void lw_property_set_clear(lw_property_set *inquiry)
{
    lw_checker_free(inquiry->checker);
    if (inquiry->swarm)
        lw_swarm_query_free(inquiry->swarm);
    else if (inquiry->in.properties)
        lw_loaded_clear(&inquiry->in);
    lw_free(inquiry->cases);
    g_free(inquiry->topics);
}

bool lw_property_set_require_any(const lw_property_set *inquiry, lw_error *err)
{
    return inquiry->count > 0 ||
           lw_fail(err, (lw_where){.file = inquiry->subject->query->property_file},
                   "there is no property; give a file of them, or one with -p");
}

bool lw_property_set_find(const lw_property_set *inquiry, const char *name, size_t *index,
                          lw_error *err)
{
    for (*index = 0; *index < inquiry->count; ++*index)
        if (g_strcmp0(inquiry->topics[*index].name, name) == 0)
            return true;
    lw_fail(err, LW_NOWHERE, "no %s is named '%s'", inquiry->prism ? "requirement" : "property",
            name);
    const char *gap = "; the names are ";
    for (size_t i = 0; i < inquiry->count; i++) {
        if (!inquiry->topics[i].name)
            continue;
        lw_error_append(err, "%s%s", gap, inquiry->topics[i].name);
        gap = ", ";
    }
    return false;
}

/* Values may tie, but only the controller for the hardest is proved to serve them all. */
static void prefer_hardest(lw_property_set *inquiry)
{
    const lw_prism_study *prism = inquiry->prism;
    for (uint32_t i = 0; !prism->needs_witness && i < prism->atoms.count; i++)
        for (uint32_t axis = 0; axis < prism->study->lattice->axis_count; axis++)
            if (prism->dominated_axes >> axis & 1 &&
                inquiry->subject->point[axis] == LW_ANY_POSITION)
                inquiry->cases[prism->atoms.items[i].requirement].point[axis] =
                    prism->hardest[axis];
}

bool lw_property_set_prepare(lw_property_set *inquiry, lw_error *err)
{
    const lw_subject *subject = inquiry->subject;
    if (inquiry->cases || inquiry->checker || inquiry->swarm)
        return true;
    if (inquiry->prism)
        inquiry->cases = lw_worst_cases(subject->study, subject->point, 1, err);
    else if (lw_loaded_build(subject->context, &inquiry->in, err))
        inquiry->checker = lw_checker_new(inquiry->in.space, err);
    if (inquiry->cases)
        prefer_hardest(inquiry);
    return inquiry->cases || inquiry->checker;
}

lw_request lw_property_set_request(const lw_property_set *inquiry, size_t index,
                                   const lw_constants *constants)
{
    if (inquiry->prism)
        return lw_prism_request(inquiry->prism, constants, (uint32_t)index);
    return (lw_request){.constants = constants,
                        .requirement = inquiry->topics[index].expr,
                        .allow_deadlocks = true};
}

char *lw_property_set_worst_point(const lw_property_set *inquiry, size_t index)
{
    const lw_subject *subject = inquiry->subject;
    if (!subject->study || !subject->study->lattice->axis_count)
        return NULL;
    return lw_lattice_describe(subject->study->lattice,
                               inquiry->cases ? inquiry->cases[index].point : subject->point);
}

typedef struct {
    const lw_property_set *inquiry;
    size_t index;
    lw_task_fn *use;
    void *user;
    lw_error *err;
    bool ok;
    const lw_decisions *controller; /* of the node, or NULL for the optimal one of the point */
} errand;

static void run_errand(errand *job, lw_checker *checker, const lw_constants *constants)
{
    lw_request request = lw_property_set_request(job->inquiry, job->index, constants);
    lw_task task;
    job->ok = lw_task_init(&task, checker, &request, job->err);
    task.question.decisions = job->controller;
    job->ok = job->ok && job->use(job->user, &task, job->err);
    lw_task_clear(&task);
}

/* It keeps a failure to itself, since a visitor that fails is called again. */
static bool visit(void *user, const lw_visited_model *instance, lw_error *err)
{
    errand *job = user;
    lw_constants *constants =
        lw_binding_constants(job->inquiry->prism->binding, instance->points[0], err);
    if (!constants)
        return false;
    run_errand(job, instance->checker, constants);
    lw_constants_free(constants);
    return true;
}

bool lw_property_set_visit(lw_property_set *inquiry, size_t index, lw_task_fn *use, void *user,
                           lw_error *err)
{
    errand job = {inquiry, index, use, user, err, false, NULL};
    if (!lw_property_set_prepare(inquiry, err))
        return false;
    if (inquiry->prism) {
        const uint32_t *point = inquiry->cases[index].point;
        g_auto(lw_decisions) controller = {0};
        bool found;
        if (!lw_untold_controller(inquiry->prism, (uint32_t)index, point, &controller, &found, err))
            return false;
        job.controller = found ? &controller : NULL;
        return lw_prism_visit(part_for(inquiry->subject, index), point, 1, visit, &job, err) &&
               job.ok;
    }
    lw_checker *checker =
        inquiry->swarm ? lw_swarm_query_checker(inquiry->swarm, index, err) : inquiry->checker;
    if (checker)
        run_errand(&job, checker, inquiry->in.constants);
    return job.ok;
}
