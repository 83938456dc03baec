#include "solve/bounded/worklist.h"

#include <glib.h>

enum { MOST_SOURCES = 14, PARALLEL_WORK = 40000 };

typedef struct lw_block_sources {
    uint32_t entries_per_row; /* rounded up */
    uint8_t constants;        /* a bit for each constant row that it reads */
    uint8_t count;            /* above MOST_SOURCES, it counts as reading all */
    uint32_t blocks[MOST_SOURCES];
} lw_block_sources;

typedef struct lw_row_task {
    uint32_t first, end; /* rows of one block */
    bool changed;
} lw_row_task;

bool lw_worklist_init(lw_worklist *worklist, const lw_subproblem *part, lw_error *err)
{
    *worklist = (lw_worklist){.part = part};
    size_t blocks = lw_block_count(part);
    return LW_RESERVE(part->context, worklist->sources, blocks, err) &&
           LW_RESERVE(part->context, worklist->changed_at, blocks, err) &&
           LW_RESERVE(part->context, worklist->tasks, blocks + part->layer_count, err);
}

void lw_worklist_clear(lw_worklist *worklist)
{
    lw_free(worklist->sources);
    lw_free(worklist->changed_at);
    lw_free(worklist->tasks);
}

static void add_source(lw_block_sources *sources, uint32_t block)
{
    for (int i = 0; i < sources->count; i++)
        if (sources->blocks[i] == block)
            return;
    if (sources->count++ < MOST_SOURCES)
        sources->blocks[sources->count - 1] = block;
}

static lw_block_sources find_sources(const lw_slab *slab, uint32_t first, uint32_t end,
                                     uint32_t stride)
{
    size_t from = lw_slab_first_entry(slab, first), to = lw_slab_first_entry(slab, end);
    lw_block_sources sources = {(to - from - 1) / (end - first) + 1, 0, 1, {first / LW_BLOCK_ROWS}};
    uint32_t known[64]; /* by remainder, which spares most searches */
    memset(known, 0xFF, sizeof known);
    for (size_t e = from; e < to && sources.count <= MOST_SOURCES; e++) {
        uint32_t target = slab->rows.target[e];
        target = target < stride ? target : target % stride;
        uint32_t block = target / LW_BLOCK_ROWS, *slot = &known[block % G_N_ELEMENTS(known)];
        if (*slot != block && target >= LW_FIRST_ROW)
            add_source(&sources, *slot = block);
    }
    uint32_t constants = 0;
    for (size_t e = from; e < to; e++)
        constants |= slab->rows.target[e] < LW_FIRST_ROW ? slab->rows.target[e] + 1 : 0;
    sources.constants = (uint8_t)constants;
    return sources;
}

void lw_worklist_note(const lw_worklist *worklist, size_t page, const lw_slab *slab)
{
    const lw_subproblem *part = worklist->part;
    uint32_t end = lw_page_end(part, page), stride = (uint32_t)lw_whole_bands(part->row_count);
    for (uint32_t row = MAX(page * LW_PAGE_ROWS, LW_FIRST_ROW); row < end;
         row = lw_block_end(row, end))
        worklist->sources[row / LW_BLOCK_ROWS] =
            find_sources(slab, row, lw_block_end(row, end), stride);
}

bool lw_worklist_reads_constant(const lw_worklist *worklist, uint32_t constant)
{
    for (size_t block = 0; block < lw_block_count(worklist->part); block++)
        if (worklist->sources[block].constants >> constant & 1)
            return true;
    return false;
}

bool lw_worklist_is_due(const lw_worklist *worklist, uint32_t row, uint64_t since)
{
    const lw_block_sources *sources = &worklist->sources[row / LW_BLOCK_ROWS];
    if (sources->count > MOST_SOURCES)
        return worklist->last_change >= since;
    for (int i = 0; i < sources->count; i++)
        if (worklist->changed_at[sources->blocks[i]] >= since)
            return true;
    return false;
}

void lw_worklist_add(lw_worklist *worklist, uint32_t first, uint32_t end, uint64_t since)
{
    uint64_t work = 0;
    for (uint32_t row = first, to; row < end; row = to) {
        to = lw_block_end(row, end);
        if (!lw_worklist_is_due(worklist, row, since))
            continue;
        worklist->tasks[worklist->task_count++] = (lw_row_task){row, to, false};
        work += (uint64_t)(to - row) * worklist->sources[row / LW_BLOCK_ROWS].entries_per_row;
    }
    worklist->task_work += (double)work;
}

void lw_worklist_mark_changed(lw_worklist *worklist, uint32_t row, uint64_t step)
{
    worklist->changed_at[row / LW_BLOCK_ROWS] = worklist->last_change = step;
}

static void run_task(const lw_kernel *kernel, lw_row_task *task)
{
    task->changed = lw_kernel_run(kernel, task->first, task->end);
}

void lw_worklist_run(lw_worklist *worklist, const lw_kernel *kernel, uint64_t step)
{
    lw_row_task *tasks = worklist->tasks;
    size_t count = worklist->task_count;
    int threads = worklist->task_work > PARALLEL_WORK ? lw_threads(worklist->part->context) : 1;
    if (threads > 1 && lw_pace_shares(&worklist->pace)) {
#pragma omp parallel for schedule(guided, 4) num_threads(threads)
        for (size_t i = 0; i < count; i++)
            run_task(kernel, &tasks[i]);
    } else {
        for (size_t i = 0; i < count; i++)
            run_task(kernel, &tasks[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (tasks[i].changed)
            lw_worklist_mark_changed(worklist, tasks[i].first, step);
    worklist->work += worklist->task_work + LW_BLOCK_ROWS;
    worklist->task_work = 0;
    worklist->task_count = 0;
}
