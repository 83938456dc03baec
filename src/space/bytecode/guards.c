#include "space/bytecode/guards.h"

#include <stdlib.h>

#include "base/compare.h"
#include "space/bytecode/compile.h"

/* How many guards of one module it takes to index them by one variable that they test, and by all
 * the variables that they test alike. */
enum { INDEXED_FROM = 48, FULLY_INDEXED_FROM = 256 };

typedef struct {
    const lw_expr *source;
    uint32_t index;
    lw_compiled test;
    lw_word_test key; /* what it is indexed by; the mask is 0 if it is not */
} guard;

/* The guards with one key, which are tested together. */
typedef struct {
    const guard *guards;
    uint32_t count;
    uint64_t bits;
    lw_routine routine;
} bucket;

/* The buckets of one word and mask, by their bits. */
typedef struct {
    uint32_t first, count;
} mask_group;

struct lw_guards {
    guard *all;
    uint32_t count;
    bucket unindexed;
    lw_register fails; /* only unindexed guards can fail */
    bucket *buckets;
    mask_group *groups;
    uint32_t bucket_count, group_count;
};

/* A conjunct that leaves a variable just one value. */
typedef struct {
    lw_register reg;
    uint32_t variable;
    lw_word_test pattern;
} equality;

static void add_equality(const lw_program *program, lw_register reg, GArray *equalities)
{
    const lw_instruction *test = lw_program_at(program, reg);
    bool negated = test->opcode == LW_DO_NOT;
    if (negated)
        test = lw_program_at(program, test->args[0]);
    for (int side = 0; test->opcode == LW_DO_INT_EQUAL && side < 2; side++) {
        const lw_instruction *variable = lw_program_at(program, test->args[side]);
        const lw_instruction *other = lw_program_at(program, test->args[!side]);
        if (variable->opcode != LW_DO_UNPACK || other->opcode != LW_DO_CONSTANT ||
            (negated && variable->range.high > variable->range.low + 1))
            continue;
        const lw_field *field = &program->layout->fields[variable->index];
        uint64_t bits = lw_field_pack(field, (int32_t)other->range.low);
        lw_word_test pattern = {field->word, field->mask, negated ? bits ^ field->mask : bits};
        g_array_append_val(equalities, ((equality){reg, variable->index, pattern}));
    }
}

/* A long conjunction is deep only on its left. */
static void collect_equalities(const lw_program *program, lw_register reg, GArray *equalities)
{
    for (const lw_instruction *step; (step = lw_program_at(program, reg))->opcode == LW_DO_AND;
         reg = step->args[0])
        collect_equalities(program, step->args[1], equalities);
    add_equality(program, reg, equalities);
}

/* Leaves them in `equalities`. A guard that can fail must be tested everywhere, so it has none. */
static const equality *equalities_of(const lw_program *program, const guard *each,
                                     GArray *equalities)
{
    g_array_set_size(equalities, 0);
    if (each->test.fails == LW_FALSE)
        collect_equalities(program, each->test.value, equalities);
    return (const equality *)equalities->data;
}

static bool same_mask(const guard *a, const guard *b)
{
    return a->key.word == b->key.word && a->key.mask == b->key.mask;
}

static int compare_guards(const void *a, const void *b)
{
    const guard *left = a;
    const guard *right = b;
    if (left->key.word != right->key.word)
        return LW_COMPARE(left->key.word, right->key.word);
    if (left->key.mask != right->key.mask)
        return LW_COMPARE(left->key.mask, right->key.mask);
    return left->key.bits != right->key.bits ? LW_COMPARE(left->key.bits, right->key.bits)
                                             : LW_COMPARE(left->index, right->index);
}

/* Keys guards by all their equalities on one word, where many test the same variables. */
static void key_by_all_variables(const lw_program *program, guard *guards, uint32_t count,
                                 GArray *equalities)
{
    for (guard *each = guards; each < guards + count; each++) {
        const equality *list = equalities_of(program, each, equalities);
        for (guint i = equalities->len; i-- > 0;)
            if (!each->key.mask || list[i].pattern.word == each->key.word)
                each->key =
                    (lw_word_test){list[i].pattern.word, each->key.mask | list[i].pattern.mask,
                                   each->key.bits | list[i].pattern.bits};
    }
    qsort(guards, count, sizeof *guards, compare_guards);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && same_mask(&guards[first], &guards[end]))
            end++;
        bool one_bucket = guards[first].key.bits == guards[end - 1].key.bits;
        for (uint32_t i = first; (one_bucket || end - first < FULLY_INDEXED_FROM) && i < end; i++)
            guards[i].key = (lw_word_test){0};
    }
}

