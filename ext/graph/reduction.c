#include "graph/reduction.h"

#include "graph/excursions.h"
#include "graph/ranges.h"

/* Undoes part of an elimination: level[to] gains level[from] * factor. */
typedef struct {
    uint32_t from, to;
    Scaled factor;
} Substitution;

typedef enum { FREE, KEPT, ELIMINATED } Fate;

typedef struct {
    uint32_t name; /* its number in the caller's matrix */
    uint32_t in_degree;
    uint32_t next_number; /* after this round */
    uint32_t where;       /* the latest edge to it in the next matrix */
    Fate fate;
} State;

struct Reduction {
    Context *cx;
    RateMatrix matrix, next;
    bool open;
    State *states;
    Scaled *levels; /* by name; until the end, the total rate of an eliminated state */
    Substitution *log;
    size_t log_size, work;
    size_t state_capacity, level_capacity, log_capacity;
};

enum { LARGEST_TRAP = 64, FEW_TRAPS = 4, TRAP_GROWTH = 1 << 12 };
#define UNLIKELY 0.02 /* as the probability of a step */

/* What to try in turn, each time with more elimination before the iteration. All limits follow the
 * size of the chain, so that one which cannot be solved is soon refused. */
static const struct {
    size_t work;           /* for elimination, in edges */
    size_t multiple, fill; /* it may leave this multiple of the edges, and this many more */
    size_t steps;          /* of the iteration, if the edges have not grown */
} ATTEMPTS[] = {{0, 1, 0, 100}, {30000000, 1, 1 << 17, 700}, {1000000000, 2, 1 << 21, 1000}};
enum { FEW_EDGES = 1 << 17 };

Reduction *reduction_new(Context *cx) {
    Reduction *reduction = NEW_ZEROED(cx, Reduction, 1);
    if (reduction) reduction->cx = cx;
    return reduction;
}

static bool reserve_matrix(Context *cx, RateMatrix *matrix, size_t states, size_t edges) {
    return RESERVE(cx, matrix->first, matrix->first_capacity, states + 1) &&
           RESERVE(cx, matrix->target, matrix->target_capacity, edges) &&
           RESERVE(cx, matrix->rates, matrix->rate_capacity, edges);
}

RateMatrix *reduction_begin(Reduction *r, uint32_t state_count, size_t edge_count) {
    if (!reserve_matrix(r->cx, &r->matrix, state_count, edge_count) ||
        !RESERVE(r->cx, r->states, r->state_capacity, state_count) ||
        !RESERVE(r->cx, r->levels, r->level_capacity, state_count) ||
        !RESERVE(r->cx, r->log, r->log_capacity, state_count))
        return NULL;
    for (uint32_t state = 0; state < state_count; state++) r->states[state].name = state;
    r->matrix.state_count = state_count;
    r->log_size = r->work = 0;
    return &r->matrix;
}

static size_t edge_count(const RateMatrix *matrix) {
    return matrix->first[matrix->state_count];
}

static Scaled total_rate(const RateMatrix *matrix, uint32_t state) {
    Scaled total = matrix->rates[matrix->first[state]];
    for (uint32_t edge = matrix->first[state] + 1; edge < matrix->first[state + 1]; edge++)
        total = scaled_plus(total, matrix->rates[edge]);
    return total;
}

/* Edges from and to the outside are not counted: no state ever has more than one of each. */
static void count_in_degrees(Reduction *r) {
    const RateMatrix *m = &r->matrix;
    for (uint32_t state = 0; state < m->state_count; state++) {
        r->states[state].in_degree = 0;
        r->states[state].where = NO_ID;
        r->states[state].fate = FREE;
    }
    for (size_t edge = m->first[r->open]; edge < edge_count(m); edge++)
        r->states[m->target[edge]].in_degree++;
}

/* The most edges that eliminating the state adds. An edge to the outside comes last in its row. */
static int64_t growth(const Reduction *r, uint32_t state) {
    const RateMatrix *m = &r->matrix;
    uint32_t end = m->first[state + 1];
    int64_t out = (int64_t)end - m->first[state] - (r->open && m->target[end - 1] == 0);
    int64_t in = r->states[state].in_degree;
    return in * out - in - out;
}

