/* The states that satisfy an expression. */
#include "space/compile.h"
#include "space/scan.h"

typedef struct {
    const lw_expr *expr;
    lw_compiled test;
    lw_set *result;
} selection;

static bool select_block(void *user, G_GNUC_UNUSED uint32_t part, lw_machine *machine, size_t block,
                         lw_error *err)
{
    const selection *wanted = user;
    uint64_t troubled = lw_machine_mask(machine, wanted->test.trouble);
    wanted->result[block] = lw_machine_mask(machine, wanted->test.value);
    return !troubled || lw_machine_diagnose(machine, lw_take_lane(&troubled), wanted->expr, err);
}

lw_set *lw_space_select(const lw_space *space, const lw_constants *constants, const lw_expr *expr,
                        const lw_set *among, lw_error *err)
{
    LW_AUTO lw_set *result = lw_set_new(space->context, space->mdp.state_count, err);
    if (!result)
        return NULL;
    g_autoptr(lw_program) program = lw_program_new(space->layout, constants);
    selection wanted = {expr, lw_compile(program, expr), result};
    lw_op_node results[] = {wanted.test.value, wanted.test.trouble};
    lw_scan scan = {space, program, lw_program_routine(program, results, 2, true),
                    among, &wanted, select_block};
    return lw_scan_run(&scan, err) ? g_steal_pointer(&result) : NULL;
}
