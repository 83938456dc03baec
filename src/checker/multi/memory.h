/* The memory of a run for all questions together: an observer for solvers/graph/product.h.
 *
 * A memory is the number of a row that has the lw_question_state of each question. If all are
 * settled it is one of the product's outcomes. LW_REJECTED follows a step that is forbidden, as it
 * breaks `enforce` or refutes a guess. LW_ACCEPTED is a breach of everything, and follows no step.
 */
#pragma once

#include "base/intern.h"
#include "checker/multi/observer.h"

/* It may not be moved. */
typedef struct {
    lw_context *context;
    size_t count;
    lw_question_observer observers[LW_MOST_OBJECTIVES];
    size_t offsets[LW_MOST_OBJECTIVES], width; /* in words */
    const lw_set *enforced, *ticks;            /* of the space; each may be NULL */
    lw_set *recurrent; /* the choices of the space's MECs; NULL if nothing is guessed */

    uint64_t *rows; /* the first is a spare, and the second is that of LW_ACCEPTED */
    lw_intern_table index;
} lw_joint_memory;

/* Clear the memory whatever happens. */
bool lw_joint_memory_init(lw_joint_memory *joint, const lw_question *const *questions, size_t count,
                          lw_error *err);
void lw_joint_memory_clear(lw_joint_memory *joint);

lw_observer lw_joint_memory_observe;
lw_guesser lw_joint_memory_guess;

/* It is valid until the next step is observed. */
static inline lw_question_state *lw_joint_memory_at(const lw_joint_memory *joint, uint64_t memory,
                                                    size_t question)
{
    size_t row = memory >= LW_REJECTED ? 1 : (uint32_t)memory;
    return (lw_question_state *)&joint->rows[row * joint->width + joint->offsets[question]];
}

/* Whether a choice of the space lets time pass, and ends a round of every guess. A run must take
 * such choices again and again. */
bool lw_joint_memory_progresses(const lw_joint_memory *joint, uint64_t memory, uint32_t choice);
