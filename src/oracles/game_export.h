/* The `export_controller` of the family of games (study/family.h). */
#pragma once

#include "study/family.h"

bool lw_game_export(const lw_subject *subject, const lw_export *to, lw_controller *data,
                    lw_error *err);
