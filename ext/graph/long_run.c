#include "graph/long_run.h"

#include "graph/drainage.h"
#include "graph/ranges.h"
#include "graph/reduction.h"

#include <string.h>

/* For drainage, and for all later iterations together; the rest of 1e-9 is left to rounding. */
#define TOLERANCE 2e-11

enum { FEWEST_DRAINED_EDGES = 4096 }; /* a smaller chain is solved class by class in no time */

/* Most of a ledger's addresses are absorbing, so the solver works on the others alone: the senders.
 * All of a sender's steps to absorbing states are one exit. */
typedef struct {
    Context *cx;
    Chain *chain;
    const uint8_t *drainage; /* by state, if the chain was drained: only those that hold are left */
    uint32_t *names;         /* by sender: its state in the whole chain */
    double *exits;           /* by sender: the weight of its exit */
    double *exited;          /* and the mass that takes it */
    LongRun *run;
    Reduction *reduction;
    uint32_t *local; /* by sender: its number within its class */
    double tolerance;
} Solver;

static double sent_weight(const Solver *solver, uint32_t state) {
    return chain_row_total(solver->chain, state) + solver->exits[state];
}

typedef struct {
    uint32_t number, size;
    const uint32_t *members;
    long double inflow; /* a sum of many equal parts */
    bool open;          /* some edge leaves it */
} Class;

static Class find_class(const Solver *solver, uint32_t number) {
    const Components *classes = &solver->run->classes;
    const Digraph *graph = &solver->chain->graph;
    Class class = {number, component_size(classes, number),
                   classes->members + classes->first[number], .open = false};
    for (uint32_t i = 0; i < class.size && !class.open; i++) {
        uint32_t state = class.members[i];
        class.open = solver->exits[state] > 0;
        for (uint32_t edge = graph->first[state]; edge < graph->first[state + 1]; edge++)
            class.open |= classes->of[graph->target[edge]] != number;
    }
    return class;
}

