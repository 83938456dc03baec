/* A worklist over blocks of rows: a step computes a block only if one that it reads has changed. It
 * also shares the blocks among threads. */
#pragma once

#include "base/contention.h"
#include "solvers/bounded/matrix/kernel.h"

/* Changes are tracked by region: size 0 is a block, and size n + 1 is four of size n. */
enum { LW_BLOCK_ROWS = 128, LW_REGION_SIZES = 14 };

typedef struct {
    const lw_subproblem *sub;
    struct lw_block_sources *sources; /* of each block */
    uint64_t *changed_at;             /* of each region, the latest step that changed it, or 0 */
    uint32_t first_region[LW_REGION_SIZES]; /* of each size */
    int size_count;                         /* the last has one region */
    struct lw_row_task *tasks;
    size_t task_count;
    double task_work; /* the entries that are queued, roughly */
    double work;      /* and those computed so far */
    lw_contention pace;
} lw_worklist;

static inline size_t lw_block_count(const lw_subproblem *sub)
{
    return sub->row_count / LW_BLOCK_ROWS + 1;
}

/* The end of the block of `row`, or `end` if that comes first. */
static inline uint32_t lw_block_end(uint32_t row, uint32_t end)
{
    uint32_t room = LW_BLOCK_ROWS - row % LW_BLOCK_ROWS;
    return end - row < room ? end : row + room;
}

/* Clear it whatever happens. */
bool lw_worklist_init(lw_worklist *worklist, const lw_subproblem *sub, lw_error *err);
void lw_worklist_clear(lw_worklist *worklist);

/* Records which regions the rows of a page read. Targets are taken modulo the padded number of
 * rows, so they may lie in any epoch. Threads may record different pages. */
void lw_worklist_note(const lw_worklist *worklist, size_t page, const lw_submatrix *csr);

static inline uint64_t lw_worklist_last_change(const lw_worklist *worklist)
{
    return worklist->changed_at[worklist->first_region[worklist->size_count - 1]];
}

/* Whether any row reads LW_ROW_ZERO or LW_ROW_FULL. */
bool lw_worklist_reads_constant(const lw_worklist *worklist, uint32_t constant);

/* Whether the block of a row, or one that it reads, changed in step `since` or later. So a block
 * that changed is computed again until all vectors agree on it. */
bool lw_worklist_is_due(const lw_worklist *worklist, uint32_t row, uint64_t since);

/* Queues those of the rows that are due. Call it at most once per level or block before a run. */
void lw_worklist_add(lw_worklist *worklist, uint32_t first, uint32_t end, uint64_t since);

/* Computes the queued rows, as part of a step that counts from 1. */
void lw_worklist_run(lw_worklist *worklist, const lw_kernel *kernel, uint64_t step);

/* For a row that was computed by other means. */
void lw_worklist_mark_changed(lw_worklist *worklist, uint32_t row, uint64_t step);
