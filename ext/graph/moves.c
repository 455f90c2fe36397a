/* A sweep goes through the nodes in batches. All threads choose the moves of a batch from the
 * communities as they stand; one thread then makes those that still gain. */
#include "graph/moves.h"

#include "graph/ranges.h"

#include <math.h>
#include <string.h>

enum {
    FEW_NODES = 2048, /* so many are moved one by one, until none gains */
    RUN = 16,
    CACHED_NODES = 1 << 17,
    LANES = 8,
    SHORT_ROW = 48,
    BATCHES = 32,
    LARGEST_BATCH = 1 << 15,
    TASK_EDGES = 2048,
    MOST_SWEEPS = 32,
};

/* A move must gain this part of the node's strength, so that rounding cannot cause a cycle. */
#define LEAST_GAIN 1e-10
/* In modularity: a sweep that gains less is the last. */
#define LEAST_PROGRESS 1e-3

typedef struct {
    uint32_t node, to; /* NO_ID: to be alone */
    double lead;       /* its edges there weigh this much more than those at home */
} Move;

typedef struct {
    Neighbours list;
    Links links;
    uint32_t *woken; /* a bit for each node: a neighbour has wanted to move since it was tried */
    char apart[64];  /* from the next thread's */
} Worker;

typedef struct {
    Context *cx;
    Division *division;
    double resolution;
    float *share;                 /* by community: its part of the total strength */
    uint32_t *size;               /* likewise */
    uint32_t *empty, empty_count; /* communities that have no node */
    uint8_t *waiting;             /* by node */
    uint32_t *batch;
    Move *moves;             /* each task's begin where its nodes do */
    uint32_t *starts, *ends; /* by task: of its nodes, and of its moves */
    Worker workers[MAX_THREADS];
} Mover;

uint32_t *shuffled_nodes(Context *cx, Division *division) {
    uint32_t count = division->network.graph.node_count, run = count <= FEW_NODES ? 1 : RUN;
    uint32_t runs = count / run, *nodes = NEW(cx, uint32_t, count);
    if (!nodes) return NULL;
    for (uint32_t i = 0; i < runs; i++) {
        uint32_t place = (uint32_t)random_below(&division->random, i + 1);
        nodes[i] = place < i ? nodes[place] : i;
        nodes[place] = i;
    }
    for (uint32_t i = runs; i-- > 0;)
        for (uint32_t first = nodes[i] * run, j = 0; j < run; j++) nodes[i * run + j] = first + j;
    for (uint32_t node = runs * run; node < count; node++) nodes[node] = node;
    return nodes;
}

bool links_init(Context *cx, uint32_t node_count, Links *links) {
    *links = (Links){NEW(cx, double, node_count), NEW(cx, uint32_t, node_count + 1)};
    if (failed(cx)) return false;
    for (uint32_t group = 0; group < node_count && still_going(cx, group); group++)
        links->weight[group] = UNTOUCHED;
    return !failed(cx);
}

/* A node, and the communities at the far ends of its edges. */
typedef struct {
    uint32_t node, home, degree;
    const uint32_t *groups;
    const double *weights; /* may be NULL */
    double strength;
} Row;

/* These two find the community, other than home, to which the node would add most, or home if it
 * touches no other. */
static uint32_t best_of_many(const Mover *mover, Links links, const Row *row) {
    const Network *network = &mover->division->network;
    const float *share = mover->share;
    uint32_t count = links_gather(links, network, row->node, row->groups), best = row->home;
    double price = mover->resolution * row->strength, most = -INFINITY;
    links.weight[row->home] = -INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = links.touched[i];
        __builtin_prefetch(&share[links.touched[MIN(i + PREFETCH_ROWS, count - 1)]]);
        double gain = links.weight[other] - price * share[other];
        links.weight[other] = UNTOUCHED;
        best = gain > most ? other : best;
        most = gain > most ? gain : most;
    }
    links.weight[row->home] = UNTOUCHED;
    return best;
}

typedef float Reals __attribute__((vector_size(4 * LANES)));
typedef int32_t Integers __attribute__((vector_size(4 * LANES)));