/* Marks states within the limit, no two of them neighbours, that at most double the matrix, and
 * numbers the others anew. Returns how many are left. */
static uint32_t choose_states(Reduction *r, int64_t limit) {
    const RateMatrix *m = &r->matrix;
    uint32_t left = 0;
    int64_t room = (int64_t)edge_count(m);
    if (r->open) r->states[0].fate = KEPT;
    for (uint32_t state = 0; state < m->state_count; state++) {
        State *own = &r->states[state];
        uint32_t begin = m->first[state], end = m->first[state + 1];
        bool chosen = own->fate == FREE && room > 0 && growth(r, state) <= limit;
        for (uint32_t edge = begin; chosen && edge < end; edge++)
            chosen = r->states[m->target[edge]].fate != ELIMINATED;
        if (!chosen) {
            own->next_number = left++;
            continue;
        }
        own->fate = ELIMINATED;
        room -= growth(r, state);
        r->levels[own->name] = total_rate(m, state);
        for (uint32_t edge = begin; edge < end; edge++) r->states[m->target[edge]].fate = KEPT;
    }
    return left;
}

/* A row of the next matrix, as it is being merged. */
typedef struct {
    uint32_t state, begin, end;
    Scaled outward;
} Row;

static inline void add_rate(Reduction *r, Row *row, uint32_t target, Scaled rate) {
    uint32_t at = r->states[target].where;
    if (target == row->state) return;
    if (r->open && target == 0) {
        row->outward = scaled_plus(row->outward, rate);
    } else if (at >= row->begin && at < row->end) {
        r->next.rates[at] = scaled_plus(r->next.rates[at], rate);
    } else {
        r->states[target].where = row->end;
        r->next.target[row->end] = r->states[target].next_number;
        r->next.rates[row->end++] = rate;
    }
}

/* Starts to fetch what a step to an eliminated state will need, in two stages. */
static inline void prefetch_detours(const Reduction *r, size_t edge) {
    const RateMatrix *m = &r->matrix;
    if (edge + 12 >= edge_count(m)) return;
    uint32_t far = m->target[edge + 12], near = m->target[edge + 5];
    __builtin_prefetch(&m->first[far]);
    __builtin_prefetch(&r->levels[r->states[far].name]);
    __builtin_prefetch(&m->target[m->first[near]]);
    __builtin_prefetch(&m->rates[m->first[near]]);
}

/* Replaces each step to an eliminated state with the steps that follow it. */
static bool merge_row(Reduction *r, uint32_t state) {
    const RateMatrix *m = &r->matrix;
    uint32_t number = r->states[state].next_number, begin = r->next.first[number];
    uint32_t degree = m->first[state + 1] - m->first[state];
    if (!reserve_matrix(r->cx, &r->next, number + 1, (size_t)begin + m->state_count) ||
        !RESERVE(r->cx, r->log, r->log_capacity, r->log_size + degree))
        return false;
    Row row = {state, begin, begin, SCALED_ZERO};
    for (uint32_t edge = m->first[state]; edge < m->first[state + 1]; edge++) {
        PREFETCH_TARGET(r->states, m, edge, edge_count(m));
        prefetch_detours(r, edge);
        uint32_t via = m->target[edge], name = r->states[via].name;
        if (r->states[via].fate != ELIMINATED) {
            add_rate(r, &row, via, m->rates[edge]);
            continue;
        }
        Scaled factor = scaled_over(m->rates[edge], r->levels[name]);
        r->log[r->log_size++] = (Substitution){r->states[state].name, name, factor};
        for (uint32_t onward = m->first[via]; onward < m->first[via + 1]; onward++)
            add_rate(r, &row, m->target[onward], scaled_times(factor, m->rates[onward]));
        r->work += m->first[via + 1] - m->first[via];
    }
    if (row.outward.digits > 0) {
        r->next.target[row.end] = 0;
        r->next.rates[row.end++] = row.outward;
    }
    r->next.first[number + 1] = row.end;
    return true;
}

