#include "base/parallel.h"

#include "base/context_internal.h"
#include "base/sqlite.h"

#include <signal.h>
#include <time.h>

typedef void Job(void *arg, int worker);

struct Team {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t caller, threads[MAX_THREADS];
    int size, numbered;
    Job *job; /* NULL once the caller has run out of work: latecomers stay out */
    void *arg;
    atomic_uint round, working;
    atomic_bool busy;
    bool ending;
};

enum { SPINS = 2000, POLL_NANOSECONDS = 10 * 1000 * 1000 };

/* Waking a sleeping thread takes longer than many steps of an iteration, so look briefly first. */
static void spin_while(const atomic_uint *value, unsigned unwanted) {
    for (int i = 0; i < SPINS && *value == unwanted; i++) {
#ifdef __x86_64__
        __builtin_ia32_pause();
#endif
    }
}

/* The calling thread wakes now and then, since only it can notice an interrupt. */
static void wait_and_poll(Context *cx, pthread_cond_t *changed, pthread_mutex_t *lock) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_nsec += POLL_NANOSECONDS;
    deadline.tv_sec += deadline.tv_nsec / 1000000000;
    deadline.tv_nsec %= 1000000000;
    if (pthread_cond_timedwait(changed, lock, &deadline) == 0) return;
    pthread_mutex_unlock(lock);
    keep_going(cx);
    pthread_mutex_lock(lock);
}

static void *serve(void *arg) {
    Team *team = arg;
    unsigned seen = 0;
    pthread_mutex_lock(&team->lock);
    int worker = ++team->numbered;
    while (!team->ending) {
        if (team->round == seen) {
            pthread_cond_wait(&team->changed, &team->lock);
            continue;
        }
        seen = team->round;
        Job *job = team->job;
        if (!job) continue;
        team->working++;
        pthread_mutex_unlock(&team->lock);
        job(team->arg, worker);
        pthread_mutex_lock(&team->lock);
        team->working--;
        pthread_cond_broadcast(&team->changed);
        pthread_mutex_unlock(&team->lock);
        spin_while(&team->round, seen);
        pthread_mutex_lock(&team->lock);
    }
    pthread_mutex_unlock(&team->lock);
    return NULL;
}

bool thread_start(pthread_t *thread, void *(*run)(void *arg), void *arg) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(thread, NULL, run, arg) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

/* Fewer threads than asked for, or none, only make the call slower. */
static Team *team_start(int workers) {
    Team *team = sqlite3_malloc(sizeof *team);
    if (!team) return NULL;
    *team = (Team){.caller = pthread_self()};
    pthread_mutex_init(&team->lock, NULL);
    pthread_cond_init(&team->changed, NULL);
    while (team->size < workers && thread_start(&team->threads[team->size], serve, team))
        team->size++;
    return team;
}

void team_end(Team *team) {
    pthread_mutex_lock(&team->lock);
    team->ending = true;
    team->round++;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
    for (int i = 0; i < team->size; i++) pthread_join(team->threads[i], NULL);
    pthread_cond_destroy(&team->changed);
    pthread_mutex_destroy(&team->lock);
    sqlite3_free(team);
}

bool team_has_this_thread(const Team *team) {
    return !pthread_equal(team->caller, pthread_self());
}

int thread_count(const Context *cx) {
    return MIN(MAX(cx->root->host.threads, 1), MAX_THREADS);
}

/* Runs `job` on the caller and on whichever workers arrive before the caller is done. */
static void team_run(Context *cx, Job *job, void *arg) {
    Root *root = cx->root;
    if (!root->team && thread_count(cx) > 1) root->team = team_start(thread_count(cx) - 1);
    Team *team = root->team;
    if (!team || atomic_exchange(&team->busy, true)) {
        job(arg, 0);
        return;
    }
    pthread_mutex_lock(&team->lock);
    team->job = job;
    team->arg = arg;
    team->round++;
    pthread_cond_broadcast(&team->changed);
    pthread_mutex_unlock(&team->lock);
    job(arg, 0);
    spin_while(&team->working, 1);
    pthread_mutex_lock(&team->lock);
    team->job = NULL;
    while (team->working) wait_and_poll(cx, &team->changed, &team->lock);
    pthread_mutex_unlock(&team->lock);
    team->busy = false;
}

typedef struct {
    Context *cx;
    size_t tasks;
    atomic_size_t next;
    void (*run)(void *arg, size_t task, int worker);
    void *arg;
} Loop;