/* Compares each edge with every other, which needs no table and no branch. */
ALWAYS_INLINE uint32_t best_of_few(const Mover *mover, const Row *row) {
    static const Integers PLACES = {0, 1, 2, 3, 4, 5, 6, 7};
    const uint32_t *groups = row->groups, degree = row->degree;
    const float *share = mover->share;
    float weights[SHORT_ROW],
        price = (float)(mover->resolution * (row->weights ? 1 : row->strength));
    double scale = row->strength > 0 ? 1 / row->strength : 0;
    for (uint32_t i = 0; row->weights && i < degree; i++)
        weights[i] = (float)(row->weights[i] * scale);
    Integers best = {0}, most = best + INT32_MIN;
    for (uint32_t at = 0; at < degree; at += LANES) {
        Integers own, count = {0};
        Reals link = {0}, shares;
        memcpy(&own, groups + at, sizeof own);
        for (int lane = 0; lane < LANES; lane++) shares[lane] = share[groups[at + lane]];
        if (row->weights) {
            for (uint32_t i = 0; i < degree; i++)
                link += (Reals)((own == (int32_t)groups[i]) & (Integers)((Reals){0} + weights[i]));
        } else {
            for (uint32_t i = 0; i < degree; i++) count -= own == (int32_t)groups[i];
            link = __builtin_convertvector(count - 1, Reals); /* so that ties keep their digits */
        }
        Integers gain = (Integers)(link - price * shares);
        gain ^= gain >> 31 & INT32_MAX; /* orders as the real does */
        Integers better =
            (gain > most) & (PLACES < (int32_t)(degree - at)) & (own != (int32_t)row->home);
        best ^= (best ^ own) & better;
        most ^= (most ^ gain) & better;
    }
    int64_t winner = (int64_t)INT32_MIN * (1LL << 32) + (1LL << 32) - 1;
    for (int lane = 0; lane < LANES; lane++)
        winner = MAX(winner, most[lane] * (1LL << 32) + best[lane]);
    return winner >> 32 == INT32_MIN ? row->home : (uint32_t)winner;
}

ALWAYS_INLINE double weight_to(const Row *row, uint32_t community) {
    uint32_t count = 0;
    double weight = 0;
    for (uint32_t i = 0; !row->weights && i < row->degree; i++)
        count += row->groups[i] == community;
    for (uint32_t i = 0; row->weights && i < row->degree; i++)
        weight += row->weights[i] * (row->groups[i] == community);
    return weight + count;
}

/* Between staying, the best other community, and being alone. */
ALWAYS_INLINE Move choose_move(const Mover *mover, Links links, const Row *row) {
    uint32_t other =
        row->degree <= SHORT_ROW ? best_of_few(mover, row) : best_of_many(mover, links, row);
    double price = mover->resolution * row->strength;
    double own_share = row->strength / mover->division->network.total;
    double at_home = weight_to(row, row->home), there = weight_to(row, other);
    double stay = at_home - price * (mover->share[row->home] - (float)own_share);
    double go = other == row->home ? -INFINITY : there - price * mover->share[other];
    if (MAX(go, 0) <= stay + LEAST_GAIN * row->strength) return (Move){row->node, row->home, 0};
    return go >= 0 ? (Move){row->node, other, there - at_home} : (Move){row->node, NO_ID, -at_home};
}

VECTORISED static void choose_moves(void *arg, size_t task, int number) {
    Mover *mover = arg;
    const Division *division = mover->division;
    const Digraph *graph = &division->network.graph;
    Worker *worker = &mover->workers[number];
    if (!worker->woken) {
        worker->list.cx = mover->cx;
        worker->woken = NEW_ZEROED(mover->cx, uint32_t, graph->node_count / 32 + 1);
        if (!links_init(mover->cx, graph->node_count, &worker->links)) return;
    }
    uint32_t begin = mover->starts[task], end = mover->starts[task + 1], count = begin;
    const uint32_t *groups = network_neighbours(&division->network, mover->batch + begin,
                                                end - begin, division->community, &worker->list);
    if (!groups) return;
    const uint32_t *fetched = groups,
                   *last = graph->node_count > CACHED_NODES ? groups + worker->list.size : groups;
    for (const uint32_t *node = mover->batch + begin; node < mover->batch + end; node++) {
        const double *weights = division->network.weights;
        uint32_t soon = node + RUN < mover->batch + end ? node[RUN] : *node;
        __builtin_prefetch(&division->community[soon]);
        __builtin_prefetch(&division->network.strength[soon]);
        uint32_t edge = graph->first[*node], degree = out_degree(graph, *node);
        Row row = {*node,  division->community[*node],      degree,
                   groups, weights ? weights + edge : NULL, division->network.strength[*node]};
        for (; fetched < MIN(groups + MIN(degree, SHORT_ROW) + 2 * PREFETCH_ROWS, last); fetched++)
            __builtin_prefetch(&mover->share[*fetched]);
        Move move = mover->moves[count] = choose_move(mover, worker->links, &row);
        if (move.to != row.home) {
            const uint32_t *neighbours = graph->target + edge;
            for (uint32_t i = 0; i < degree; i++)
                worker->woken[neighbours[i] / 32] |= (uint32_t)(groups[i] != move.to)
                                                     << neighbours[i] % 32;
            count++;
        }
        groups += degree;
        fetched = MAX(fetched, groups);
    }
    mover->ends[task] = count;
}

static void add_member(const Mover *mover, uint32_t community, int members, double strength) {
    const Division *division = mover->division;
    mover->size[community] += members;
    strength = mover->size[community] ? division->strength[community] + strength : 0;
    division->strength[community] = strength;
    mover->share[community] = (float)(strength / division->network.total);
}