/* Keys each other guard by one often-tested variable: the one with the most distinct tests. */
static void key_by_one_variable(const lw_program *program, guard *guards, uint32_t count,
                                GArray *equalities)
{
    g_autofree struct {
        uint32_t uses, values;
    } *counts = g_malloc0_n(program->layout->model->variable_count, sizeof *counts);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (const guard *each = guards; each < guards + count; each++) {
        const equality *list = each->key.mask ? NULL : equalities_of(program, each, equalities);
        for (guint i = 0; list && i < equalities->len; i++) {
            counts[list[i].variable].uses++;
            counts[list[i].variable].values +=
                g_hash_table_add(seen, GUINT_TO_POINTER(list[i].reg));
        }
    }
    for (guard *each = guards; each < guards + count; each++) {
        const equality *list = each->key.mask ? NULL : equalities_of(program, each, equalities);
        uint32_t most_values = 2; /* a block mostly has both */
        for (guint i = 0; list && i < equalities->len; i++) {
            if (counts[list[i].variable].uses >= INDEXED_FROM &&
                counts[list[i].variable].values > most_values) {
                most_values = counts[list[i].variable].values;
                each->key = list[i].pattern;
            }
        }
    }
}

/* Keys the guards from `first` on. */
static void choose_keys(const lw_program *program, lw_guards *guards, uint32_t first)
{
    if (guards->count - first < INDEXED_FROM)
        return;
    g_autoptr(GArray) equalities = g_array_new(FALSE, FALSE, sizeof(equality));
    key_by_all_variables(program, guards->all + first, guards->count - first, equalities);
    key_by_one_variable(program, guards->all + first, guards->count - first, equalities);
}

static lw_guards *new_guards(uint32_t most)
{
    lw_guards *guards = g_new0(lw_guards, 1);
    guards->all = g_new(guard, most + 1);
    return guards;
}

/* Keeps it if it can be true or can fail. */
static void add_guard(lw_program *program, lw_guards *guards, const lw_expr *source, uint32_t index)
{
    lw_compiled test = lw_compile(program, source);
    if (test.value != LW_FALSE || test.fails != LW_FALSE)
        guards->all[guards->count++] = (guard){.source = source, .index = index, .test = test};
}

static void build_index(lw_guards *guards)
{
    qsort(guards->all, guards->count, sizeof *guards->all, compare_guards);
    guards->unindexed.guards = guards->all;
    while (guards->unindexed.count < guards->count &&
           !guards->all[guards->unindexed.count].key.mask)
        guards->unindexed.count++;
    guards->buckets = g_new(bucket, guards->count - guards->unindexed.count);
    guards->groups = g_new(mask_group, guards->count - guards->unindexed.count);
    for (uint32_t i = guards->unindexed.count; i < guards->count; i++) {
        const guard *next = &guards->all[i];
        bool new_group = i == 0 || !same_mask(next - 1, next);
        if (new_group)
            guards->groups[guards->group_count++] = (mask_group){guards->bucket_count, 0};
        if (new_group || next[-1].key.bits != next->key.bits) {
            guards->buckets[guards->bucket_count++] = (bucket){next, .bits = next->key.bits};
            guards->groups[guards->group_count - 1].count++;
        }
        guards->buckets[guards->bucket_count - 1].count++;
    }
}

/* Takes `results` as more to compute, and empties it. */
static void make_routine(lw_program *program, bucket *tests, GArray *results, bool first)
{
    for (uint32_t i = 0; i < tests->count; i++)
        g_array_append_val(results, tests->guards[i].test.value);
    tests->routine = lw_program_routine(program, (lw_register *)results->data, results->len, first);
    g_array_set_size(results, 0);
}

