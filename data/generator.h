/* A synthetic token ledger, told as many small stories around a core of busy accounts.
 *
 * A story's own addresses live only as long as the story, so memory follows the core alone. */
#pragma once

#include "base/random.h"

#include <stdio.h>

enum {
    BLOCK_SECONDS = 12,
    DAY_BLOCKS = 86400 / BLOCK_SECONDS,
    WEEK_BLOCKS = 7 * DAY_BLOCKS,
    WEEKS = 13,
    BLOCKS = WEEKS * WEEK_BLOCKS,
};

typedef uint64_t Id; /* of an address */
typedef Int128 Value;
enum { ZERO_ID, DEAD_ID, DISTRIBUTOR_ID, FIRST_ISSUER_ID };

typedef enum {
    STORY_TRADER,
    STORY_RELAY,
    STORY_HUB_PAIR,
    STORY_BUYER,
    STORY_DEPOSIT,
    STORY_LOOK_ALIKE,
    STORY_RING,
    STORY_AIRDROP,
    STORY_ODDITY,
    STORY_SUPPLY,
    STORY_KINDS
} StoryKind;

enum { MAX_ISSUERS = 7, AIRDROP_BATCH = 100 };

/* A ledger at scale 1. Shares are of the supply. */
typedef struct {
    const char *name;
    double supply, median_amount; /* in tokens */
    double issuer_shares[MAX_ISSUERS], burnt_share, exchange_share, dormant_share;
    double hubs, routers, dormant_holders;
    double partners;                    /* of a trader, on average */
    double trader_repeats, hub_repeats; /* transfers along one edge, on average */
    double leaf_repeats;
    double switch_rate; /* how often a buyer's next purchase is from someone else */
    double keep_rate;   /* how often a buyer never sells */
    double stories[STORY_KINDS];
} Shape;

typedef struct {
    Id from, to;
    Value value;
    uint64_t transaction;
    uint32_t block, log_index;
} Row;

typedef struct {
    uint64_t seed;
    bool full_layout;
    FILE *transfers, *balances, *labels, *planted;
    Random shuffle;
    Row *held; /* rows wait here and leave in random order */
    size_t held_count;
    char dates[WEEKS * 7][12];
} Output;

/* An address that takes part in many stories. Its outflow in week w is added to owed[w], and its
 * inflow taken from owed[w + 1], so the largest running sum is an opening balance that covers every
 * payment. */
typedef struct {
    Value owed[WEEKS + 1];
} Account;

typedef enum { HUB_EXCHANGE, HUB_DEX, HUB_MEV, HUB_DEFI, HUB_BRIDGE, HUB_KINDS } HubKind;

typedef struct {
    const Shape *shape;
    double scale, supply;
    Random random;
    Output *output;
    Id first_hub, first_router, first_trader, first_leaf; /* accounts lie below first_leaf */
    Id next_leaf;
    Account *accounts;
    uint32_t *logs; /* the next log index of each block */
    uint64_t transactions;
} World;

/* output.c */

/* Ends the program with a message. */
_Noreturn void die(const char *problem, const char *subject);
void *allocate(size_t count, size_t size);
/* Creates the four files in `directory`; `transfers` is used instead of the first unless NULL. */
void output_open(Output *output, const char *directory, FILE *transfers);
void output_close(Output *output);
void write_transfer(Output *output, Row row);
/* Writes nothing for a balance of zero. */
void write_balance(Output *output, Id id, Value balance);
void write_label(Output *output, Id id, const char *name, const char *entity, const char *kind);
void write_planted(Output *output, Id id, const char *role, const char *group);

/* world.c */

void world_open(World *world);
/* Writes the labels, and the closing balances of the accounts and dormant holders. */
void world_close(World *world);
/* A count of the shape at the world's scale; at least 1 unless it is 0. */
uint64_t scaled(const World *world, double count);
bool chance(World *world, double probability);
/* From `low` up to, but not including, `high`. */
uint32_t between(World *world, uint32_t low, uint32_t high);
/* Log-normal. */
double spread_around(World *world, double median, double sigma);
/* At least 1, heavy-tailed. */
uint32_t count_around(World *world, double mean);
/* About so many tokens, in base units: a round figure, or one with all its decimals. */
Value value_near(World *world, double tokens);
/* Low ranks are the busiest. */
Id any_hub(World *world);
Id hub_of_kind(World *world, HubKind kind);
Id any_router(World *world);
Id any_trader(World *world);
HubKind hub_kind(const World *world, Id hub);
enum { NAME_SIZE = 48 };
void hub_entity(const World *world, Id hub, char entity[NAME_SIZE]);
/* A transfer in a transaction of its own, or one more in the last transaction. */
void pay(World *world, Id from, Id to, Value value, uint32_t block);
void pay_also(World *world, Id from, Id to, Value value, uint32_t block);

/* stories.c */

void tell_stories(World *world);
