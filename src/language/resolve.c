/* Checking declarations, each after those that it uses. The search keeps its own stack, so a chain
 * of definitions may be of any length. */
#include "language/parser/parser.h"
#include "language/symbols.h"
#include "language/typing.h"

/* The most names of a cycle that a message lists. */
#define SHOWN_OF_CYCLE 8

typedef struct {
    lw_symbol_entry *entry;
    bool leaving; /* all that it uses is above it on the stack */
} visit;

static bool check_constant(lw_type_checker *checker, lw_symbol_entry *entry)
{
    struct lw_scope *scope = checker->model->scope;
    lw_constant *constant = &g_array_index(scope->constants, lw_constant, entry->symbol.index);
    g_autofree char *what = g_strdup_printf("the value of '%s'", constant->name);
    unsigned wanted = entry->untyped ? LW_WANT_ANY : lw_want_type(constant->type);
    if (!lw_check_optional(checker, entry->syntax, wanted, what, &constant->definition))
        return false;
    if (entry->untyped) {
        lw_expr *leaf = lw_arena_copy(scope->arena, entry->symbol.value, 1, sizeof *leaf);
        leaf->type = constant->type = constant->definition->type;
        entry->symbol.value = leaf;
        entry->untyped = false;
    }
    return true;
}

static bool check_entry(lw_model *model, lw_symbol_entry *entry, lw_error *err)
{
    lw_type_checker checker = {.model = model, .err = err};
    lw_symbol *symbol = &entry->symbol;
    entry->pending = false;
    if (symbol->kind == LW_SYMBOL_CONSTANT)
        return check_constant(&checker, entry);
    if (symbol->kind == LW_SYMBOL_VARIABLE)
        return lw_check_variable(
            &checker, &g_array_index(model->scope->variables, lw_variable, symbol->index));
    bool is_label = symbol->kind == LW_SYMBOL_LABEL;
    unsigned rules =
        is_label ? LW_STATE_PREDICATE | LW_ALLOW_OPERATORS : LW_ANY_PROPERTY | LW_ALLOW_MULTI;
    if (!lw_check_optional(&checker, entry->syntax, rules, is_label ? "a label" : "a definition",
                           &symbol->value)) {
        if (!entry->optional || err->status != LW_UNSUPPORTED)
            return false;
        entry->unsupported = lw_arena_copy(model->scope->arena, err, 1, sizeof *err);
        symbol->value = lw_literal_new(model->scope->arena, LW_TYPE_BOOL, 0, symbol->where);
        return true;
    }
    entry->has_label = checker.saw_label;
    if (symbol->value->reads & LW_READS_OPERATOR) {
        lw_expr *named = lw_arena_copy(model->scope->arena, symbol->value, 1, sizeof *named);
        named->named = true;
        symbol->value = named;
    }
    /* Only its uses are walked, and they are counted. */
    if (symbol->kind == LW_SYMBOL_FORMULA)
        model->scope->expanded -= symbol->value->size;
    return true;
}

static bool reject_cycle(const GArray *stack, const lw_symbol_entry *first, lw_where use,
                         lw_error *err)
{
    lw_fail(err, use, "'%s' is defined in terms of itself: ", first->symbol.name);
    size_t length = 0;
    for (size_t i = 0; i < stack->len; i++) {
        visit step = g_array_index(stack, visit, i);
        if (step.leaving && (length > 0 || step.entry == first) && ++length <= SHOWN_OF_CYCLE + 1)
            lw_error_append(err, "%s uses ",
                            length <= SHOWN_OF_CYCLE ? step.entry->symbol.name : "...");
    }
    return lw_error_append(err, "%s", first->symbol.name);
}

static bool push_uses(const lw_model *model, const lw_expr *syntax, GArray *stack, lw_error *err)
{
    if (!syntax)
        return true;
    lw_symbol_entry *used = lw_symbol_entry_of(model, syntax);
    if (used && used->mark == LW_OPEN)
        return reject_cycle(stack, used, syntax->where, err);
    if (used && used->mark == LW_UNSEEN && used->symbol.kind != LW_SYMBOL_VARIABLE)
        g_array_append_vals(stack, &(visit){used, false}, 1);
    for (uint32_t i = 0; i < lw_expr_part_count(syntax); i++)
        if (!push_uses(model, lw_expr_part(syntax, i), stack, err))
            return false;
    const lw_details *details = syntax->details;
    for (uint32_t i = 0; details && i <= details->reward_bound_count; i++) {
        const lw_expr *selector =
            i == 0 ? details->selector : details->reward_bounds[i - 1].selector;
        if (selector && selector->op != LW_OP_LABEL && !push_uses(model, selector, stack, err))
            return false;
    }
    return true;
}

static bool resolve_from(lw_model *model, lw_symbol_entry *root, GArray *stack, lw_error *err)
{
    g_array_append_vals(stack, &(visit){root, false}, 1);
    while (stack->len > 0) {
        visit *top = &g_array_index(stack, visit, stack->len - 1);
        lw_symbol_entry *entry = top->entry;
        if (entry->mark == LW_UNSEEN) {
            entry->mark = LW_OPEN;
            top->leaving = true;
            if (!push_uses(model, entry->syntax, stack, err))
                return false;
            continue;
        }
        if (top->leaving) {
            entry->mark = LW_CLOSED;
            if (entry->pending && !check_entry(model, entry, err))
                return false;
            if (entry->symbol.kind == LW_SYMBOL_CONSTANT)
                g_array_append_val(model->scope->constant_order, entry->symbol.index);
        }
        g_array_set_size(stack, stack->len - 1);
    }
    return true;
}

/* Resolves the variables, or all the rest. */
static bool resolve_all(lw_model *model, bool variables, lw_error *err)
{
    g_autoptr(GArray) stack = g_array_new(false, false, sizeof(visit));
    GPtrArray *entries = model->scope->entries;
    for (size_t i = 0; i < entries->len; i++) {
        lw_symbol_entry *entry = entries->pdata[i];
        if ((entry->symbol.kind == LW_SYMBOL_VARIABLE) == variables &&
            !resolve_from(model, entry, stack, err))
            return false;
    }
    return true;
}

bool lw_scope_resolve(lw_model *model, lw_error *err)
{
    struct lw_scope *scope = model->scope;
    if (scope->resolved)
        return true;
    /* A new definition may reorder old constants, or close a cycle through them. */
    for (size_t i = 0; i < scope->entries->len; i++)
        ((lw_symbol_entry *)scope->entries->pdata[i])->mark = LW_UNSEEN;
    g_array_set_size(scope->constant_order, 0);
    scope->resolved = resolve_all(model, false, err) && resolve_all(model, true, err);
    return scope->resolved;
}
