/* Fault injection (Kouvaros and Lomuscio, 2017): each move of a faulty agent may also have the
 * results that the fault rules give. One table has the local states of sound agents, faulty agents
 * and the environment. It is expanded breadth first and a part at a time, so that threads can read
 * it in between. */
#pragma once

#include "oracles/faults/rules.h"
#include "oracles/swarms/drawing.h"

/* The values that follow the variables of a local state. */
typedef enum { LW_FLAG_FAULTY, LW_FLAG_INJECTED, LW_FAULT_FLAG_COUNT } lw_fault_flag;
extern const char *const lw_fault_flag_names[LW_FAULT_FLAG_COUNT];

typedef struct {
    lw_locals *locals; /* those below its `expanded_count` are expanded */
    /* The initial local state of each role, by `faulty`. LW_NONE where it cannot be faulty. */
    uint32_t (*starts)[2];
    const lw_fault_rules *rules;
    int32_t (*values)[2]; /* of each rule */
    /* Ways to make an abstraction coarser, to be set before anything is expanded. */
    bool hides_injected; /* that flag stays false */
    bool faulty_crowd;   /* every untracked agent that can be faulty is, whatever the quota */
} lw_templates;

/* `swarm` and `rules` must outlive the result. Returns NULL and fills `err` on failure. */
lw_templates *lw_templates_new(const lw_swarm *swarm, const lw_fault_rules *rules,
                               const lw_constants *constants, lw_error *err);
/* Accepts NULL. */
void lw_templates_free(lw_templates *templates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lw_templates, lw_templates_free)

/* Expands local states until `count` are, or all. */
bool lw_templates_expand(lw_templates *templates, uint64_t count, lw_error *err);

/* Draws the modules of `swarm` with the faults injected. */
bool lw_templates_draw(const lw_swarm *swarm, const lw_fault_rules *rules,
                       const lw_constants *constants, lw_diagram *diagram, lw_error *err);

static inline bool lw_local_flag(const lw_locals *locals, uint32_t local, lw_fault_flag flag)
{
    const lw_role *role = lw_locals_role(locals, local);
    return lw_locals_values(locals, local)[role->model->variable_count + flag];
}
