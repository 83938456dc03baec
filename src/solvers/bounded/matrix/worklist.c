#include "solvers/bounded/matrix/worklist.h"

#include <assert.h>

enum { MOST_SOURCES = 14 };

/* The entries in a step from which threads pay off. */
enum { PARALLEL_LANES = 30000, PARALLEL_ELLPACK = 100000 };

typedef struct lw_block_sources {
    uint32_t entries_per_row; /* rounded up */
    uint8_t constants;        /* a bit for each constant row that it reads */
    uint8_t count;
    uint32_t regions[MOST_SOURCES]; /* its own and those it reads, as small as fit */
} lw_block_sources;

typedef struct lw_row_task {
    uint32_t first, end; /* rows of one block */
    bool changed;
} lw_row_task;

bool lw_worklist_init(lw_worklist *worklist, const lw_subproblem *sub, lw_error *err)
{
    *worklist = (lw_worklist){.sub = sub};
    size_t blocks = lw_block_count(sub);
    uint32_t regions = 0;
    for (size_t last = blocks - 1;; last /= 4) {
        worklist->first_region[worklist->size_count++] = regions;
        regions += (uint32_t)last + 1;
        if (last == 0)
            break;
    }
    return LW_RESERVE(sub->context, worklist->sources, blocks, err) &&
           LW_RESERVE(sub->context, worklist->changed_at, regions, err) &&
           LW_RESERVE(sub->context, worklist->tasks, blocks + sub->level_count, err);
}

void lw_worklist_clear(lw_worklist *worklist)
{
    LW_FREE_ALL(worklist->sources, worklist->changed_at, worklist->tasks);
}

static uint32_t region_of(const lw_worklist *worklist, uint32_t row, int size)
{
    return worklist->first_region[size] + (row / LW_BLOCK_ROWS >> 2 * size);
}

/* Returns whether there was room. */
static bool add_source(lw_block_sources *sources, uint32_t region)
{
    for (int i = 0; i < sources->count; i++)
        if (sources->regions[i] == region)
            return true;
    if (sources->count == MOST_SOURCES)
        return false;
    sources->regions[sources->count++] = region;
    return true;
}

static void coarsen(const lw_worklist *worklist, lw_block_sources *sources, int size)
{
    const uint32_t *first = &worklist->first_region[size];
    int count = sources->count;
    sources->count = 0;
    for (int i = 0; i < count; i++)
        add_source(sources, first[1] + (sources->regions[i] - first[0]) / 4);
}

static lw_block_sources find_sources(const lw_worklist *worklist, const lw_submatrix *csr,
                                     uint32_t first, uint32_t end)
{
    size_t from = lw_submatrix_first_entry(csr, first), to = lw_submatrix_first_entry(csr, end);
    uint32_t stride = (uint32_t)lw_round_to_slices(worklist->sub->row_count);
    lw_block_sources sources = {(to - from - 1) / (end - first) + 1, 0, 1, {first / LW_BLOCK_ROWS}};
    uint32_t known[64]; /* blocks by remainder, which spares most searches */
    memset(known, 0xFF, sizeof known);
    int size = 0;
    for (size_t e = from; e < to; e++) {
        uint32_t target = csr->rows.target[e];
        target = target < stride ? target : target % stride;
        uint32_t block = target / LW_BLOCK_ROWS, *slot = &known[block % G_N_ELEMENTS(known)];
        if (*slot == block || target < LW_FIRST_ROW)
            continue;
        *slot = block;
        while (!add_source(&sources, region_of(worklist, target, size)))
            coarsen(worklist, &sources, size++);
    }
    uint32_t constants = 0;
    for (size_t e = from; e < to; e++)
        constants |= csr->rows.target[e] < LW_FIRST_ROW ? csr->rows.target[e] + 1 : 0;
    sources.constants = (uint8_t)constants;
    return sources;
}

