/* Answering a batch of points of a PRISM study. */
#include "base/memory.h"
#include "oracle/shelf.h"
#include "oracle/visit.h"

typedef struct {
    const lw_prism_study *prism;
    const lw_batch *batch;
} question;

typedef struct {
    lw_constants *own, *furthest; /* `furthest` is NULL where the previous point's will do */
} point_constants;

lw_request lw_prism_request(const lw_prism_study *prism, const lw_constants *constants,
                            uint32_t requirement)
{
    const lw_study_syntax *syntax = prism->study->syntax;
    return (lw_request){.constants = constants,
                        .requirement = prism->requirements[requirement],
                        .start = prism->start,
                        .mean = syntax->mean,
                        .allow_deadlocks = syntax->allow_deadlocks.text != NULL,
                        .keep_count = prism->keep_count,
                        .enforce_count = prism->enforce_count,
                        .keeps = prism->keeps,
                        .enforces = prism->enforces};
}

static lw_constants *furthest_constants(const lw_prism_study *prism, const uint32_t *point,
                                        lw_error *err)
{
    uint32_t moved[LW_MAX_AXES];
    for (uint32_t i = 0; i < prism->study->lattice->axis_count; i++)
        moved[i] = prism->bound_axes >> i & 1 ? prism->furthest[i] : point[i];
    return lw_binding_constants(prism->binding, moved, err);
}

static bool make_requests(const lw_prism_study *prism, const lw_instance *instance,
                          point_constants *constants, lw_request *requests, lw_error *err)
{
    const lw_lattice *lattice = prism->study->lattice;
    uint32_t other_axes = lw_lattice_all_axes(lattice) & ~prism->bound_axes;
    const lw_constants *furthest = NULL;
    for (size_t i = 0; i < instance->count; i++) {
        const uint32_t *point = instance->points[i];
        constants[i].own = lw_binding_constants(prism->binding, point, err);
        if (!constants[i].own)
            return false;
        if (instance->lasting && prism->bound_axes &&
            (i == 0 || lw_compare_along(other_axes, instance->points[i - 1], point) != 0)) {
            furthest = constants[i].furthest = furthest_constants(prism, point, err);
            if (!furthest)
                return false;
        }
        for (uint32_t r = 0; r < lattice->requirement_count; r++) {
            *requests = lw_prism_request(prism, constants[i].own, r);
            requests++->furthest = furthest;
        }
    }
    return true;
}

static bool ask(const question *asked, const lw_instance *instance, const lw_request *requests,
                lw_error *err)
{
    const lw_open_study *study = asked->prism->study;
    size_t width = study->lattice->requirement_count, count = instance->count * width;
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
        memcpy(&asked->batch->outcomes[row * width], &outcomes[i * width],
               width * sizeof *outcomes);
    }
    return true;
}

static bool answer(void *user, const lw_instance *instance, lw_error *err)
{
    const question *asked = user;
    const lw_open_study *study = asked->prism->study;
    size_t count = instance->count * study->lattice->requirement_count;
    LW_AUTO point_constants *constants =
        LW_NEW(study->context, point_constants, instance->count, err);
    LW_AUTO lw_request *requests =
        constants ? LW_NEW(study->context, lw_request, count, err) : NULL;
    if (!requests)
        return false;
    bool ok = make_requests(asked->prism, instance, constants, requests, err) &&
              ask(asked, instance, requests, err);
    for (size_t i = 0; i < instance->count; i++) {
        lw_constants_free(constants[i].own);
        lw_constants_free(constants[i].furthest);
    }
    return ok;
}

bool lw_prism_evaluate(void *self, const lw_batch *batch, lw_error *err)
{
    return lw_prism_visit(self, batch->points, batch->count, answer, &(question){self, batch}, err);
}
