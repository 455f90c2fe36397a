/* What happens in the ledger. Within a story an address pays only in a later block than it was
 * paid, so the order of rows within a block never matters.
 *
 * Draws are made in statements of their own, because C leaves the order of arguments open. */
#include "generator.h"

#include <math.h>

enum {
    LAST_START = BLOCKS - 8, /* leaves room for a few steps of one block */
    COMMUNITY = 64,          /* neighbouring traders, who prefer each other */
    AIRDROP_WEEK = 6,
    SWEEP_BLOCKS = 600, /* a deposit is forwarded within two hours */
    MAX_RING = 8,
};

static uint32_t any_block(World *world) {
    return between(world, 0, LAST_START);
}

/* The size of one party's transfers, in tokens. */
static double usual_amount(World *world, double times_median) {
    double tokens = spread_around(world, world->shape->median_amount * times_median, 2);
    return fmin(tokens, 100 * times_median * world->shape->median_amount);
}

static Value amount_like(World *world, double usual) {
    return value_near(world, spread_around(world, usual, 1.2));
}

static Value any_amount(World *world) {
    return amount_like(world, usual_amount(world, 1));
}

static Value part_of(World *world, Value value, uint32_t low_percent, uint32_t high_percent) {
    return value * between(world, low_percent, high_percent) / 100;
}

static void pay_through(World *world, Id from, Id middle, Id to, Value value, uint32_t block) {
    pay(world, from, middle, value, block);
    pay(world, middle, to, value, block + 1);
}

/* Repeated transfers along one edge or, unless `middle` is ZERO_ID, along two. */
static void pay_often(World *world, Id from, Id middle, Id to, double usual, double repeats) {
    for (uint32_t left = count_around(world, repeats); left > 0; left--) {
        Value value = amount_like(world, usual);
        uint32_t block = any_block(world);
        if (middle == ZERO_ID)
            pay(world, from, to, value, block);
        else
            pay_through(world, from, middle, to, value, block);
    }
}

static Id neighbour_of(World *world, Id trader) {
    Id first = trader - (trader - world->first_trader) % COMMUNITY;
    return first + between(world, 0, MIN(COMMUNITY, world->first_leaf - first));
}

static Id any_account(World *world) {
    return chance(world, 0.6) ? any_hub(world) : any_trader(world);
}

static void tell_trader(World *world, uint64_t number) {
    Id trader = world->first_trader + number;
    double usual = usual_amount(world, 1), partners = world->shape->partners;
    uint32_t count = (uint32_t)(partners / 2) + count_around(world, partners - floor(partners / 2));
    for (uint32_t i = 0; i < count; i++) {
        Id router = chance(world, 0.15) ? any_router(world) : ZERO_ID;
        Id partner = router != ZERO_ID     ? hub_of_kind(world, HUB_DEX)
                     : chance(world, 0.35) ? neighbour_of(world, trader)
                                           : any_account(world);
        if (partner == trader) continue;
        pay_often(world, i % 2 ? trader : partner, router, i % 2 ? partner : trader, usual,
                  world->shape->trader_repeats);
    }
}

/* A small wallet that passes on all it gets: like a router in balance, but not in reach. */
static void tell_relay(World *world, uint64_t number) {
    (void)number;
    Id relay = world->next_leaf++;
    double usual = usual_amount(world, 1);
    for (uint32_t routes = between(world, 2, 4); routes > 0; routes--) {
        Id from = any_account(world), to = any_trader(world);
        pay_often(world, from, relay, to, usual, world->shape->trader_repeats);
    }
}

static void tell_hub_pair(World *world, uint64_t number) {
    (void)number;
    Id one = any_hub(world), other = any_hub(world);
    if (one == other) return;
    double usual = usual_amount(world, 5);
    pay_often(world, one, ZERO_ID, other, usual, world->shape->hub_repeats);
    pay_often(world, other, ZERO_ID, one, usual, world->shape->hub_repeats);
}

static void sell(World *world, Id seller, Value value, uint32_t block) {
    Id pool = hub_of_kind(world, HUB_DEX);
    if (chance(world, 0.3))
        pay_through(world, seller, any_router(world), pool, value, block);
    else
        pay(world, seller, pool, value, block);
}