/* Returns the gain, which is 0 if an earlier move of the batch has spoilt this one. */
static double make_move(Mover *mover, Move move) {
    const Division *division = mover->division;
    uint32_t home = division->community[move.node];
    if (move.to == NO_ID ? mover->size[home] == 1 : !mover->size[move.to]) return 0;
    double strength = division->network.strength[move.node];
    double there = move.to == NO_ID ? 0 : division->strength[move.to];
    double gain =
        move.lead - division->penalty * strength * (there - division->strength[home] + strength);
    if (gain <= LEAST_GAIN * strength) return 0;
    if (move.to == NO_ID) move.to = mover->empty[--mover->empty_count];
    division->community[move.node] = move.to;
    add_member(mover, move.to, 1, strength);
    add_member(mover, home, -1, -strength);
    if (!mover->size[home]) mover->empty[mover->empty_count++] = home;
    return gain;
}

static double make_moves(Mover *mover, size_t tasks) {
    double total = 0;
    for (size_t task = 0; task < tasks; task++) {
        const Move *begin = mover->moves + mover->starts[task],
                   *end = mover->moves + mover->ends[task];
        for (const Move *move = begin; move < end; move++) {
            uint32_t soon = end - move > 8 && move[8].to != NO_ID ? move[8].to : 0;
            __builtin_prefetch(&mover->size[soon], 1);
            __builtin_prefetch(&mover->share[soon], 1);
            __builtin_prefetch(&mover->division->strength[soon], 1);
            double gain = make_move(mover, *move);
            mover->waiting[move->node] = gain == 0;
            total += gain;
        }
    }
    return total;
}

/* Takes those of the nodes that wait or were woken, and returns how many tasks they make. */
static size_t plan_batch(Mover *mover, const uint32_t *nodes, size_t count, uint32_t longest) {
    const Digraph *graph = &mover->division->network.graph;
    uint8_t *waiting = mover->waiting;
    for (int number = 0; number < thread_count(mover->cx); number++) {
        uint32_t *woken = mover->workers[number].woken;
        for (size_t i = 0; woken && i < count; i++) {
            uint32_t node = nodes[i], ahead = nodes[MIN(i + 8 * RUN, count - 1)];
            __builtin_prefetch(&waiting[ahead], 1);
            __builtin_prefetch(&woken[ahead / 32], 1);
            waiting[node] |= woken[node / 32] >> node % 32 & 1;
            woken[node / 32] &= ~(1U << node % 32);
        }
    }
    uint32_t size = 0, work = 0, tasks = 0;
    mover->starts[0] = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t node = mover->batch[size] = nodes[i],
                 taken = waiting[node] & (out_degree(graph, node) <= longest);
        __builtin_prefetch(&graph->first[nodes[MIN(i + 4 * RUN, count - 1)]]);
        waiting[node] ^= taken;
        size += taken;
        work += (out_degree(graph, node) + 1) & -taken;
        if (work < TASK_EDGES) continue;
        mover->starts[++tasks] = size;
        work = 0;
    }
    if (work) mover->starts[++tasks] = size;
    return tasks;
}

static bool tally_communities(Mover *mover) {
    const Division *division = mover->division;
    uint32_t count = division->network.graph.node_count;
    memset(division->strength, 0, count * sizeof *division->strength);
    for (uint32_t node = 0; node < count && still_going(mover->cx, node); node++)
        add_member(mover, division->community[node], 1, division->network.strength[node]);
    for (uint32_t i = 0; i < count; i++)
        if (!mover->size[i]) mover->empty[mover->empty_count++] = i;
    return keep_going(mover->cx);
}

bool move_nodes(Context *cx, Division *division) {
    size_t count = division->network.graph.node_count;
    size_t batch = count <= FEW_NODES ? 1 : MIN(count / BATCHES, LARGEST_BATCH);
    Context *scratch = context_child(cx);
    if (!scratch) return false;
    Mover mover = {scratch,
                   division,
                   division->penalty * division->network.total,
                   NEW(scratch, float, count),
                   NEW_ZEROED(scratch, uint32_t, count),
                   NEW(scratch, uint32_t, count),
                   .waiting = NEW(scratch, uint8_t, count),
                   NEW(scratch, uint32_t, batch),
                   NEW(scratch, Move, batch),
                   NEW(scratch, uint32_t, batch + 1),
                   .ends = NEW(scratch, uint32_t, batch)};
    const uint32_t *order = shuffled_nodes(scratch, division);
    if (failed(cx) || !tally_communities(&mover)) return false;
    memset(mover.waiting, division->network.total > 0, count);
    double enough = batch > 1 ? LEAST_PROGRESS * division->network.total / 2 : 0, gain;
    int sweeps = 0;
    do {
        gain = 0;
        /* A hub seldom moves, and is woken all the time. */
        uint32_t longest = sweeps & (sweeps + 1) ? SHORT_ROW : UINT32_MAX;
        for (size_t done = 0; done < count; done += batch) {
            size_t tasks = plan_batch(&mover, order + done, MIN(batch, count - done), longest);
            if (!parallel_for(cx, tasks, choose_moves, &mover)) return false;
            gain += make_moves(&mover, tasks);
        }
    } while (gain > enough && (batch == 1 || ++sweeps < MOST_SWEEPS));
    context_free(scratch);
    return true;
}
