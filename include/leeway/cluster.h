/* Sharing a study's batches among processes, over any transport. The leader sweeps or searches as
 * usual, and computes along with its helpers. Its results are those of one process. All must run
 * the same build of leeway, and see the study's files at the same paths. */
#ifndef LEEWAY_CLUSTER_H
#define LEEWAY_CLUSTER_H

#include "leeway/study.h"

/* Processes are numbered from 0, which is the leader. The calls never overlap, but may come from
 * any thread. They can't fail: a transport that loses a process ends them all, and the next run
 * goes on from the leader's journal. */
typedef struct {
    void *self;
    size_t size; /* the number of processes */
    void (*send)(void *self, size_t to, const void *bytes, size_t length);
    /* Waits for a message from any process. The result comes from malloc. */
    void *(*receive)(void *self, size_t *from, size_t *length);
} lw_cluster;

/* In the leader: shares the later sweeps and searches of a study that was read from a file.
 * `cluster` is copied. */
void lw_study_share(lw_study *study, const lw_cluster *cluster);

/* In the leader, last of all: makes each helper return. */
void lw_cluster_dismiss(const lw_cluster *cluster);

/* In each helper: answers the leader, about one study, until it is dismissed. Errors and warnings
 * go to the leader. */
void lw_cluster_serve(lw_context *context, const lw_cluster *cluster);

#endif