void lw_worklist_note(const lw_worklist *worklist, size_t page, const lw_submatrix *csr)
{
    const lw_subproblem *sub = worklist->sub;
    uint32_t end = lw_page_end(sub, page);
    for (uint32_t row = MAX(page * LW_PAGE_ROWS, LW_FIRST_ROW); row < end;
         row = lw_block_end(row, end))
        worklist->sources[row / LW_BLOCK_ROWS] =
            find_sources(worklist, csr, row, lw_block_end(row, end));
}

bool lw_worklist_reads_constant(const lw_worklist *worklist, uint32_t constant)
{
    for (size_t block = 0; block < lw_block_count(worklist->sub); block++)
        if (worklist->sources[block].constants >> constant & 1)
            return true;
    return false;
}

bool lw_worklist_is_due(const lw_worklist *worklist, uint32_t row, uint64_t since)
{
    const lw_block_sources *sources = &worklist->sources[row / LW_BLOCK_ROWS];
    for (int i = 0; i < sources->count; i++)
        if (worklist->changed_at[sources->regions[i]] >= since)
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
        assert(worklist->task_count < lw_block_count(worklist->sub) + worklist->sub->level_count);
        worklist->tasks[worklist->task_count++] = (lw_row_task){row, to, false};
        work += (uint64_t)(to - row) * worklist->sources[row / LW_BLOCK_ROWS].entries_per_row;
    }
    worklist->task_work += (double)work;
}

void lw_worklist_mark_changed(lw_worklist *worklist, uint32_t row, uint64_t step)
{
    for (int size = 0; size < worklist->size_count; size++) {
        uint64_t *changed_at = &worklist->changed_at[region_of(worklist, row, size)];
        if (*changed_at == step)
            return;
        *changed_at = step;
    }
}

static void run_rows(const lw_kernel *kernel, lw_row_task *task, uint32_t first, uint32_t end)
{
    if (first < end)
        task->changed |= lw_kernel_step(kernel, first, end);
}

/* The rows of a task that fill whole slices. */
static lw_row_task whole_slices(const lw_row_task *task)
{
    uint32_t first = (uint32_t)MIN(lw_round_to_slices(task->first), task->end);
    return (lw_row_task){first, MAX(first, task->end - task->end % LW_SLICE_ROWS), false};
}

/* A partial slice also reads for rows of other tasks, which the step may write. So those run last,
 * on one thread. */
static void share_tasks(const lw_kernel *kernel, lw_row_task *tasks, size_t count, int threads)
{
#pragma omp parallel for schedule(guided, 4) num_threads(threads)
    for (size_t i = 0; i < count; i++) {
        lw_row_task whole = whole_slices(&tasks[i]);
        run_rows(kernel, &tasks[i], whole.first, whole.end);
    }
    for (lw_row_task *task = tasks; task < tasks + count; task++) {
        lw_row_task whole = whole_slices(task);
        run_rows(kernel, task, task->first, whole.first);
        run_rows(kernel, task, whole.end, task->end);
    }
}

void lw_worklist_run(lw_worklist *worklist, const lw_kernel *kernel, uint64_t step)
{
    lw_row_task *tasks = worklist->tasks;
    size_t count = worklist->task_count;
    double enough = kernel->clamps ? PARALLEL_LANES : PARALLEL_ELLPACK;
    int threads = worklist->task_work > enough ? lw_threads(worklist->sub->context) : 1;
    if (threads > 1 && lw_contention_allows_threads(&worklist->pace)) {
        share_tasks(kernel, tasks, count, threads);
    } else {
        for (size_t i = 0; i < count; i++)
            run_rows(kernel, &tasks[i], tasks[i].first, tasks[i].end);
    }
    for (size_t i = 0; i < count; i++)
        if (tasks[i].changed)
            lw_worklist_mark_changed(worklist, tasks[i].first, step);
    worklist->work += worklist->task_work + LW_BLOCK_ROWS;
    worklist->task_work = 0;
    worklist->task_count = 0;
}
