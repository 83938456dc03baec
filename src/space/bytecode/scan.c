#include "space/bytecode/scan.h"

enum { LEAST_PART = 1 << 15 }; /* states */

uint32_t lw_scan_part_count(const lw_space *space)
{
    return MIN((uint32_t)lw_threads(space->context), space->mdp.state_count / LEAST_PART + 1);
}

static uint64_t lanes_below(size_t limit, size_t first)
{
    if (limit <= first)
        return 0;
    return limit - first >= LW_LANES ? UINT64_MAX : ((uint64_t)1 << (limit - first)) - 1;
}

static bool scan_part(const lw_scan *scan, uint32_t part, uint32_t part_count, lw_error *err)
{
    const lw_space *space = scan->space;
    size_t blocks = lw_set_words(space->mdp.state_count);
    size_t end = blocks * (part + 1) / part_count;
    lw_interpreter interpreter;
    bool ok = lw_interpreter_open(&interpreter, space->context, scan->program, err);
    for (size_t block = blocks * part / part_count; ok && block < end; block++) {
        if (scan->among && !scan->among[block])
            continue;
        size_t first = block * LW_LANES;
        lw_interpreter_load(&interpreter, space->states + first * space->layout->words,
                            (uint32_t)MIN(LW_LANES, space->mdp.state_count - first));
        if (scan->among)
            interpreter.lanes = scan->among[block];
        lw_interpreter_set_flag(&interpreter, LW_FLAG_INITIAL,
                                lanes_below(space->initial_count, first));
        lw_interpreter_set_flag(&interpreter, LW_FLAG_DEADLOCK, space->deadlocks[block]);
        ok = scan->visit(scan->user, part, &interpreter, block, err);
    }
    lw_interpreter_close(&interpreter);
    return ok;
}

bool lw_scan_run(const lw_scan *scan, lw_error *err)
{
    uint32_t count = lw_scan_part_count(scan->space);
    if (count == 1)
        return scan_part(scan, 0, 1, err);
    uint32_t first_failed = count;
#pragma omp parallel for num_threads(lw_threads(scan->space->context)) schedule(static) ordered
    for (uint32_t part = 0; part < count; part++) {
        lw_error own;
        bool ok = scan_part(scan, part, count, &own);
#pragma omp ordered
        if (!ok && first_failed == count) {
            first_failed = part;
            *err = own;
        }
    }
    return first_failed == count;
}
