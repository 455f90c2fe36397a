#include "measure/holdings.h"

#include "base/cpu.h"
#include "base/sort.h"
#include "measure/inequality.h"

#include <math.h>

static inline uint32_t id_at(const Holdings *holdings, size_t i) {
    return holdings->ids ? holdings->ids[i] : (uint32_t)i;
}

ALWAYS_INLINE size_t add_up(Holdings holdings, Sum *total, int limbs) {
    Sum sum = {{0}};
    size_t positive = 0;
    for (size_t i = 0; i < holdings.count; i++) {
        sum_add(sum.limb, holdings.amounts + i * limbs, limbs);
        positive += !sum_is_zero(holdings.amounts + i * limbs, limbs);
    }
    *total = sum;
    return positive;
}

Sum holdings_total(const Holdings *holdings, int limbs, size_t *positive) {
    Sum total;
    size_t count = WITH_LIMBS(limbs, add_up, *holdings, &total);
    if (positive) *positive = count;
    return total;
}

/* A position in the holdings, under its entity so that sorting brings an entity's together. */
static uint64_t member_key(const Roster *roster, uint32_t id, size_t position) {
    uint32_t entity =
        roster->marks[id] & MARK_ENTITY ? labels_find(roster->labels, id)->entity : NO_ID;
    return (uint64_t)entity << 32 | position;
}

static void add_participant(Participants *list, uint32_t id, const uint64_t *amount, int limbs) {
    if (!list->count || list->ids[list->count - 1] != id) {
        list->ids[list->count] = id;
        sum_clear(list->amounts + list->count++ * limbs, limbs);
    }
    sum_add(list->amounts + (list->count - 1) * limbs, amount, limbs);
    sum_add(list->total.limb, amount, limbs);
}

/* Adds sorted members, and returns the amount of those that have an entity. */
static double add_members(Participants *list, const Roster *roster, const Holdings *holdings,
                          Counting counting, const uint64_t *members, size_t count) {
    Sum covered = {{0}};
    for (size_t i = 0; i < count; i++) {
        uint32_t position = (uint32_t)members[i], entity = members[i] >> 32;
        uint32_t id = id_at(holdings, position);
        const uint64_t *amount = holdings->amounts + (size_t)position * roster->limbs;
        if (!is_counted(counting, roster->marks[id])) continue;
        if (counting.by_entity && entity != NO_ID) id = entity_id(roster->labels, entity);
        add_participant(list, id, amount, roster->limbs);
        if (entity != NO_ID) sum_add(covered.limb, amount, roster->limbs);
    }
    return sum_to_double(covered.limb, roster->limbs);
}

bool participants_allocate(Context *cx, size_t most, int limbs, Participants *list) {
    *list =
        (Participants){.ids = NEW(cx, uint32_t, most), .amounts = NEW(cx, uint64_t, most * limbs)};
    return list->ids && list->amounts;
}

/* Adds those without an entity, and returns how many others it put in `members`. */
ALWAYS_INLINE size_t add_ordinary(Participants *participants, Roster roster, Holdings holdings,
                                  Counting counting, uint64_t *members, int limbs) {
    Participants list = *participants;
    size_t count = 0;
    for (size_t i = 0; i < holdings.count; i++) {
        const uint64_t *amount = holdings.amounts + i * limbs;
        if (!is_enough(&roster, amount, limbs)) continue;
        uint32_t id = id_at(&holdings, i);
        if (!is_counted(counting, roster.marks[id])) continue;
        if (roster.marks[id] & MARK_ENTITY) {
            members[count++] = member_key(&roster, id, i);
        } else if (!roster.floor || sum_to_double(amount, limbs) >= roster.floor) {
            list.ids[list.count] = id;
            sum_copy(list.amounts + list.count++ * limbs, amount, limbs);
            sum_add(list.total.limb, amount, limbs);
        }
    }
    *participants = list;
    return count;
}

