/* Running a program over all the states of a space, on all cores. */
#pragma once

#include "space/bytecode/interpreter.h"
#include "space/space.h"

typedef struct {
    const lw_space *space;
    const lw_program *program;
    const lw_set *among; /* NULL for all; it sets the interpreter's lanes */
    void *user;
    /* Called for each block, once the interpreter has it. Calls with one `part` never overlap. */
    bool (*visit)(void *user, uint32_t part, lw_interpreter *interpreter, size_t block,
                  lw_error *err);
} lw_scan;

uint32_t lw_scan_part_count(const lw_space *space);

/* Of several failures it reports that of the first block. */
bool lw_scan_run(const lw_scan *scan, lw_error *err);
