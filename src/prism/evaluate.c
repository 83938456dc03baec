/* Answering a batch of points of a PRISM study. */
#include "base/memory.h"
#include "prism/visit.h"

typedef struct {
    const lw_prism_study *prism;
    const lw_batch *batch;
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

static bool make_requests(const lw_prism_study *prism, const lw_visited_model *instance,
                          lw_constants **constants, lw_request *requests, lw_error *err)
{
    for (size_t i = 0; i < instance->count; i++) {
        constants[i] = lw_binding_constants(prism->binding, instance->points[i], err);
        if (!constants[i])
            return false;
        for (uint32_t r = 0; r < prism->asked_count; r++, requests++) {
            *requests = lw_prism_request(prism, constants[i], prism->first_asked + r);
            requests->point = instance->points[i];
            requests->trail = instance->trail;
            requests->slot = i * prism->asked_count + r;
            /* The checker of a reweighed space is kept only for the axes of a pass. */
            requests->neighbours =
                prism->weight_axes && !prism->pass_axes ? NULL : &prism->neighbours;
        }
    }
    return true;
}

static bool ask(const question *asked, const lw_visited_model *instance, const lw_request *requests,
                lw_error *err)
{
    const lw_open_study *study = asked->prism->study;
    size_t width = asked->prism->asked_count, count = instance->count * width;
    LW_AUTO lw_outcome *outcomes = LW_NEW(study->context, lw_outcome, count, err);
    size_t failed = 0;
    if (!outcomes)
        return false;
    if (!lw_check_requests(instance->checker, requests, count, asked->batch->verdict_only, outcomes,
                           &failed, err))
        return lw_prism_blame(asked->prism, instance->points[failed / width], UINT32_MAX, err);
    uint32_t axis_count = study->lattice->axis_count;
    for (size_t i = 0; i < instance->count; i++) {
        size_t row =
            axis_count ? (size_t)(instance->points[i] - asked->batch->points) / axis_count : i;
        size_t first = row * study->lattice->requirement_count + asked->prism->first_asked;
        memcpy(&asked->batch->outcomes[first], &outcomes[i * width], width * sizeof *outcomes);
    }
    return true;
}

static bool answer(void *user, const lw_visited_model *instance, lw_error *err)
{
    const question *asked = user;
    const lw_open_study *study = asked->prism->study;
    size_t count = instance->count * asked->prism->asked_count;
    LW_AUTO lw_constants **constants = LW_NEW(study->context, lw_constants *, instance->count, err);
    LW_AUTO lw_request *requests =
        constants ? LW_NEW(study->context, lw_request, count, err) : NULL;
    if (!requests)
        return false;
    bool ok = make_requests(asked->prism, instance, constants, requests, err) &&
              ask(asked, instance, requests, err);
    for (size_t i = 0; i < instance->count; i++)
        lw_constants_free(constants[i]);
    return ok;
}

bool lw_prism_evaluate(void *self, const lw_batch *batch, lw_error *err)
{
    return lw_prism_visit(self, batch->points, batch->count, answer, &(question){self, batch}, err);
}
