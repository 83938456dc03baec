/* leeway-mpi: rank 0 is the usual program, and the other ranks compute for it. MPI's errors are
 * left fatal, so a lost rank ends the job. */
#include <limits.h>
#include <mpi.h>
#include <stdio.h>

#include "../cli/cli.h"

#define LONGEST_NAP_MICROSECONDS 1000

static void give_up(const char *cause)
{
    fprintf(stderr, "leeway-mpi: error: %s\n", cause);
    MPI_Abort(MPI_COMM_WORLD, LW_SYSTEM);
}

static void send_message(void *self G_GNUC_UNUSED, size_t to, const void *bytes, size_t length)
{
    if (length > INT_MAX)
        give_up("a batch is too large for one message");
    MPI_Send(bytes, (int)length, MPI_BYTE, (int)to, 0, MPI_COMM_WORLD);
}

/* MPI's own wait spins, and would take a core from the threads that compute. */
static void *receive_message(void *self G_GNUC_UNUSED, size_t *from, size_t *length)
{
    MPI_Status status;
    int arrived = 0, count;
    for (gulong waited = 0; !arrived;) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &arrived, &status);
        gulong nap = arrived ? 0 : MIN(waited / 32 + 10, LONGEST_NAP_MICROSECONDS);
        g_usleep(nap);
        waited += nap;
    }
    MPI_Get_count(&status, MPI_BYTE, &count);
    void *bytes = g_malloc(count);
    MPI_Recv(bytes, count, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    *from = status.MPI_SOURCE;
    *length = count;
    return bytes;
}

int main(int argc, char **argv)
{
    int threading, rank, size, code = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &threading);
    if (threading < MPI_THREAD_SERIALIZED)
        give_up("this MPI library does not work with threads");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    lw_cluster cluster = {.size = size, .send = send_message, .receive = receive_message};
    if (rank == 0) {
        code = cli_main(argv, &cluster);
        lw_cluster_dismiss(&cluster);
    } else {
        cli_serve(argv, &cluster);
    }
    MPI_Finalize();
    return code;
}
