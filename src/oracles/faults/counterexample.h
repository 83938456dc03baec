/* Tree-like counterexamples (Clarke, Jha, Lu and Veith, 2002): paths, nested as the formula is. */
#pragma once

#include "oracles/faults/labelling.h"

typedef enum {
    LW_EVENT_START,  /* a path begins in an initial state */
    LW_EVENT_STEP,   /* along the edge `detail` of the state before, counted from its first */
    LW_EVENT_REPEAT, /* the steps since the event `detail` are a fair cycle */
    LW_EVENT_RESUME, /* back to the event `detail`, since both sides of a `|` must fail */
    LW_EVENT_FALSE,  /* the atom of the node `detail` is false */
    LW_EVENT_INDISTINGUISHABLE, /* the next path ends in a state that the individual `detail` can't
                                   tell from this one */
} lw_event_kind;

typedef struct {
    lw_event_kind kind;
    uint32_t state; /* the one that it leads to */
    uint32_t detail;
} lw_event;

typedef struct {
    size_t count;
    lw_event *events; /* release with lw_free, even on failure */
} lw_counterexample;

/* The formula must fail in `start`, an initial state of an instance. */
bool lw_counterexample_find(const lw_labelling *labelling, uint32_t start, lw_counterexample *found,
                            lw_error *err);
