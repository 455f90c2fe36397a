/* From exact amounts by address to participants, and the figures of their concentration. */
#pragma once

#include "source/flows.h"
#include "source/labels.h"

/* Also counts the amounts that are not zero, unless `positive` is NULL. */
Sum holdings_total(const Holdings *holdings, int limbs, size_t *positive);

/* Bits in the marks of an address. Those from FIRST_EXCLUSION up are each one choice of
 * `excluding`. */
enum { MARK_ACTIVE = 1, MARK_ENTITY = 2, MARK_MINT_OR_BURN = 4, FIRST_EXCLUSION = 8 };

/* What holds for every way of counting. */
typedef struct {
    int limbs;
    const uint8_t *marks; /* by address id */
    const Labels *labels;
    const Sum *least; /* an address with less is left out; may be NULL */
    double floor;     /* lists leave out smaller amounts too, unless they are an entity's */
} Roster;

/* One way of counting. Addresses are excluded first, and then merged. */
typedef struct {
    uint8_t excluded; /* marks */
    bool active_only, by_entity;
} Counting;

static inline bool is_enough(const Roster *roster, const uint64_t *amount, int limbs) {
    const uint64_t *least = roster->least ? roster->least->limb : NULL;
    if (!least) return !sum_is_zero(amount, limbs);
    if (limbs == NARROW_LIMBS && narrow_load(amount) < narrow_load(least)) return false;
    return !sum_is_zero(amount, limbs) &&
           sum_compare(sum_widen(amount, limbs).limb, least, WIDE_LIMBS) >= 0;
}

static inline bool is_counted(Counting counting, uint8_t marks) {
    return !(marks & counting.excluded) && (!counting.active_only || marks & MARK_ACTIVE);
}

enum { ELITE_SIZE = 50 };

/* NaN where there is no participant. */
typedef struct {
    double participants, total; /* the total is in the source's units */
    double gini, hhi, nakamoto, top10_share, top1pct_share;
    double label_coverage;           /* the share of addresses that have an entity */
    double elite_share, elite_floor; /* of the ELITE_SIZE largest, and the least of them */
} Figures;

/* The figures for each way of counting, with one sort for all. Runs on any thread. */
bool holdings_measure(Context *cx, const Roster *roster, const Holdings *holdings,
                      const Counting *countings, size_t count, Figures *figures);

/* Those with a positive amount, in no particular order. */
typedef struct {
    size_t count;
    uint32_t *ids; /* of addresses and entities */
    uint64_t *amounts;
    Sum total;
} Participants;

/* An empty list with room for `most`. */
bool participants_allocate(Context *cx, size_t most, int limbs, Participants *list);
bool holdings_list(Context *cx, const Roster *roster, const Holdings *holdings, Counting counting,
                   Participants *participants);
/* The same into an empty list that has room. */
bool holdings_fill(Context *cx, const Roster *roster, const Holdings *holdings, Counting counting,
                   Participants *participants);
/* Their positions, largest exact amount first; ties keep their order. */
uint32_t *participants_order(Context *cx, const Participants *participants, int limbs);