/* Buys, then keeps the tokens, sells them, or hands them to a new wallet that chooses again. */
static void tell_buyer(World *world, uint64_t number) {
    (void)number;
    Id owner = world->next_leaf++, source = any_account(world);
    uint32_t first = any_block(world), end = MIN(first + WEEK_BLOCKS, LAST_START), block = first;
    double usual = usual_amount(world, 0.3);
    Value held = 0;
    for (uint32_t left = count_around(world, world->shape->leaf_repeats); left > 0; left--) {
        Value value = amount_like(world, usual);
        uint32_t bought = between(world, first, end);
        pay(world, source, owner, value, bought);
        if (chance(world, world->shape->switch_rate)) source = any_account(world);
        held += value;
        block = MAX(block, bought);
    }
    while (!chance(world, world->shape->keep_rate)) {
        block += 1 + (uint32_t)fmin(spread_around(world, 300, 2.5), BLOCKS);
        if (block >= LAST_START) break;
        if (chance(world, 0.8)) {
            Value sold = chance(world, 0.9) ? held : part_of(world, held, 10, 90);
            sell(world, owner, sold, block);
            held -= sold;
            break;
        }
        pay(world, owner, world->next_leaf, held, block);
        owner = world->next_leaf++;
    }
    write_balance(world->output, owner, held);
}

/* One customer pays in, now and then in two parts, and the exchange soon sweeps the whole. */
static void tell_deposit(World *world, uint64_t number) {
    (void)number;
    Id deposit = world->next_leaf++, exchange = hub_of_kind(world, HUB_EXCHANGE);
    Id customer = chance(world, 0.5) ? any_trader(world) : world->next_leaf++;
    uint32_t visits = count_around(world, world->shape->leaf_repeats), span = BLOCKS / visits;
    double usual = usual_amount(world, 1);
    for (uint32_t visit = 0; visit < visits; visit++) {
        uint32_t block = visit * span + between(world, 0, span - SWEEP_BLOCKS);
        Value value = amount_like(world, usual);
        Value second_part = chance(world, 0.05) ? part_of(world, value, 10, 90) : 0;
        pay(world, customer, deposit, value - second_part, block);
        if (second_part) pay(world, customer, deposit, second_part, block + 1);
        pay(world, deposit, exchange, value, block + between(world, 2, SWEEP_BLOCKS));
    }
    char entity[NAME_SIZE];
    hub_entity(world, exchange, entity);
    write_planted(world->output, deposit, "deposit", entity);
}

/* Breaks one rule of a deposit address. */
static void tell_look_alike(World *world, uint64_t number) {
    enum { TWO_EXCHANGES, KEEPS_PART, WAITS, PAYS_POOL, PAID_BY_EXCHANGE, FLAWS };
    static const char *const WORDS[FLAWS] = {"two_exchanges", "keeps_part", "waits", "pays_pool",
                                             "paid_by_exchange"};
    /* The first two exchange wallets belong to different entities. */
    const Id exchanges[2] = {world->first_hub, world->first_hub + 2};
    int flaw = (int)(number % FLAWS);
    Id wallet = world->next_leaf++;
    Id from = flaw == PAID_BY_EXCHANGE ? exchanges[1] : any_trader(world);
    Id to = flaw == PAYS_POOL ? hub_of_kind(world, HUB_DEX) : exchanges[0];
    Value kept = 0;
    for (uint32_t visit = 0; visit < 2; visit++) {
        uint32_t block = visit * BLOCKS / 2 + between(world, 0, 4 * WEEK_BLOCKS);
        uint32_t delay = between(world, 2, SWEEP_BLOCKS) + (flaw == WAITS ? 2 * WEEK_BLOCKS : 0);
        Value value = any_amount(world);
        Value sent = flaw == KEEPS_PART ? part_of(world, value, 30, 70) : value;
        pay(world, from, wallet, value, block);
        pay(world, wallet, flaw == TWO_EXCHANGES ? exchanges[visit] : to, sent, block + delay);
        kept += value - sent;
    }
    write_balance(world->output, wallet, kept);
    write_planted(world->output, wallet, "look_alike", WORDS[flaw]);
}