static bool eliminate_chosen(Reduction *r, uint32_t left) {
    RateMatrix old = r->matrix;
    if (!reserve_matrix(r->cx, &r->next, left, edge_count(&old) + old.state_count)) return false;
    r->next.state_count = left;
    r->next.first[0] = 0;
    size_t work = 0;
    for (uint32_t state = 0; state < old.state_count; state++) {
        if (!worked_on(r->cx, &work, old.first[state + 1] - old.first[state])) return false;
        if (r->states[state].fate != ELIMINATED && !merge_row(r, state)) return false;
    }
    for (uint32_t state = 0; state < old.state_count; state++)
        if (r->states[state].fate != ELIMINATED)
            r->states[r->states[state].next_number].name = r->states[state].name;
    if (left > 500) r->work += edge_count(&old);
    r->matrix = r->next;
    r->next = old;
    return true;
}

/* Rounds that add no edges, for as long as they pay. */
static bool eliminate_cheaply(Reduction *r) {
    while (r->matrix.state_count > FEW_STATES) {
        count_in_degrees(r);
        uint32_t left = choose_states(r, 0);
        if ((size_t)(r->matrix.state_count - left) * 32 < edge_count(&r->matrix)) break;
        if (!eliminate_chosen(r, left)) return false;
    }
    return true;
}

/* The least of 7, 15, 31 and so on that admits a sixteenth of the states. */
static int64_t modest_growth(const Reduction *r) {
    uint32_t counts[64] = {0}, admitted = 0;
    for (uint32_t state = r->open; state < r->matrix.state_count; state++)
        counts[64 - __builtin_clzll(MAX(growth(r, state), 4))]++;
    int bits = 0;
    while (admitted <= r->matrix.state_count / 16) admitted += counts[++bits];
    return (int64_t)((1ULL << bits) - 1);
}

/* Rounds of the cheapest states, within these limits unless the end is near. */
static bool eliminate_at_a_cost(Reduction *r, size_t work_limit, size_t edge_limit) {
    const RateMatrix *m = &r->matrix;
    while (m->state_count > 1) {
        if (m->state_count > FEW_STATES && (r->work >= work_limit || edge_count(m) > edge_limit))
            break;
        count_in_degrees(r);
        if (!eliminate_chosen(r, choose_states(r, modest_growth(r)))) return false;
    }
    return true;
}

/* The matrix with probabilities for rates. Leaves the states' total rates in `levels`. */
static bool normalise(Reduction *r, Context *cx, Chain *chain) {
    const RateMatrix *m = &r->matrix;
    *chain = (Chain){{m->state_count, edge_count(m), m->first, m->target},
                     NEW(cx, double, edge_count(m))};
    for (uint32_t state = 0; chain->weights && state < m->state_count && still_going(cx, state);
         state++) {
        Scaled total = r->levels[r->states[state].name] = total_rate(m, state);
        for (uint32_t edge = m->first[state]; edge < m->first[state + 1]; edge++)
            chain->weights[edge] = scaled_to_double(scaled_over(m->rates[edge], total));
    }
    return !failed(cx);
}

/* Leaves free only the members of traps: small groups that no likely step leaves. */
static bool free_trapped_states(Reduction *r) {
    Context *scratch = context_child(r->cx);
    Chain chain;
    Components groups;
    const bool *leaks = scratch && normalise(r, scratch, &chain)
                            ? chain_groups(scratch, &chain, UNLIKELY, &groups)
                            : NULL;
    count_in_degrees(r);
    for (uint32_t state = 0; leaks && state < r->matrix.state_count; state++) {
        uint32_t size = component_size(&groups, groups.of[state]);
        if (leaks[groups.of[state]] || size == 1 || size > LARGEST_TRAP)
            r->states[state].fate = KEPT;
    }
    context_free(scratch);
    return leaks != NULL;
}

/* Each trap costs an iteration several steps, and shrinks here to one state that mass passes
 * through. */
