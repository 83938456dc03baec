/* The library's one kind of lock is pthread_mutex_t, since ThreadSanitizer cannot see GMutex. */
#pragma once

#include <pthread.h>

static inline pthread_mutex_t *lw_lock_take(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    return lock;
}

static inline void lw_lock_release(pthread_mutex_t **held)
{
    pthread_mutex_unlock(*held);
}

/* Holds the lock until the end of the block. */
// NOLINTBEGIN(bugprone-macro-parentheses): it is a declaration
#define LW_HOLD(lock)                                                                              \
    __attribute__((cleanup(lw_lock_release), unused)) pthread_mutex_t *held = lw_lock_take(lock)
// NOLINTEND(bugprone-macro-parentheses)