bool holdings_fill(Context *cx, const Roster *roster, const Holdings *holdings, Counting counting,
                   Participants *participants) {
    uint64_t *members = NEW(cx, uint64_t, MIN(holdings->count, roster->labels->count));
    if (!members) return false;
    size_t count = WITH_LIMBS(roster->limbs, add_ordinary, participants, *roster, *holdings,
                              counting, members);
    if (!sort_keys(cx, members, count)) return false;
    add_members(participants, roster, holdings, counting, members, count);
    memory_free(members);
    return true;
}

bool holdings_list(Context *cx, const Roster *roster, const Holdings *holdings, Counting counting,
                   Participants *participants) {
    return participants_allocate(cx, holdings->count, roster->limbs, participants) &&
           holdings_fill(cx, roster, holdings, counting, participants);
}

typedef struct {
    const uint64_t *amounts;
    size_t limbs;
} Amounts;

static int larger_first(void *arg, uint32_t a, uint32_t b) {
    const Amounts *of = arg;
    return sum_compare(of->amounts + b * of->limbs, of->amounts + a * of->limbs, (int)of->limbs);
}

uint32_t *participants_order(Context *cx, const Participants *participants, int limbs) {
    size_t count = participants->count;
    uint32_t *order = NEW(cx, uint32_t, count);
    uint64_t *keys = NEW(cx, uint64_t, count);
    if (!order || !keys) return NULL;
    for (size_t i = 0; i < count; i++) {
        order[i] = (uint32_t)i;
        keys[i] = ~real_key(sum_to_double(participants->amounts + i * limbs, limbs));
    }
    bool sorted = sort_items(cx, keys, order, count) &&
                  sort_by(cx, order, count, larger_first, &(Amounts){participants->amounts, limbs});
    memory_free(keys);
    return sorted ? order : NULL;
}

static double exact_nakamoto(Context *cx, const Roster *roster, const Holdings *holdings,
                             Counting counting) {
    int limbs = roster->limbs;
    Participants all;
    if (!holdings_list(cx, roster, holdings, counting, &all)) return NAN;
    const uint32_t *order = participants_order(cx, &all, limbs);
    Sum top = {{0}}, rest = all.total;
    size_t count = 0;
    for (; order && count < all.count && sum_compare(top.limb, rest.limb, limbs) < 0; count++) {
        sum_add(top.limb, all.amounts + (size_t)order[count] * limbs, limbs);
        sum_subtract(rest.limb, all.amounts + (size_t)order[count] * limbs, limbs);
    }
    memory_free(all.ids);
    memory_free(all.amounts);
    memory_free((void *)order);
    return (double)count;
}

/* Holdings in two parts: ordinary addresses, which every counting takes as they are, and members,
 * which some counting excludes or merges. */
typedef struct {
    Context *cx;
    const Roster *roster;
    const Holdings *holdings;
    uint64_t *keys; /* of the ordinary ones: the amount's bits as a double, then whether active */
    size_t ordinary;
    uint64_t *members;
    size_t member_count;
    Ranked ranked[2]; /* the ordinary ones: all, and the active */
    Participants few;
    double *few_values;
} Split;

/* An amount that is not enough becomes zero. */
static void convert_amounts(const Roster *roster, const uint64_t *amounts, size_t count,
                            double *values) {
    int limbs = roster->limbs;
    sums_to_doubles(amounts, count, limbs, values);
    for (size_t i = 0; roster->least && i < count; i++)
        values[i] *= is_enough(roster, amounts + i * limbs, limbs);
}