static uint32_t common_divisor(uint32_t a, uint32_t b) {
    while (b) {
        uint32_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Members are in depth-first order, so each but the first follows one that steps to it. */
static uint32_t closed_period(const Solver *solver, const Class *class) {
    const Digraph *graph = &solver->chain->graph;
    uint32_t *depth = solver->local, period = 0;
    for (uint32_t i = 0; i < class->size; i++) depth[class->members[i]] = i ? NO_ID : 0;
    for (uint32_t i = 0; i < class->size && period != 1; i++) {
        uint32_t state = class->members[i], next = depth[state] + 1;
        for (uint32_t edge = graph->first[state]; edge < graph->first[state + 1]; edge++) {
            uint32_t *known = &depth[graph->target[edge]];
            if (*known == NO_ID) *known = next;
            period = common_divisor(MAX(next, *known) - MIN(next, *known), period);
        }
    }
    return period;
}

/* An open class becomes irreducible with one more state, the outside, which takes what leaves and
 * supplies what enters. */
static bool write_rates(const Solver *solver, Class *class) {
    const Chain *chain = solver->chain;
    const uint32_t *class_of = solver->run->classes.of;
    size_t most_edges = 2 * (size_t) class->size;
    for (uint32_t i = 0; i < class->size; i++)
        most_edges += out_degree(&chain->graph, class->members[i]);
    RateMatrix *m = reduction_begin(solver->reduction, class->size + class->open, most_edges);
    if (!m) return false;
    uint32_t end = m->first[0] = 0;
    for (uint32_t i = 0; i < class->size; i++) {
        double inflow = solver->run->mass[class->members[i]];
        solver->local[class->members[i]] = i + class->open;
        class->inflow += inflow;
        if (!class->open || inflow == 0) continue;
        m->target[end] = i + 1;
        m->rates[end++] = scaled(inflow);
    }
    for (uint32_t i = 0; i < class->size; i++) {
        if (!still_going(solver->cx, i)) return false;
        uint32_t state = class->members[i];
        double leak = solver->exits[state];
        m->first[i + class->open] = end;
        for (uint32_t edge = chain->graph.first[state]; edge < chain->graph.first[state + 1];
             edge++) {
            uint32_t next = chain->graph.target[edge];
            PREFETCH_TARGET(class_of, &chain->graph, edge, chain->graph.edge_count);
            PREFETCH_TARGET(solver->local, &chain->graph, edge, chain->graph.edge_count);
            if (class_of[next] != class->number) {
                leak += chain->weights[edge];
                continue;
            }
            m->target[end] = solver->local[next];
            m->rates[end++] = scaled(chain->weights[edge]);
        }
        if (leak == 0) continue;
        m->target[end] = 0;
        m->rates[end++] = scaled(leak);
    }
    m->first[m->state_count] = end;
    return true;
}

static void pass_through(const Solver *solver, const Class *class, const Scaled *levels) {
    const Chain *chain = solver->chain;
    LongRun *run = solver->run;
    for (uint32_t i = 0; i < class->size && still_going(solver->cx, i); i++) {
        uint32_t state = class->members[i];
        Scaled level = scaled_over(levels[i + 1], levels[0]);
        double total = solver->exits[state];
        solver->exited[state] = scaled_to_double(scaled_times(level, scaled(total)));
        for (uint32_t edge = chain->graph.first[state]; edge < chain->graph.first[state + 1];
             edge++) {
            uint32_t next = chain->graph.target[edge];
            PREFETCH_TARGET(run->classes.of, &chain->graph, edge, chain->graph.edge_count);
            total += chain->weights[edge];
            if (run->classes.of[next] != class->number)
                run->mass[next] +=
                    scaled_to_double(scaled_times(level, scaled(chain->weights[edge])));
        }
        run->mass[state] = scaled_to_double(scaled_times(level, scaled(total)));
    }
}

static Scaled outflow(const Solver *solver, uint32_t state, Scaled level) {
    return scaled_times(level, scaled(chain_row_total(solver->chain, state)));
}

static void settle(const Solver *solver, const Class *class, const Scaled *levels) {
    Scaled total = SCALED_ZERO;
    for (uint32_t i = 0; i < class->size; i++)
        total = scaled_plus(total, outflow(solver, class->members[i], levels[i]));
    for (uint32_t i = 0; i < class->size; i++) {
        Scaled share = scaled_over(outflow(solver, class->members[i], levels[i]), total);
        solver->run->mass[class->members[i]] = (double)class->inflow * scaled_to_double(share);
    }
}

/* A large class is read faster in ascending order than depth first. But where mass takes long to
 * leave, the depth-first order helps the iteration carry it round long cycles. */
static void sort_members(const Solver *solver, const Class *class) {
    const Components *classes = &solver->run->classes;
    uint32_t count = solver->chain->graph.node_count,
             *members = classes->members + classes->first[class->number];
    if (class->size < FEW_STATES || class->size < count / 64) return;
    uint32_t exits = 0;
    for (uint32_t i = 0; i < class->size; i++) exits += solver->exits[members[i]] > 0;
    if (exits < class->size / 100) return;
    for (uint32_t state = 0, found = 0; found < class->size; state++) {
        members[found] = state;
        found += classes->of[state] == class->number;
    }
}

static bool solve_class(const Solver *solver, uint32_t number) {
    Class class = find_class(solver, number);
    solver->run->period[number] = class.open ? 0 : closed_period(solver, &class);
    sort_members(solver, &class);
    if (!write_rates(solver, &class)) return false;
    if (class.inflow == 0) return true; /* too little reaches it for a double to hold */
    const Scaled *levels = reduction_solve(solver->reduction, class.open, solver->tolerance);
    if (!levels) return false;
    (class.open ? pass_through : settle)(solver, &class, levels);
    return !failed(solver->cx);
}

static void pass_single_state(const Solver *solver, uint32_t number) {
    const Chain *chain = solver->chain;
    LongRun *run = solver->run;
    uint32_t state = run->classes.members[run->classes.first[number]];
    double total = sent_weight(solver, state), mass = run->mass[state];
    run->period[number] = 0;
    solver->exited[state] = mass * (solver->exits[state] / total);
    for (uint32_t edge = chain->graph.first[state]; edge < chain->graph.first[state + 1]; edge++)
        run->mass[chain->graph.target[edge]] += mass * (chain->weights[edge] / total);
}

static bool solve_classes(Context *cx, Solver *solver) {
    const Components *classes = &solver->run->classes;
    /* The same mass may pass through every class that is large enough to be iterated on. */
    uint32_t large = 0;
    for (uint32_t number = 0; number < classes->count; number++)
        large += component_size(classes, number) >= FEW_STATES;
    solver->tolerance = TOLERANCE / MAX(large, 1);
    for (uint32_t number = classes->count; number-- > 0;) {
        if (!still_going(cx, number)) return false;
        if (component_size(classes, number) == 1)
            pass_single_state(solver, number);
        else if (!solve_class(solver, number))
            return false;
    }
    return true;
}

/* Sets each state's number among the senders, or NO_ID. */
static bool extract_senders(Context *cx, const Chain *whole, uint32_t *numbers, Solver *solver) {
    const Digraph *graph = &whole->graph;
    uint32_t count = 0, end = 0;
    for (uint32_t state = 0; state < graph->node_count && still_going(cx, state); state++) {
        uint32_t sends = solver->drainage ? solver->drainage[state] == STATE_HOLDS
                                          : out_degree(graph, state) > 0;
        numbers[state] = count | (sends - 1);
        count += sends;
    }
    uint32_t *first = NEW(cx, uint32_t, count + 1), *target = NEW(cx, uint32_t, graph->edge_count);
    uint32_t *names = solver->names = NEW(cx, uint32_t, count + 1);
    double *weights = NEW(cx, double, graph->edge_count);
    solver->exits = NEW(cx, double, count);
    if (failed(cx)) return false;
    for (uint32_t state = 0; state < graph->node_count && still_going(cx, state); state++)
        names[MIN(numbers[state], count)] = state;
    if (failed(cx)) return false;
    for (uint32_t sender = 0; sender < count && still_going(cx, sender); sender++) {
        double exit = 0;
        first[sender] = end;
        for (uint32_t edge = graph->first[names[sender]]; edge < graph->first[names[sender] + 1];
             edge++) {
            PREFETCH_TARGET(numbers, graph, edge, graph->edge_count);
            uint32_t next = numbers[graph->target[edge]];
            target[end] = next;
            weights[end] = whole->weights[edge];
            exit += whole->weights[edge] * (next == NO_ID);
            end += next != NO_ID;
        }
        solver->exits[sender] = exit;
    }
    first[count] = end;
    *solver->chain = (Chain){{count, end, first, target}, weights};
    return !failed(cx);
}

static void place_start(const Start *start, double *mass) {
    Scaled total = SCALED_ZERO;
    for (uint32_t i = 0; start->weights && i < start->count; i++)
        total = scaled_plus(total, scaled(start->weights[i]));
    double equal = 1.0 / start->count;
    for (uint32_t i = 0; i < start->count; i++)
        mass[start->states[i]] =
            start->weights ? scaled_to_double(scaled_over(scaled(start->weights[i]), total))
                           : equal;
}

/* Of the senders that the start reaches. */
static bool find_classes(Context *cx, const Solver *solver, const Start *start,
                         const uint32_t *numbers) {
    const Digraph *graph = &solver->chain->graph;
    uint32_t count = 0, *roots = NULL;
    if (!solver->drainage && !(roots = NEW(cx, uint32_t, graph->node_count + 1))) return false;
    for (uint32_t i = 0; roots && i < start->count; i++) {
        roots[count] = numbers[start->states[i]];
        count += roots[count] != NO_ID;
    }
    bool found = strong_components(cx, graph, roots, count, &solver->run->classes);
    memory_free(roots);
    return found;
}

/* As far as is known before the senders are solved. */
static void classify_states(const Solver *solver, const Start *start, uint32_t state_count,
                            uint32_t *class_of) {
    uint32_t absorbing = solver->run->classes.count;
    if (solver->drainage) {
        const uint32_t classes[] = {[STATE_UNREACHED] = NO_ID,
                                    [STATE_ABSORBS] = absorbing,
                                    [STATE_DRAINS] = absorbing + 1,
                                    [STATE_HOLDS] = NO_ID};
        for (uint32_t state = 0; state < state_count; state++)
            class_of[state] = classes[solver->drainage[state]];
        return;
    }
    memset(class_of, 0xff, state_count * sizeof *class_of);
    for (uint32_t i = 0; i < start->count; i++) class_of[start->states[i]] = absorbing;
}

/* Shares out the exits. That spoils the senders' entries, so those are written last. */
static void return_to_whole(const Solver *solver, const Chain *whole, const Start *start,
                            LongRun *run) {
    const Digraph *graph = &whole->graph;
    const Components *classes = &solver->run->classes;
    uint32_t *class_of = run->classes.of, absorbing = classes->count;
    uint32_t count = solver->chain->graph.node_count;
    classify_states(solver, start, graph->node_count, class_of);
    for (uint32_t sender = 0; sender < count; sender++) {
        if (classes->of[sender] == NO_ID || solver->exits[sender] == 0) continue;
        uint32_t state = solver->names[sender];
        double rate = solver->exited[sender] / solver->exits[sender];
        for (uint32_t edge = graph->first[state]; edge < graph->first[state + 1]; edge++) {
            PREFETCH_TARGET(class_of, graph, edge, graph->edge_count);
            PREFETCH_TARGET(run->mass, graph, edge, graph->edge_count);
            class_of[graph->target[edge]] = absorbing;
            run->mass[graph->target[edge]] += rate * whole->weights[edge];
        }
    }
    for (uint32_t sender = 0; sender < count; sender++) {
        class_of[solver->names[sender]] = classes->of[sender];
        run->mass[solver->names[sender]] = solver->run->mass[sender];
    }
    run->classes = (Components){classes->count, class_of, classes->first, classes->members};
    for (uint32_t at = 0; at < classes->first[classes->count]; at++)
        classes->members[at] = solver->names[classes->members[at]];
    run->period[absorbing] = 1;
    run->period[absorbing + 1] = 0;
}

bool long_run(Context *cx, const Chain *chain, const Start *start, LongRun *run) {
    Context *scratch = context_child(cx);
    if (!scratch) return false;
    Chain senders;
    LongRun inner;
    Solver solver = {cx, .chain = &senders, .run = &inner, .reduction = reduction_new(scratch)};
    run->mass = zeroed_in_ranges(cx, chain->graph.node_count, sizeof *run->mass);
    if (failed(cx)) return false;
    place_start(start, run->mass);
    if (chain->graph.edge_count >= FEWEST_DRAINED_EDGES)
        solver.drainage = drain(scratch, chain, start, TOLERANCE, run->mass);
    uint32_t *numbers = run->classes.of = NEW(cx, uint32_t, chain->graph.node_count);
    if (failed(cx) || !extract_senders(scratch, chain, numbers, &solver)) return false;

    uint32_t count = senders.graph.node_count;
    solver.local = NEW(scratch, uint32_t, count);
    solver.exited = NEW_ZEROED(scratch, double, count);
    inner.mass = NEW(scratch, double, count);
    inner.period = run->period = NEW(cx, uint32_t, count + 2);
    if (failed(cx)) return false;
    for (uint32_t sender = 0; sender < count; sender++)
        inner.mass[sender] = run->mass[solver.names[sender]];
    if (!find_classes(cx, &solver, start, numbers) || !solve_classes(cx, &solver)) return false;
    if (keep_going(cx)) return_to_whole(&solver, chain, start, run);
    context_free(scratch);
    return keep_going(cx);
}
