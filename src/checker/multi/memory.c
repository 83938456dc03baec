#include "checker/multi/memory.h"

#include "solvers/rows.h"

enum { SPARE_ROW, BREACHED_ROW, FIRST_ROW };

static bool find_recurrent_choices(lw_joint_memory *joint, lw_graph *graph, lw_error *err)
{
    lw_components mecs = {0};
    bool ok = lw_graph_mecs(graph, NULL, NULL, &mecs, &joint->recurrent, err);
    lw_components_clear(&mecs);
    return ok;
}

bool lw_joint_memory_init(lw_joint_memory *joint, const lw_question *const *questions, size_t count,
                          lw_error *err)
{
    const lw_eval_context *eval = &questions[0]->eval;
    *joint = (lw_joint_memory){.context = eval->context, .enforced = questions[0]->enforced};
    bool guesses = false;
    for (size_t i = 0; i < count; i++) {
        lw_question_observer *observer = &joint->observers[joint->count++];
        if (!lw_question_observer_init(observer, questions[i], err))
            return lw_locate_error(questions[i]->expr, err);
        joint->offsets[i] = joint->width;
        joint->width += observer->size;
        guesses |= observer->guesses != NULL;
        if (questions[i]->sets.ticks)
            joint->ticks = questions[i]->sets.ticks;
    }
    if (!LW_RESERVE(joint->context, joint->rows, FIRST_ROW * joint->width, err))
        return false;
    for (size_t i = 0; i < count; i++)
        lw_joint_memory_at(joint, BREACHED_ROW, i)->status =
            lw_status_of_breach(&joint->observers[i]);
    return !guesses || find_recurrent_choices(joint, eval->checker->graph, err);
}

void lw_joint_memory_clear(lw_joint_memory *joint)
{
    for (size_t i = 0; i < joint->count; i++)
        lw_question_observer_clear(&joint->observers[i]);
    lw_free(joint->recurrent);
    lw_free(joint->rows);
    lw_intern_clear(&joint->index);
}

static bool equals_spare(const void *key, uint32_t row)
{
    const lw_joint_memory *joint = key;
    uint64_t difference = 0;
    for (size_t i = 0; i < joint->width; i++)
        difference |= joint->rows[i] ^ joint->rows[row * joint->width + i];
    return !difference;
}

static void copy_row(lw_joint_memory *joint, size_t to, size_t from)
{
    for (size_t i = 0; i < joint->width; i++)
        joint->rows[to * joint->width + i] = joint->rows[from * joint->width + i];
}

static bool intern_spare(lw_joint_memory *joint, uint64_t *memory, lw_error *err)
{
    uint32_t hash = (uint32_t)lw_hash_bytes(0, joint->rows, joint->width * sizeof *joint->rows);
    uint32_t row = lw_intern_find(&joint->index, hash, equals_spare, joint);
    if (row == LW_NOT_INTERNED) {
        row = FIRST_ROW + (uint32_t)joint->index.count;
        if (!LW_RESERVE(joint->context, joint->rows, (row + 1) * joint->width, err) ||
            !lw_intern_reserve(joint->context, &joint->index, joint->index.count + 1, err))
            return false;
        copy_row(joint, row, SPARE_ROW);
        lw_intern_add(&joint->index, hash, row);
    }
    bool settled = true;
    for (size_t i = 0; i < joint->count; i++) {
        const lw_question_state *state = lw_joint_memory_at(joint, row, i);
        settled &= state->status != LW_GOAL_OPEN && !state->bound;
    }
    *memory = settled ? LW_FIRST_OUTCOME + row : row;
    return true;
}

bool lw_joint_memory_progresses(const lw_joint_memory *joint, uint64_t memory, uint32_t choice)
{
    bool progresses = lw_set_admits(joint->ticks, choice);
    for (size_t i = 0; progresses && i < joint->count; i++)
        progresses = lw_round_has_ended(lw_joint_memory_at(joint, memory, i));
    return progresses;
}

bool lw_joint_memory_observe(void *user, lw_run_step move, uint64_t *memory, lw_error *err)
{
    lw_joint_memory *joint = user;
    bool begins = move.from == LW_NONE;
    if (begins)
        memset(joint->rows, 0, joint->width * sizeof *joint->rows);
    else
        copy_row(joint, SPARE_ROW, *memory);
    bool restarts =
        joint->recurrent && !begins && lw_joint_memory_progresses(joint, *memory, move.choice);
    bool forbidden = !lw_set_admits(joint->enforced, move.to);
    for (size_t i = 0; i < joint->count; i++) {
        lw_question_state *state = lw_joint_memory_at(joint, SPARE_ROW, i);
        forbidden |= state->guess && !lw_set_has(joint->recurrent, move.choice);
        if (restarts)
            lw_round_restart(&joint->observers[i], state);
        if (!lw_question_observe(&joint->observers[i], move, state, &forbidden, err))
            return false;
    }
    if (forbidden)
        *memory = LW_REJECTED;
    return forbidden || (!begins && equals_spare(joint, (uint32_t)*memory)) ||
           intern_spare(joint, memory, err);
}

bool lw_joint_memory_guess(void *user, uint32_t choice, uint64_t memory, GArray *guesses,
                           lw_error *err)
{
    lw_joint_memory *joint = user;
    for (size_t i = 0; i < joint->count && lw_set_has(joint->recurrent, choice); i++) {
        lw_question_observer *observer = &joint->observers[i];
        const lw_question_state *before = lw_joint_memory_at(joint, memory, i);
        if (!observer->guesses || before->status != LW_GOAL_OPEN || before->guess)
            continue;
        for (uint32_t index = 0; index < observer->guesses->len; index++) {
            copy_row(joint, SPARE_ROW, memory);
            bool possible;
            uint64_t guessed;
            if (!lw_question_guess(observer, index, choice, lw_joint_memory_at(joint, SPARE_ROW, i),
                                   &possible, err) ||
                (possible && !intern_spare(joint, &guessed, err)))
                return false;
            if (possible)
                g_array_append_val(guesses, guessed);
        }
    }
    return true;
}
