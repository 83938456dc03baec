/* The family of PRISM models, which takes whatever no other family recognises. */
#include "oracles/explain/commands.h"
#include "oracles/families.h"
#include "oracles/prism/study.h"

const lw_family lw_prism_family = {
    .name = "PRISM model",
    .open = lw_prism_open,
    .takes_open_points = true,
    .explain = lw_prism_explain,
    .draw = lw_prism_draw,
    .starter = lw_prism_starter,
    .export_controller = lw_prism_export,
    .simulate = lw_prism_simulate,
};
