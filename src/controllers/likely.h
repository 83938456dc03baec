/* The likeliest run of a course that ends in a certain way. */
#ifndef LW_CONTROLLERS_LIKELY_H
#define LW_CONTROLLERS_LIKELY_H

#include "controllers/course.h"

/* The runs that are sought: any, or those whose value is beyond a threshold, or at it if that is
 * `inclusive`. */
typedef struct {
    bool any, above, inclusive;
    double threshold;
} lw_sought;

typedef struct {
    uint32_t place;
    double chance;       /* of the step that led here */
    double time, earned; /* on arrival; a ctmc stays in each state for its mean time */
} lw_leg;

typedef enum {
    LW_ENDING_SETTLED,
    LW_ENDING_TRAPPED, /* it has come to a bottom component */
    LW_ENDING_EXPIRED, /* the bound of a timed rule has passed */
} lw_ending;

typedef struct {
    size_t count; /* 0 if there is no such run */
    bool gave_up; /* or if the search for one passed its limit */
    lw_leg *legs; /* release with lw_free */
    double chance, value;
    lw_ending ending;
} lw_likely_run;

/* Not for a rule that is late. */
bool lw_course_find_run(const lw_course *course, uint32_t start, lw_sought sought,
                        lw_likely_run *run, lw_error *err);

#endif
