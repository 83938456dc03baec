/* The loss of a tree is the sum, over the examples, of weight * regret of the action that it takes.
 * Growing and pruning are greedy, as in CART (Breiman and others, 1984). Refitting is tree
 * alternating optimisation (Carreira-Perpinan and Tavallali, 2018). */
#include "controllers/tree/fit.h"

#include <assert.h>
#include <string.h>

#include "base/compare.h"

/* An action in a leaf must save this share of the leaf's loss, so that the lists stay short. */
#define LEAST_SAVING 0.01

void lw_draft_clear(lw_tree_draft *draft)
{
    lw_free(draft->nodes);
    *draft = (lw_tree_draft){0};
}

static uint32_t copy_subtree(lw_tree_draft *to, const lw_draft_node *from, uint32_t index)
{
    uint32_t copy = to->count++;
    to->nodes[copy] = from[index];
    if (from[index].yes) {
        to->nodes[copy].yes = copy_subtree(to, from, from[index].yes);
        to->nodes[copy].no = copy_subtree(to, from, from[index].no);
    }
    return copy;
}

/* It also restores the preorder, and drops the nodes that the root does not lead to. */
bool lw_draft_copy(lw_tree_draft *draft, const lw_tree_draft *from, lw_context *context,
                   lw_error *err)
{
    lw_tree_draft copy = {.nodes = LW_NEW(context, lw_draft_node, from->count, err)};
    if (!copy.nodes)
        return false;
    copy_subtree(&copy, from->nodes, 0);
    lw_draft_clear(draft);
    *draft = copy;
    return true;
}

bool lw_draft_make_leaf(lw_tree_draft *draft, lw_context *context, lw_error *err)
{
    lw_draft_clear(draft);
    *draft = (lw_tree_draft){1, LW_NEW(context, lw_draft_node, 1, err)};
    return draft->nodes != NULL;
}

static uint32_t descend(const lw_draft_node *nodes, uint32_t index, const lw_examples *examples,
                        uint32_t example)
{
    while (nodes[index].yes)
        index = lw_split_value(&nodes[index].split, examples, example) <= nodes[index].split.bound
                    ? nodes[index].yes
                    : nodes[index].no;
    return index;
}

uint32_t lw_draft_leaf(const lw_tree_draft *draft, const lw_examples *examples, uint32_t example)
{
    return descend(draft->nodes, 0, examples, example);
}

/* `*rank` gets the place of the offer in the leaf, or the leaf's length. */
static const lw_offer *ranked_offer(const lw_draft_node *leaf, const lw_examples *examples,
                                    uint32_t example, uint32_t *rank)
{
    for (*rank = 0; *rank < leaf->length; ++*rank)
        for (size_t at = examples->first_offer[example]; at < examples->first_offer[example + 1];
             at++)
            if (examples->offers[at].action == leaf->preferred[*rank])
                return &examples->offers[at];
    return &examples->offers[examples->first_offer[example]];
}

const lw_offer *lw_leaf_offer(const lw_draft_node *leaf, const lw_examples *examples,
                              uint32_t example)
{
    uint32_t rank;
    return ranked_offer(leaf, examples, example, &rank);
}

static double item_loss(const lw_draft_node *nodes, uint32_t index, lw_training_set set, size_t i)
{
    uint32_t example = set.items[i].example;
    const lw_draft_node *leaf = &nodes[descend(nodes, index, set.examples, example)];
    return set.items[i].weight * lw_leaf_offer(leaf, set.examples, example)->regret;
}

static double subtree_loss(const lw_draft_node *nodes, uint32_t index, lw_training_set set)
{
    double loss = 0;
    for (size_t i = 0; i < set.count; i++)
        loss += item_loss(nodes, index, set, i);
    return loss;
}

/* Adds to `savings`, by action, what each offer of an item would save if its regret is `now`. */
static void add_savings(lw_training_set set, size_t i, double now, double *savings)
{
    const lw_examples *examples = set.examples;
    lw_weighted_example item = set.items[i];
    for (size_t at = examples->first_offer[item.example];
         at < examples->first_offer[item.example + 1]; at++)
        savings[examples->offers[at].action] += item.weight * (now - examples->offers[at].regret);
}

static void remove_preferred(lw_draft_node *leaf, uint32_t rank)
{
    memmove(leaf->preferred + rank, leaf->preferred + rank + 1,
            (--leaf->length - rank) * sizeof *leaf->preferred);
}

/* A full leaf loses its last action. */
static void prefer(lw_draft_node *leaf, uint32_t action, uint32_t rank, uint32_t longest)
{
    for (uint32_t later = rank; later < leaf->length; later++)
        if (leaf->preferred[later] == action)
            remove_preferred(leaf, later);
    leaf->length = MIN(leaf->length + 1, longest);
    memmove(leaf->preferred + rank + 1, leaf->preferred + rank,
            (leaf->length - 1 - rank) * sizeof *leaf->preferred);
    leaf->preferred[rank] = action;
}