static void take_tasks(void *arg, int worker) {
    Loop *loop = arg;
    for (size_t task; (task = loop->next++) < loop->tasks && keep_going(loop->cx);)
        loop->run(loop->arg, task, worker);
}

bool parallel_for(Context *cx, size_t tasks, void (*run)(void *arg, size_t task, int worker),
                  void *arg) {
    Loop loop = {.cx = cx, .tasks = tasks, .run = run, .arg = arg};
    if (tasks > 1)
        team_run(cx, take_tasks, &loop);
    else
        take_tasks(&loop, 0);
    return !failed(cx);
}

typedef struct {
    Context *cx;
    const Stage *stages;
    int stage_count;
    void *arg;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    atomic_uint changes;
    size_t oldest, end;      /* the items under way start at `oldest`; `end` does not exist */
    size_t stop;             /* the caller works alone until `oldest` reaches this */
    size_t turn[MAX_STAGES]; /* the item that each stage that keeps order takes next */
    int stage[PIPELINE_SLOTS];
    bool running[PIPELINE_SLOTS];
} Pipeline;

/* The caller first does what only it can; otherwise older items come first, while their data is
 * still in the cache. */
static bool choose_item(const Pipeline *line, int worker, size_t *chosen) {
    bool found = false;
    size_t limit = MIN(MIN(line->oldest + PIPELINE_SLOTS, line->end), line->stop);
    for (size_t item = line->oldest; item < limit; item++) {
        int stage = line->stage[item % PIPELINE_SLOTS];
        if (line->running[item % PIPELINE_SLOTS] || stage == line->stage_count) continue;
        StageMode mode = line->stages[stage].mode;
        if (mode != STAGE_PARALLEL && line->turn[stage] != item) continue;
        if (mode == STAGE_OWNER && worker != 0) continue;
        if (!found || mode == STAGE_OWNER) *chosen = item;
        found = true;
        if (mode == STAGE_OWNER) break;
    }
    return found;
}

static void advance_item(Pipeline *line, size_t item) {
    int slot = item % PIPELINE_SLOTS, stage = line->stage[slot];
    line->running[slot] = true;
    pthread_mutex_unlock(&line->lock);
    bool exists = keep_going(line->cx) && line->stages[stage].run(line->arg, item, slot);
    pthread_mutex_lock(&line->lock);
    line->running[slot] = false;
    if (stage == 0 && !exists) {
        line->end = item;
    } else {
        line->stage[slot]++;
        line->turn[stage]++;
    }
    while (line->stage[line->oldest % PIPELINE_SLOTS] == line->stage_count)
        line->stage[line->oldest++ % PIPELINE_SLOTS] = 0;
    line->changes++;
    pthread_cond_broadcast(&line->changed);
}

static void await_change(Pipeline *line, int worker) {
    unsigned seen = line->changes;
    pthread_mutex_unlock(&line->lock);
    spin_while(&line->changes, seen);
    pthread_mutex_lock(&line->lock);
    if (line->changes != seen) return;
    if (worker == 0)
        wait_and_poll(line->cx, &line->changed, &line->lock);
    else
        pthread_cond_wait(&line->changed, &line->lock);
}

static void take_items(void *arg, int worker) {
    Pipeline *line = arg;
    pthread_mutex_lock(&line->lock);
    while (line->oldest < MIN(line->end, line->stop) && !failed(line->cx)) {
        size_t item = 0;
        if (choose_item(line, worker, &item))
            advance_item(line, item);
        else
            await_change(line, worker);
    }
    line->changes++;
    pthread_cond_broadcast(&line->changed);
    pthread_mutex_unlock(&line->lock);
}

double seconds_now(void) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + (double)clock.tv_nsec * 1e-9;
}

bool pipeline_run(Context *cx, const Stage *stages, int stage_count, void *arg) {
    Pipeline line = {cx, stages, stage_count, arg, .end = SIZE_MAX, .stop = 0};
    pthread_mutex_init(&line.lock, NULL);
    pthread_cond_init(&line.changed, NULL);
    /* A small input is over before a thread would have started. */
    double start = seconds_now();
    do {
        line.stop++;
        take_items(&line, 0);
    } while (line.oldest < line.end && !failed(cx) &&
             (line.stop < 2 || (!cx->root->team && seconds_now() - start < 400e-6)));
    line.stop = SIZE_MAX;
    if (line.oldest < line.end && !failed(cx)) team_run(cx, take_items, &line);
    pthread_cond_destroy(&line.changed);
    pthread_mutex_destroy(&line.lock);
    return !failed(cx);
}