static lw_guards *finish_guards(lw_program *program, lw_guards *guards, bool first)
{
    build_index(guards);
    for (uint32_t i = 0; i < guards->unindexed.count; i++)
        guards->fails = lw_emit(program, LW_DO_OR, guards->fails, guards->all[i].test.fails);
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(lw_register));
    g_array_append_val(results, guards->fails);
    /* Unpacking every variable here spares the later routines. */
    for (uint32_t v = 0; first && v < program->layout->model->variable_count; v++) {
        lw_register variable = lw_emit_variable(program, v);
        g_array_append_val(results, variable);
    }
    make_routine(program, &guards->unindexed, results, first);
    for (uint32_t i = 0; i < guards->bucket_count; i++)
        make_routine(program, &guards->buckets[i], results, false);
    return guards;
}

lw_guards *lw_guards_new(lw_program *program)
{
    const lw_model *model = program->layout->model;
    lw_guards *guards = new_guards(model->command_count);
    for (uint32_t c = 0; c < model->command_count;) {
        uint32_t first = guards->count;
        for (uint32_t module = model->commands[c].module;
             c < model->command_count && model->commands[c].module == module; c++)
            add_guard(program, guards, model->commands[c].guard, c);
        choose_keys(program, guards, first);
    }
    return finish_guards(program, guards, true);
}

lw_guards *lw_guards_of(lw_program *program, const lw_expr *const *conditions, uint32_t count)
{
    lw_guards *guards = new_guards(count);
    for (uint32_t i = 0; i < count; i++)
        add_guard(program, guards, conditions[i], i);
    choose_keys(program, guards, 0);
    return finish_guards(program, guards, false);
}

void lw_guards_free(lw_guards *guards)
{
    g_free(guards->all);
    g_free(guards->buckets);
    g_free(guards->groups);
    g_free(guards);
}

bool lw_guards_may_fail(const lw_guards *guards)
{
    return guards->fails != LW_FALSE;
}

static lw_enabled *test_bucket(const bucket *tests, lw_interpreter *interpreter, lw_enabled *next)
{
    lw_interpreter_run(interpreter, tests->routine);
    for (const guard *each = tests->guards; each < tests->guards + tests->count; each++) {
        *next = (lw_enabled){each->index, lw_interpreter_mask(interpreter, each->test.value)};
        next += next->lanes != 0;
    }
    return next;
}

static int compare_buckets(const void *bits, const void *candidate)
{
    return LW_COMPARE(*(const uint64_t *)bits, ((const bucket *)candidate)->bits);
}

static lw_enabled *test_group(const bucket *buckets, uint32_t count, lw_interpreter *interpreter,
                              lw_enabled *next)
{
    lw_word_test key = buckets->guards->key;
    const lw_lane_word *words =
        lw_interpreter_lanes(interpreter, interpreter->program->words[key.word]);
    for (uint64_t rest = interpreter->lanes; rest;) {
        key.bits = words[__builtin_ctzll(rest)] & key.mask;
        rest &= ~lw_interpreter_lanes_with(interpreter, key);
        const bucket *tests = bsearch(&key.bits, buckets, count, sizeof *tests, compare_buckets);
        if (tests)
            next = test_bucket(tests, interpreter, next);
    }
    return next;
}

static int compare_enabled(const void *a, const void *b)
{
    return LW_COMPARE(((const lw_enabled *)a)->index, ((const lw_enabled *)b)->index);
}

static bool diagnose(const lw_guards *guards, const lw_interpreter *interpreter, lw_error *err)
{
    const guard *failed = guards->all;
    while (!lw_interpreter_mask(interpreter, failed->test.fails))
        failed++;
    uint64_t lanes = lw_interpreter_mask(interpreter, failed->test.fails);
    return lw_interpreter_diagnose(interpreter, lw_take_lane(&lanes), failed->source, err);
}

bool lw_guards_test(const lw_guards *guards, lw_interpreter *interpreter, lw_enabled *enabled,
                    uint32_t *count, lw_error *err)
{
    lw_enabled *end = test_bucket(&guards->unindexed, interpreter, enabled);
    if (lw_interpreter_mask(interpreter, guards->fails))
        return diagnose(guards, interpreter, err);
    for (uint32_t i = 0; i < guards->group_count; i++)
        end = test_group(&guards->buckets[guards->groups[i].first], guards->groups[i].count,
                         interpreter, end);
    *count = (uint32_t)(end - enabled);
    if (guards->group_count > 0)
        qsort(enabled, *count, sizeof *enabled, compare_enabled);
    return true;
}
