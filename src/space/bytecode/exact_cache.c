#include "space/bytecode/exact_cache.h"

#include "language/constants.h"
#include "space/bytecode/compile.h"

typedef struct {
    lw_program *program;
    const bool *varying;
    GHashTable *seen; /* the registers that the key has already */
    GArray *registers;
} key_maker;

/* Parts are digits of one mixed-radix number for as long as that fits an int. */
static void add_part(key_maker *key, lw_register part)
{
    lw_program *program = key->program;
    lw_enclosure range = lw_program_at(program, part)->range;
    if (lw_enclosure_is_point(range) || !g_hash_table_add(key->seen, GUINT_TO_POINTER(part)))
        return;
    part = lw_emit_as_int(program, part);
    if (key->registers->len > 0) {
        lw_register *last = &g_array_index(key->registers, lw_register, key->registers->len - 1);
        lw_enclosure before = lw_program_at(program, *last)->range;
        double radix = range.high - range.low + 1;
        if (fmax(before.high, -before.low) * radix + fmax(range.high, -range.low) <= INT32_MAX) {
            lw_register factor = lw_emit_number(program, LW_LANE_int, radix);
            lw_register shifted = lw_emit(program, LW_DO_INT_MULTIPLY, *last, factor);
            *last = lw_emit(program, LW_DO_INT_ADD, shifted, part);
            return;
        }
    }
    g_array_append_val(key->registers, part);
}

static void add_parts(key_maker *key, const lw_expr *expr)
{
    if (!(expr->reads & LW_READS_STATE))
        return;
    if (expr->type == LW_TYPE_DOUBLE || lw_mentions_flagged(expr, key->varying)) {
        for (uint32_t i = 0; i < expr->count; i++)
            add_parts(key, expr->args[i]);
        return;
    }
    lw_compiled part = lw_compile(key->program, expr);
    add_part(key, part.value);
    add_part(key, part.fails);
}

lw_exact_cache_key lw_exact_cache_key_of(lw_program *program, const lw_expr *const *exprs,
                                         uint32_t count, const bool *varying)
{
    unsigned reads = 0;
    for (uint32_t i = 0; i < count; i++)
        reads |= exprs[i]->reads;
    if (!(reads & LW_READS_STATE))
        return (lw_exact_cache_key){0};
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    key_maker key = {program, varying, seen, g_array_new(FALSE, FALSE, sizeof(lw_register))};
    for (uint32_t i = 0; i < count; i++)
        add_parts(&key, exprs[i]);
    uint32_t length = key.registers->len;
    return (lw_exact_cache_key){length,
                                lw_program_own(program, g_array_free(key.registers, FALSE))};
}

void lw_exact_cache_clear(lw_exact_cache *cache)
{
    if (cache->table)
        lw_store_clear(&cache->table->store);
    g_free(cache->table);
    lw_free(cache->answers);
}

static bool answer_lane(lw_exact_cache *cache, size_t place, const lw_interpreter *interpreter,
                        uint32_t lane, const lw_exact_cache_source *source, lw_error *err)
{
    if (!LW_RESERVE(source->context, cache->answers, place + 1 + cache->width, err))
        return false;
    lw_valuation at = lw_interpreter_valuation(interpreter, lane);
    if (!source->compute(source->user, &at, cache->answers + place + 1, err))
        return lw_layout_append_state(interpreter->program->layout, at.variables, err);
    cache->answers[place] = true;
    return true;
}

/* Numbers the keys of `lanes`, in order. */
static bool number_keys(lw_store *store, lw_exact_cache_key key, const lw_interpreter *interpreter,
                        uint64_t lanes, uint32_t *numbers, lw_error *err)
{
    uint32_t count = (uint32_t)__builtin_popcountll(lanes);
    if (!lw_store_reserve(store, count, err))
        return false;
    uint64_t few[LW_LANES];
    g_autofree uint64_t *many = key.count > 1 ? g_new(uint64_t, count * key.count) : NULL;
    uint64_t *keys = many ? many : few;
    for (uint32_t k = 0; k < key.count; k++) {
        const lw_lane_int *parts = lw_interpreter_lanes(interpreter, key.registers[k]);
        size_t at = k;
        for (uint64_t rest = lanes; rest; at += key.count)
            keys[at] = (uint32_t)parts[lw_take_lane(&rest)];
    }
    lw_store_number(store, keys, count, numbers);
    return true;
}

bool lw_exact_cache_look_up(lw_exact_cache *cache, lw_exact_cache_key key,
                            const lw_interpreter *interpreter, uint64_t lanes,
                            const lw_exact_cache_source *source, lw_error *err)
{
    if (key.count == 0)
        return (cache->answers && cache->answers[0]) ||
               answer_lane(cache, 0, interpreter, lw_take_lane(&lanes), source, err);
    if (!cache->table) {
        cache->table = g_new0(struct lw_exact_cache_table, 1);
        cache->table->store =
            (lw_store){.context = source->context, .words = key.count, .narrow = key.count == 1};
    }
    uint32_t numbers[LW_LANES];
    if (!number_keys(&cache->table->store, key, interpreter, lanes, numbers, err))
        return false;
    size_t length = (size_t)cache->table->store.count * (1 + cache->width);
    if (length > UINT32_MAX)
        return lw_unsupported(err, LW_NOWHERE, "an expression takes too many distinct values");
    if (!LW_RESERVE(source->context, cache->answers, length, err))
        return false;
    for (const uint32_t *number = numbers; lanes; number++) {
        uint32_t lane = lw_take_lane(&lanes);
        uint32_t place = *number * (1 + cache->width);
        cache->table->places[lane] = place;
        if (!cache->answers[place] && !answer_lane(cache, place, interpreter, lane, source, err))
            return false;
    }
    return true;
}
