/* A model or a node, for the members of its family. */
#ifndef LW_INTERFACES_API_SUBJECT_H
#define LW_INTERFACES_API_SUBJECT_H

#include "study/family.h"

/* It may not be moved. */
typedef struct {
    const lw_family *family;
    lw_subject subject;
    char *text;
    lw_query query;
    uint32_t point[LW_MAX_AXES];
} lw_held_subject;

/* Clear `held` whatever happens. */
bool lw_hold_model(lw_held_subject *held, lw_context *context, const lw_query *query,
                   lw_error *err);
bool lw_hold_node(lw_held_subject *held, lw_study *study, const char *at, lw_error *err);
void lw_held_subject_clear(lw_held_subject *held);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(lw_held_subject, lw_held_subject_clear)

#endif