static bool eliminate_traps(Reduction *r, size_t edge_limit) {
    const RateMatrix *m = &r->matrix;
    for (int round = 0; round < LARGEST_TRAP && edge_count(m) <= edge_limit; round++) {
        if (!free_trapped_states(r)) return false;
        uint32_t left = choose_states(r, TRAP_GROWTH);
        if (m->state_count - left <= FEW_TRAPS) break;
        if (!eliminate_chosen(r, left)) return false;
    }
    return true;
}

/* Eliminates all states but the hubs at once. `levels` holds the states' total rates. */
static bool keep_hubs(Reduction *r, const Excursions *found) {
    RateMatrix *m = &r->matrix;
    size_t size = m->state_count, count = found->hub_count;
    if (!RESERVE(r->cx, r->log, r->log_capacity, r->log_size + count * size) ||
        !reserve_matrix(r->cx, m, count, count * count))
        return false;
    uint32_t names[MAX_HUBS], end = 0;
    for (size_t hub = 0; hub < count; hub++) {
        names[hub] = r->states[found->hubs[hub]].name;
        Scaled total = r->levels[names[hub]];
        for (size_t state = 0; state < size; state++) {
            if (found->is_hub[state]) continue;
            uint32_t name = r->states[state].name;
            Scaled flow = scaled_times(total, scaled(found->visits[hub][state]));
            r->log[r->log_size++] =
                (Substitution){names[hub], name, scaled_over(flow, r->levels[name])};
        }
        for (size_t next = 0; next < count; next++) {
            double chance = found->visits[hub][found->hubs[next]];
            if (next == hub || chance == 0) continue;
            m->target[end] = next;
            m->rates[end++] = scaled_times(total, scaled(chance));
        }
        m->first[hub + 1] = end;
    }
    for (size_t hub = 0; hub < count; hub++) r->states[hub].name = names[hub];
    m->state_count = count;
    r->open = false;
    return true;
}

/* Leaves the matrix as it is if the result cannot be proved. */
static void eliminate_by_iteration(Reduction *r, double tolerance, int patience) {
    Context *scratch = context_child(r->cx);
    Chain chain;
    Excursions found;
    if (scratch && normalise(r, scratch, &chain) &&
        find_excursions(scratch, &chain, r->open, tolerance, patience, &found))
        keep_hubs(r, &found);
    context_free(scratch);
}

static const Scaled *substitute_back(Reduction *r) {
    r->levels[r->states[0].name] = SCALED_ONE;
    for (size_t i = 0; i < r->log_size; i++) r->levels[r->log[i].to] = SCALED_ZERO;
    for (size_t i = r->log_size; i-- > 0;) {
        const Substitution *step = &r->log[i];
        Scaled gain = scaled_times(r->levels[step->from], step->factor);
        r->levels[step->to] = scaled_plus(r->levels[step->to], gain);
    }
    return r->levels;
}

const Scaled *reduction_solve(Reduction *r, bool open, double tolerance) {
    uint32_t size = r->matrix.state_count - open;
    size_t edges = edge_count(&r->matrix);
    r->open = open;
    if (!eliminate_cheaply(r)) return NULL;
    for (size_t i = 0; i < COUNT_OF(ATTEMPTS) && r->matrix.state_count > FEW_STATES; i++) {
        size_t edge_limit = ATTEMPTS[i].multiple * edges + ATTEMPTS[i].fill;
        if (failed(r->cx) || !eliminate_traps(r, 2 * edge_limit) ||
            !eliminate_at_a_cost(r, r->work + ATTEMPTS[i].work, edge_limit))
            return NULL;
        size_t steps = ATTEMPTS[i].steps * MAX(edges, FEW_EDGES) / (edge_count(&r->matrix) + 1);
        if (r->matrix.state_count > 1)
            eliminate_by_iteration(r, tolerance, (int)MIN(steps, 4 * ATTEMPTS[i].steps));
    }
    if (failed(r->cx)) return NULL;
    if (!eliminate_at_a_cost(r, 0, 0)) return NULL;
    if (r->matrix.state_count == 1) return substitute_back(r);
    context_fail(r->cx, PLAIN_ERROR,
                 "the steady state could not be proved to 1e-9, as funds mix too slowly among %,u "
                 "addresses; set min_amount to drop dust, or weight by count",
                 size);
    return NULL;
}