static void split_amounts(Split *split, uint8_t special) {
    enum { STEP = 256 };
    const Roster *roster = split->roster;
    const Holdings holdings = *split->holdings;
    uint64_t *key = split->keys;
    for (size_t done = 0; done < holdings.count; done += STEP) {
        size_t count = MIN(STEP, holdings.count - done);
        double values[STEP];
        uint8_t gathered[STEP];
        const uint8_t *marks = holdings.ids ? gathered : roster->marks + done;
        convert_amounts(roster, holdings.amounts + done * roster->limbs, count, values);
        for (size_t i = 0; holdings.ids && i < count; i++)
            gathered[i] = roster->marks[holdings.ids[done + i]];
        for (size_t i = 0; i < count; i++) {
            uint64_t bits;
            memcpy(&bits, &values[i], sizeof bits);
            *key = bits << 1 | (marks[i] & MARK_ACTIVE);
            if (__builtin_expect(!(marks[i] & special), 1))
                key += bits != 0;
            else if (bits)
                split->members[split->member_count++] =
                    member_key(roster, id_at(&holdings, done + i), done + i);
        }
    }
    split->ordinary = key - split->keys;
}

/* The values of all take the keys' place. */
static bool rank_ordinary(Split *split, bool with_active) {
    uint64_t *keys = split->keys;
    double *active = with_active ? NEW(split->cx, double, split->ordinary + 1) : NULL;
    if (failed(split->cx) || !sort_keys(split->cx, keys, split->ordinary)) return false;
    size_t active_count = 0;
    for (size_t i = 0; i < split->ordinary; i++) {
        uint64_t bits = keys[i] >> 1;
        if (active) memcpy(&active[active_count], &bits, sizeof bits);
        active_count += keys[i] & MARK_ACTIVE;
        memcpy(&keys[i], &bits, sizeof bits);
    }
    return ranked_summarise(split->cx, (void *)keys, split->ordinary, &split->ranked[0]) &&
           (!active || ranked_summarise(split->cx, active, active_count, &split->ranked[1]));
}

static bool measure(Split *split, Counting counting, Figures *figures) {
    Participants *few = &split->few;
    int limbs = split->roster->limbs;
    few->count = 0;
    double covered = add_members(few, split->roster, split->holdings, counting, split->members,
                                 split->member_count);
    sums_to_doubles(few->amounts, few->count, limbs, split->few_values);
    if (!sort_reals(split->cx, split->few_values, few->count)) return false;

    Population all = {&split->ranked[counting.active_only], split->few_values, few->count};
    size_t size = population_size(&all);
    double total = population_total(&all);
    bool too_close;
    double nakamoto = (double)population_fewest(&all, total / 2, &too_close);
    if (size && too_close)
        nakamoto = exact_nakamoto(split->cx, split->roster, split->holdings, counting);
    *figures = (Figures){(double)size,
                         total,
                         population_gini(&all),
                         population_hhi(&all),
                         size ? nakamoto : NAN,
                         population_top_share(&all, 10),
                         population_top_share(&all, (size + 99) / 100),
                         size ? fmin(covered / total, 1) : NAN,
                         population_top_share(&all, ELITE_SIZE),
                         size ? population_least_of_top(&all, ELITE_SIZE) : NAN};
    return !failed(split->cx);
}

bool holdings_measure(Context *cx, const Roster *roster, const Holdings *holdings,
                      const Counting *countings, size_t count, Figures *figures) {
    uint8_t special = MARK_ENTITY;
    bool with_active = false;
    for (size_t i = 0; i < count; i++) {
        special |= countings[i].excluded;
        with_active |= countings[i].active_only;
    }
    Context *scratch = context_child(cx);
    if (!scratch) return false;
    size_t most_members = MIN(holdings->count, roster->labels->count);
    Split split = {scratch,
                   roster,
                   holdings,
                   NEW(scratch, uint64_t, holdings->count + 1),
                   .members = NEW(scratch, uint64_t, most_members),
                   .few_values = NEW(scratch, double, most_members)};
    bool going = split.keys && split.members && split.few_values &&
                 participants_allocate(scratch, most_members, roster->limbs, &split.few);
    if (going) split_amounts(&split, special);
    going = going && sort_keys(scratch, split.members, split.member_count) &&
            rank_ordinary(&split, with_active);
    for (size_t i = 0; going && i < count; i++) going = measure(&split, countings[i], &figures[i]);
    context_free(scratch);
    return going;
}
