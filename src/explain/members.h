/* The optional members of the family of PRISM models (oracle/family.h). */
#ifndef LW_EXPLAIN_MEMBERS_H
#define LW_EXPLAIN_MEMBERS_H

#include "oracle/family.h"

bool lw_prism_starter(const lw_subject *subject, GString *study, lw_error *err);

#endif
