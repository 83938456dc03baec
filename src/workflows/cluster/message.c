/* Sending and receiving messages, as GVariants. */
#include "workflows/cluster/cluster.h"

void lw_cluster_send(const lw_cluster *cluster, size_t to, GVariant *message)
{
    g_autoptr(GVariant) held = g_variant_ref_sink(message);
    cluster->send(cluster->self, to, g_variant_get_data(held), g_variant_get_size(held));
}

GVariant *lw_cluster_receive(const lw_cluster *cluster, const char *type, size_t *from)
{
    size_t length;
    void *bytes = cluster->receive(cluster->self, from, &length);
    if (length)
        return g_variant_ref_sink(
            g_variant_new_from_data(G_VARIANT_TYPE(type), bytes, length, FALSE, free, bytes));
    free(bytes);
    return NULL;
}

void lw_cluster_dismiss(const lw_cluster *cluster)
{
    for (size_t helper = 1; helper < cluster->size; helper++)
        cluster->send(cluster->self, helper, "", 0);
}