/* One stake goes round and round. Every other ring sells a little on each tenth lap. */
static void tell_ring(World *world, uint64_t number) {
    bool leaky = number % 2;
    uint32_t size = 2 + (number + 1) % (MAX_RING - 1), laps = between(world, 12, 30);
    uint32_t block = between(world, 0, BLOCKS - 3 * WEEK_BLOCKS);
    Id first = world->next_leaf, pool = hub_of_kind(world, HUB_DEX);
    world->next_leaf += size;
    Value stake = amount_like(world, 5 * world->shape->median_amount);
    pay(world, hub_of_kind(world, HUB_EXCHANGE), first, stake, block);
    for (uint32_t lap = 1; lap <= laps; lap++) {
        for (uint32_t i = 0; i < size; i++) {
            block += between(world, 2, 500);
            pay(world, first + i, first + (i + 1) % size, stake, block);
        }
        if (!leaky || lap % 10 != 0) continue;
        Value leak = part_of(world, stake, 2, 10);
        pay(world, first, pool, leak, block + 1);
        stake -= leak;
    }
    write_balance(world->output, first, stake);
    char group[NAME_SIZE];
    snprintf(group, sizeof group, "ring %llu", (unsigned long long)number + 1);
    for (uint32_t i = 0; i < size; i++)
        write_planted(world->output, first + i, leaky ? "leaky_ring" : "closed_ring", group);
}

/* One transaction to many new addresses, a few of which sell. */
static void tell_airdrop(World *world, uint64_t number) {
    uint32_t block = AIRDROP_WEEK * WEEK_BLOCKS + between(world, 0, WEEK_BLOCKS);
    Id first = world->next_leaf;
    world->next_leaf += AIRDROP_BATCH;
    Value gifts[AIRDROP_BATCH];
    for (int i = 0; i < AIRDROP_BATCH; i++) {
        gifts[i] = amount_like(world, world->shape->median_amount / 20);
        (i ? pay_also : pay)(world, DISTRIBUTOR_ID, first + i, gifts[i], block);
    }
    for (int i = 0; i < AIRDROP_BATCH; i++) {
        if (chance(world, 0.015))
            sell(world, first + i, gifts[i], between(world, block + 1, LAST_START));
        else
            write_balance(world->output, first + i, gifts[i]);
    }
    if (number == 0) write_planted(world->output, DISTRIBUTOR_ID, "airdrop_sender", "");
}

/* A self-transfer, or a forged transfer of nothing to a poisoner's address. */
static void tell_oddity(World *world, uint64_t number) {
    Id trader = any_trader(world);
    uint32_t block = any_block(world);
    if (number % 4 == 1) {
        pay(world, trader, trader, any_amount(world), block);
        return;
    }
    Id poisoner = world->next_leaf++;
    pay(world, trader, poisoner, 0, block);
    write_planted(world->output, poisoner, "poisoner", "");
    if (number < 40) write_label(world->output, poisoner, "Poisoner", "", "malicious");
}

/* A bridge mints or burns, a trader burns, or the issuer releases tokens. */
static void tell_supply(World *world, uint64_t number) {
    Value value = amount_like(world, usual_amount(world, 2));
    uint32_t block = any_block(world);
    switch (number % 4) {
    case 0: pay(world, ZERO_ID, hub_of_kind(world, HUB_BRIDGE), value, block); break;
    case 1: pay(world, any_trader(world), DEAD_ID, value, block); break;
    case 2: pay(world, FIRST_ISSUER_ID, any_account(world), 20 * value, block); break;
    default: pay(world, hub_of_kind(world, HUB_BRIDGE), ZERO_ID, value, block);
    }
}

void tell_stories(World *world) {
    static void (*const TELL[STORY_KINDS])(World *, uint64_t number) = {
        tell_trader,     tell_relay, tell_hub_pair, tell_buyer,  tell_deposit,
        tell_look_alike, tell_ring,  tell_airdrop,  tell_oddity, tell_supply};
    uint64_t left[STORY_KINDS], all_left = 0;
    for (int kind = 0; kind < STORY_KINDS; kind++)
        all_left += left[kind] = scaled(world, world->shape->stories[kind]);
    /* Drawn without replacement, so every part of the file has the same mix. */
    for (; all_left > 0; all_left--) {
        uint64_t ticket = random_below(&world->random, all_left);
        int kind = 0;
        while (kind < STORY_KINDS - 1 && ticket >= left[kind]) ticket -= left[kind++];
        TELL[kind](world, --left[kind]);
    }
}
