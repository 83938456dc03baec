/* The parts of a chain in the modeller's terms. */
#pragma once

#include "checker/task.h"
#include "controllers/induced_chain.h"
#include "reports/words.h"

lw_formatted lw_format_variable(const lw_variable *variable, int32_t value);

/* A value for a reader, with as many digits as tell it from the task's threshold. */
lw_formatted lw_format_for(const lw_task *task, double value);

/* "x=1", then `gap`, "done=false" and so on: for all variables, or for those other than clocks that
 * differ from the state `before`, unless that is LW_NONE. Release with g_free. */
char *lw_describe_changes(const lw_space *space, uint32_t before, uint32_t state, const char *gap);

/* What a chain's counter is called, such as "steps_left", and where it stands at a chain state. */
const char *lw_counter_name(const lw_induced_chain *chain);
double lw_counter_value(const lw_induced_chain *chain, const lw_chain_state *chain_state);

/* Who picks the choices, as in "the best controller"; NULL in a chain. */
const char *lw_controller_title(const lw_question *question);