/* An action at some rank takes over the examples that were served at that rank or later. */
static void insert_best_action(lw_draft_node *leaf, lw_training_set set)
{
    size_t actions = set.examples->action_count;
    g_autofree double *savings = g_new0(double, (leaf->length + 2) * actions);
    for (size_t i = 0; i < set.count; i++) {
        uint32_t rank;
        double now = ranked_offer(leaf, set.examples, set.items[i].example, &rank)->regret;
        add_savings(set, i, now, savings + rank * actions);
    }
    size_t best = (leaf->length + 1) * actions;
    for (size_t at = best; at-- > 0;) {
        savings[at] += savings[at + actions];
        if (at / actions < set.examples->longest_leaf && savings[at] > savings[best])
            best = at;
    }
    if (savings[best] > 0)
        prefer(leaf, (uint32_t)(best % actions), (uint32_t)(best / actions),
               set.examples->longest_leaf);
}

static void refit_leaf(lw_draft_node *leaf, lw_training_set set)
{
    double loss = subtree_loss(leaf, 0, set);
    for (uint32_t rank = leaf->length; set.count && rank-- > 0;) {
        lw_draft_node shorter = *leaf;
        remove_preferred(&shorter, rank);
        double without = subtree_loss(&shorter, 0, set);
        if (without < loss * (1 + LEAST_SAVING / 2)) {
            *leaf = shorter;
            loss = without;
        }
    }
    while (loss > 0) {
        lw_draft_node longer = *leaf;
        insert_best_action(&longer, set);
        double with = subtree_loss(&longer, 0, set);
        if (with >= loss * (1 - LEAST_SAVING))
            return;
        *leaf = longer;
        loss = with;
    }
}

/* `user` has what each item saves by passing the test. */
static void find_routing_gains(void *user, lw_training_set set, const lw_sorted_item *order,
                               double *gains)
{
    const double *savings = user;
    double sum = 0;
    for (size_t i = 0; i < set.count; i++)
        gains[i] = sum += savings[order[i].item];
}

static bool refit_test(lw_draft_node *nodes, lw_draft_node *node, lw_training_set set,
                       lw_error *err)
{
    LW_AUTO double *savings = LW_NEW(set.examples->context, double, set.count, err);
    if (!savings)
        return false;
    double present = 0, gain;
    size_t affected = 0;
    for (size_t i = 0; i < set.count; i++) {
        lw_weighted_example item = set.items[i];
        double saving = item_loss(nodes, node->no, set, i) - item_loss(nodes, node->yes, set, i);
        if (saving == 0)
            continue;
        if (lw_split_value(&node->split, set.examples, item.example) <= node->split.bound)
            present += saving;
        set.items[i] = set.items[affected];
        set.items[affected] = item;
        savings[affected++] = saving;
    }
    set.count = affected;
    lw_split split;
    if (!lw_best_split(set, find_routing_gains, savings, &split, &gain, err))
        return false;
    if (gain > present + 1e-9 * fabs(present))
        node->split = split;
    return true;
}

static bool refit(lw_draft_node *nodes, uint32_t index, lw_training_set set, lw_error *err)
{
    lw_draft_node *node = &nodes[index];
    if (!node->yes) {
        refit_leaf(node, set);
        return true;
    }
    if (!refit_test(nodes, node, set, err))
        return false;
    lw_training_set yes, no;
    lw_split_partition(&node->split, set, &yes, &no);
    return refit(nodes, node->yes, yes, err) && refit(nodes, node->no, no, err);
}

bool lw_draft_refit(lw_tree_draft *draft, lw_training_set set, lw_error *err)
{
    return refit(draft->nodes, 0, set, err);
}

/* A change to one node, and the loss that it saves. */
typedef struct {
    uint32_t node;
    double gain;
    lw_training_set set; /* what comes to the node */
    lw_split split;      /* to grow */
    uint32_t branch;     /* to keep */
} change;

typedef struct {
    change *items;
    uint32_t count;
} change_list;

static int compare_nodes_backwards(const void *a, const void *b)
{
    return LW_COMPARE(((const change *)b)->node, ((const change *)a)->node);
}

static int compare_gains(const void *a, const void *b)
{
    int order = LW_COMPARE(((const change *)b)->gain, ((const change *)a)->gain);
    return order ? order : compare_nodes_backwards(a, b);
}

typedef struct {
    double *regrets;       /* by item, in the leaf as it is */
    double *total, *below; /* savings by action */
} leaf_savings;

/* Each side of the test puts the action first that saves most there. */
static void find_growth_gains(void *user, lw_training_set set, const lw_sorted_item *order,
                              double *gains)
{
    const leaf_savings *leaf = user;
    uint32_t actions = set.examples->action_count;
    memset(leaf->below, 0, actions * sizeof *leaf->below);
    for (size_t i = 0; i + 1 < set.count; i++) {
        add_savings(set, order[i].item, leaf->regrets[order[i].item], leaf->below);
        if (order[i].value == order[i + 1].value)
            continue;
        double yes = 0, no = 0;
        for (uint32_t action = 0; action < actions; action++) {
            yes = MAX(yes, leaf->below[action]);
            no = MAX(no, leaf->total[action] - leaf->below[action]);
        }
        gains[i] = yes + no;
    }
}

