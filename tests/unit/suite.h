/* What every unit test shares. */
#pragma once

#include <check.h>
#include <string.h>

#include "base/context.h"
#include "base/error.h"

/* Each test_*.c defines this, and adds its tests to `tests`. */
void add_tests(TCase *tests);

/* A fresh context for each test. */
extern lw_context *test_context;

/* Fails the test with the error's message unless `call` succeeds. */
#define assert_ok(call, err) ck_assert_msg((call), "%s", (err)->message)

/* Fails the test unless the error has this status, and `cause` in its message. */
#define assert_error(err, expected, cause)                                                         \
    ck_assert_msg((err)->status == (expected) && strstr((err)->message, cause), "status %d: %s",   \
                  (err)->status, (err)->message)
