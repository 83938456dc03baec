/* Explains joint requirements: what their one controller attains, and at a failing node which of
 * them conflict and how far each would have to give. */
#pragma once

#include "oracles/explain/property_set.h"

/* `properties` are those of a study with joint requirements, and are prepared. */
bool lw_explain_joint(const lw_property_set *properties, lw_story *story, lw_error *err);