static bool find_split(const lw_draft_node *leaf, change *growth, lw_error *err)
{
    lw_training_set set = growth->set;
    size_t actions = set.examples->action_count;
    LW_AUTO double *room = LW_NEW(set.examples->context, double, set.count + 2 * actions, err);
    if (!room)
        return false;
    leaf_savings savings = {room, room + set.count, room + set.count + actions};
    for (size_t i = 0; i < set.count; i++) {
        savings.regrets[i] = lw_leaf_offer(leaf, set.examples, set.items[i].example)->regret;
        add_savings(set, i, savings.regrets[i], savings.total);
    }
    return lw_best_split(set, find_growth_gains, &savings, &growth->split, &growth->gain, err);
}

static bool list_splits(lw_draft_node *nodes, uint32_t index, lw_training_set set,
                        change_list *list, lw_error *err)
{
    lw_draft_node *node = &nodes[index];
    if (node->yes) {
        lw_training_set yes, no;
        lw_split_partition(&node->split, set, &yes, &no);
        return list_splits(nodes, node->yes, yes, list, err) &&
               list_splits(nodes, node->no, no, list, err);
    }
    if (subtree_loss(nodes, index, set) > 0)
        refit_leaf(node, set);
    change growth = {.node = index, .gain = -INFINITY, .set = set};
    if (subtree_loss(nodes, index, set) > 0 && !find_split(node, &growth, err))
        return false;
    if (growth.gain > -INFINITY)
        list->items[list->count++] = growth;
    return true;
}

static uint32_t add_leaf(lw_tree_draft *draft, uint32_t parent, lw_training_set set)
{
    draft->nodes[draft->count] = draft->nodes[parent];
    refit_leaf(&draft->nodes[draft->count], set);
    return draft->count++;
}

bool lw_draft_grow(lw_tree_draft *draft, lw_training_set set, uint32_t most, lw_error *err)
{
    lw_context *context = set.examples->context;
    LW_AUTO change *changes = LW_NEW(context, change, draft->count, err);
    change_list list = {changes, 0};
    if (!changes || !list_splits(draft->nodes, 0, set, &list, err) ||
        !LW_RESERVE(context, draft->nodes, draft->count + 2 * (size_t)list.count, err))
        return false;
    qsort(changes, list.count, sizeof *changes, compare_gains);
    for (const change *each = changes; each < changes + MIN(list.count, most); each++) {
        lw_training_set yes, no;
        lw_split_partition(&each->split, each->set, &yes, &no);
        uint32_t first = add_leaf(draft, each->node, yes), second = add_leaf(draft, each->node, no);
        draft->nodes[each->node] = (lw_draft_node){each->split, .yes = first, .no = second};
    }
    return lw_draft_copy(draft, draft, context, err);
}

/* The loss of a subtree if one branch of its root takes all. A lone leaf may adapt to that. */
static double loss_of_branch(const lw_draft_node *nodes, uint32_t branch, lw_training_set set)
{
    if (nodes[branch].yes)
        return subtree_loss(nodes, branch, set);
    lw_draft_node leaf = nodes[branch];
    refit_leaf(&leaf, set);
    return subtree_loss(&leaf, 0, set);
}

/* The gain is for each leaf that goes. Returns the number of leaves of the subtree. */
static uint32_t list_prunings(const lw_draft_node *nodes, uint32_t index, lw_training_set set,
                              change_list *list)
{
    const lw_draft_node *node = &nodes[index];
    if (!node->yes)
        return 1;
    lw_training_set yes, no;
    lw_split_partition(&node->split, set, &yes, &no);
    uint32_t yes_leaves = list_prunings(nodes, node->yes, yes, list);
    uint32_t no_leaves = list_prunings(nodes, node->no, no, list);
    double loss = subtree_loss(nodes, index, set);
    double keep_yes = (loss - loss_of_branch(nodes, node->yes, set)) / no_leaves;
    double keep_no = (loss - loss_of_branch(nodes, node->no, set)) / yes_leaves;
    list->items[list->count++] = (change){.node = index,
                                          .gain = MAX(keep_yes, keep_no),
                                          .set = set,
                                          .branch = keep_yes >= keep_no ? node->yes : node->no};
    return yes_leaves + no_leaves;
}

bool lw_draft_prune(lw_tree_draft *draft, lw_training_set set, uint32_t skip, uint32_t count,
                    lw_error *err)
{
    lw_context *context = set.examples->context;
    LW_AUTO change *changes = LW_NEW(context, change, draft->count, err);
    change_list list = {changes, 0};
    if (!changes)
        return false;
    list_prunings(draft->nodes, 0, set, &list);
    assert(skip + count <= list.count);
    qsort(changes, list.count, sizeof *changes, compare_gains);
    /* A branch must have had its own changes before it moves up. */
    qsort(changes + skip, count, sizeof *changes, compare_nodes_backwards);
    for (const change *each = changes + skip; each < changes + skip + count; each++) {
        lw_draft_node *node = &draft->nodes[each->node];
        *node = draft->nodes[each->branch];
        if (!node->yes)
            refit_leaf(node, each->set);
    }
    return lw_draft_copy(draft, draft, context, err);
}
