/* The steps of lw_binding_new. */
#pragma once

#include "study/binding.h"

/* Declares all of the study's names, and lays out its axes. */
bool lw_declare_study(lw_binding *binding, lw_error *err);

/* The type of the constant that an axis sets. */
static inline lw_type lw_axis_type(const lw_axis *axis)
{
    if (axis->kind == LW_VALUES_BOOL)
        return LW_TYPE_BOOL;
    return axis->kind == LW_VALUES_DECIMAL ? LW_TYPE_DOUBLE : LW_TYPE_INT;
}

/* Appends an axis to the study's lattice. Its values may use `constants`, except for those that
 * `varying` flags. */
bool lw_lay_out_axis(const lw_binding *binding, const lw_axis_syntax *syntax,
                     const lw_constants *constants, const bool *varying, lw_error *err);

/* Adds the requirements' names, the priority and the designs, and applies --only. */
bool lw_lay_out_nodes(const lw_open_study *study, lw_error *err);

/* asked.c: fills the study's `asked`. `constants` are those of any point. */
void lw_record_asked(const lw_binding *binding, const lw_constants *constants);
