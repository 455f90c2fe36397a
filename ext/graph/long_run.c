#include "graph/long_run.h"

#include "graph/reduction.h"

/* For all iterations together; the rest of 1e-9 is left to rounding. */
#define TOLERANCE 2e-11

typedef struct {
    const Chain *chain;
    LongRun *run;
    Reduction *reduction;
    uint32_t *local; /* by state: its number within its class */
    double tolerance;
} Solver;

typedef struct {
    uint32_t number, size;
    const uint32_t *members;
    size_t edge_count;
    double inflow;
    bool open; /* some edge leaves it */
} Class;

static Class survey_class(const Solver *solver, uint32_t number) {
    const Components *classes = &solver->run->classes;
    const Digraph *graph = &solver->chain->graph;
    Class class = {number, component_size(classes, number),
                   classes->members + classes->first[number], .open = false};
    for (uint32_t i = 0; i < class.size; i++) {
        uint32_t state = class.members[i];
        class.inflow += solver->run->mass[state];
        class.edge_count += out_degree(graph, state);
        for (uint32_t edge = graph->first[state]; !class.open && edge < graph->first[state + 1];
             edge++)
            class.open = classes->of[graph->target[edge]] != number;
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
static bool write_rates(const Solver *solver, const Class *class) {
    const Chain *chain = solver->chain;
    const uint32_t *class_of = solver->run->classes.of;
    RateMatrix *m = reduction_begin(solver->reduction, class->size + class->open,
                                    class->edge_count + class->size);
    if (!m) return false;
    uint32_t end = m->first[0] = 0;
    for (uint32_t i = 0; i < class->size; i++) {
        double inflow = solver->run->mass[class->members[i]];
        solver->local[class->members[i]] = i + class->open;
        if (!class->open || inflow == 0) continue;
        m->target[end] = i + 1;
        m->rates[end++] = scaled(inflow);
    }
    for (uint32_t i = 0; i < class->size; i++) {
        uint32_t state = class->members[i];
        double leak = 0;
        m->first[i + class->open] = end;
        for (uint32_t edge = chain->graph.first[state]; edge < chain->graph.first[state + 1];
             edge++) {
            uint32_t next = chain->graph.target[edge];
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
    for (uint32_t i = 0; i < class->size; i++) {
        uint32_t state = class->members[i];
        Scaled level = scaled_over(levels[i + 1], levels[0]);
        double total = 0;
        for (uint32_t edge = chain->graph.first[state]; edge < chain->graph.first[state + 1];
             edge++) {
            uint32_t next = chain->graph.target[edge];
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
        solver->run->mass[class->members[i]] = class->inflow * scaled_to_double(share);
    }
}

static bool solve_class(const Solver *solver, uint32_t number) {
    Class class = survey_class(solver, number);
    solver->run->period[number] = class.open ? 0 : closed_period(solver, &class);
    if (class.inflow == 0) return true; /* too little reaches it for a double to hold */
    if (!write_rates(solver, &class)) return false;
    const Scaled *levels = reduction_solve(solver->reduction, class.open, solver->tolerance);
    if (!levels) return false;
    (class.open ? pass_through : settle)(solver, &class, levels);
    return true;
}

static void solve_single_state(const Chain *chain, LongRun *run, uint32_t number) {
    uint32_t state = run->classes.members[run->classes.first[number]];
    uint32_t begin = chain->graph.first[state], end = chain->graph.first[state + 1];
    run->period[number] = begin == end;
    if (begin == end) return;
    double total = chain_row_total(chain, state), mass = run->mass[state];
    for (uint32_t edge = begin; edge < end; edge++)
        run->mass[chain->graph.target[edge]] += mass * (chain->weights[edge] / total);
}

static void place_start(const Start *start, double *mass) {
    Scaled total = start->weights ? SCALED_ZERO : scaled(start->count);
    for (uint32_t i = 0; start->weights && i < start->count; i++)
        total = scaled_plus(total, scaled(start->weights[i]));
    double equal = 1.0 / start->count;
    for (uint32_t i = 0; i < start->count; i++)
        mass[start->states[i]] =
            start->weights ? scaled_to_double(scaled_over(scaled(start->weights[i]), total))
                           : equal;
}

bool long_run(Context *cx, const Chain *chain, const Start *start, LongRun *run) {
    const Components *classes = &run->classes;
    if (!strong_components(cx, &chain->graph, start->states, start->count, &run->classes))
        return false;
    run->period = NEW(cx, uint32_t, classes->count);
    run->mass = NEW_ZEROED(cx, double, chain->graph.node_count);
    Context *scratch = context_child(cx);
    if (!scratch) return false;
    Solver solver = {chain, run, reduction_new(scratch),
                     NEW(scratch, uint32_t, chain->graph.node_count), .tolerance = 0};
    if (failed(cx)) return false;
    place_start(start, run->mass);

    /* The same mass may pass through every class that is large enough to be iterated on. */
    uint32_t large = 0;
    for (uint32_t number = 0; number < classes->count; number++)
        large += component_size(classes, number) >= FEW_STATES;
    solver.tolerance = TOLERANCE / MAX(large, 1);
    for (uint32_t number = classes->count; number-- > 0;) {
        if (number % 65536 == 0 && !keep_going(cx)) return false;
        if (component_size(classes, number) == 1)
            solve_single_state(chain, run, number);
        else if (!solve_class(&solver, number))
            return false;
    }
    context_free(scratch);
    return true;
}
