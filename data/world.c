/* The core accounts: who they are, how stories draw them, and what they hold at the end. */
#include "generator.h"

#include <math.h>
#include <stdlib.h>

/* Hubs take their kinds from this cycle, busiest first. */
static const HubKind HUB_CYCLE[] = {HUB_EXCHANGE, HUB_DEX,    HUB_EXCHANGE, HUB_MEV,
                                    HUB_EXCHANGE, HUB_DEX,    HUB_DEFI,     HUB_EXCHANGE,
                                    HUB_DEX,      HUB_BRIDGE, HUB_EXCHANGE, HUB_DEX};
enum { CYCLE = COUNT_OF(HUB_CYCLE), NAMED_TRADERS = 200, NAMED_HOLDERS = 400, UNSEEN_LABELS = 300 };

static const struct {
    const char *kind, *title;
} HUB_WORDS[HUB_KINDS] = {{"exchange", "Exchange"},
                          {"dex", "Pool"},
                          {"mev", "Searcher"},
                          {"defi", "Lender"},
                          {"bridge", "Bridge"}};

uint64_t scaled(const World *world, double count) {
    return (uint64_t)ceil(count * world->scale);
}

bool chance(World *world, double probability) {
    return random_real(&world->random) < probability;
}

uint32_t between(World *world, uint32_t low, uint32_t high) {
    return low + (uint32_t)random_below(&world->random, high - low);
}

double spread_around(World *world, double median, double sigma) {
    double radius = sqrt(-2 * log(1 - random_real(&world->random)));
    return median * exp(sigma * radius * cos(2 * M_PI * random_real(&world->random)));
}

uint32_t count_around(World *world, double mean) {
    const double sigma = 1.2;
    double extra = spread_around(world, (mean - 1) / exp(sigma * sigma / 2), sigma);
    return 1 + (uint32_t)(fmin(extra, 20 * mean) + random_real(&world->random));
}

Value value_near(World *world, double tokens) {
    /* Only the leading digits come from floating point, so every C library gives the same value. */
    bool round_figure = chance(world, 0.25);
    double leading = fmax(tokens, 1e-12) * 1e18;
    Value unit = 1;
    for (; leading >= (round_figure ? 100 : 10000); unit *= 10) leading /= 10;
    Value rest = (Value)(random_bits(&world->random) % unit);
    return (Value)(leading + 0.0001) * unit + (round_figure ? 0 : rest);
}

static Id skewed(World *world, Id first, Id end, double skew) {
    return first + (Id)((double)(end - first) * pow(random_real(&world->random), skew));
}

Id any_hub(World *world) {
    return skewed(world, world->first_hub, world->first_router, 2.6);
}

Id hub_of_kind(World *world, HubKind kind) {
    Id hub = any_hub(world);
    while (hub_kind(world, hub) != kind) hub = any_hub(world);
    return hub;
}

Id any_router(World *world) {
    return skewed(world, world->first_router, world->first_trader, 1.3);
}

Id any_trader(World *world) {
    return skewed(world, world->first_trader, world->first_leaf, 1.3);
}

HubKind hub_kind(const World *world, Id hub) {
    return HUB_CYCLE[(hub - world->first_hub) % CYCLE];
}

/* Hubs of a kind are dealt in turn to its entities. Returns the hub's number within its entity. */
static int name_hub(const World *world, Id hub, char entity[NAME_SIZE]) {
    HubKind kind = hub_kind(world, hub);
    int entities = 1 + (int)(world->first_router - world->first_hub) / CYCLE, earlier = 0;
    for (Id other = world->first_hub; other < hub; other++)
        earlier += hub_kind(world, other) == kind;
    snprintf(entity, NAME_SIZE, "%s %c", HUB_WORDS[kind].title, 'A' + earlier % entities);
    return 1 + earlier / entities;
}

void hub_entity(const World *world, Id hub, char entity[NAME_SIZE]) {
    name_hub(world, hub, entity);
}

void pay_also(World *world, Id from, Id to, Value value, uint32_t block) {
    uint32_t week = block / WEEK_BLOCKS;
    if (from < world->first_leaf) world->accounts[from].owed[week] += value;
    if (to < world->first_leaf) world->accounts[to].owed[week + 1] -= value;
    write_transfer(world->output,
                   (Row){from, to, value, world->transactions, block, world->logs[block]++});
}

void pay(World *world, Id from, Id to, Value value, uint32_t block) {
    world->transactions++;
    world->logs[block] += between(world, 0, 40); /* other contracts' events */
    pay_also(world, from, to, value, block);
}

void world_open(World *world) {
    const Shape *shape = world->shape;
    /* A larger ledger has busier hubs, not more of them. */
    double hub_scale = fmin(1, cbrt(world->scale));
    world->supply = shape->supply * world->scale;
    world->first_hub = FIRST_ISSUER_ID + MAX_ISSUERS;
    world->first_router = world->first_hub + (Id)fmax(CYCLE, round(shape->hubs * hub_scale));
    world->first_trader = world->first_router + (Id)fmax(1, round(shape->routers * hub_scale));
    world->first_leaf = world->first_trader + scaled(world, shape->stories[STORY_TRADER]);
    world->next_leaf = world->first_leaf;
    world->accounts = allocate(world->first_leaf, sizeof(Account));
    world->logs = allocate(BLOCKS, sizeof(uint32_t));
}

/* The account opens with just enough for its payments, plus `share` of the supply. */
static void close_account(World *world, Id id, double share) {
    Value owed = 0, opening = 0;
    for (int week = 0; week <= WEEKS; week++) {
        owed += world->accounts[id].owed[week];
        opening = MAX(opening, owed);
    }
    if (share > 0) opening += value_near(world, share * world->supply);
    write_balance(world->output, id, opening - owed);
}

static void close_issuers(World *world) {
    for (int i = 0; i < MAX_ISSUERS && world->shape->issuer_shares[i] > 0; i++) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "Synthetic Issuer: Reserve %d", i + 1);
        write_label(world->output, FIRST_ISSUER_ID + i, name, "Synthetic Issuer", "issuer");
        close_account(world, FIRST_ISSUER_ID + i, world->shape->issuer_shares[i]);
    }
}

static void close_hubs(World *world) {
    double share = world->shape->exchange_share / 4; /* each exchange wallet has 3/4 of the last */
    for (Id hub = world->first_hub; hub < world->first_router; hub++) {
        HubKind kind = hub_kind(world, hub);
        char entity[NAME_SIZE], name[2 * NAME_SIZE];
        int number = name_hub(world, hub, entity);
        snprintf(name, sizeof name, "%s %d", entity, number);
        write_label(world->output, hub, name, entity, HUB_WORDS[kind].kind);
        close_account(world, hub, kind == HUB_EXCHANGE ? share : 0);
        if (kind == HUB_EXCHANGE) share *= 0.75;
    }
}

/* Three wallets make an entity. */
static void label_wallet(World *world, Id id, const char *title, const char *kind, unsigned nth) {
    char entity[NAME_SIZE], name[2 * NAME_SIZE];
    snprintf(entity, sizeof entity, "%s %c%c", title, 'A' + nth / 3 / 26, 'A' + nth / 3 % 26);
    snprintf(name, sizeof name, "%s %u", entity, 1 + nth % 3);
    write_label(world->output, id, name, entity, kind);
}

static void close_traders(World *world) {
    unsigned named = 0;
    for (Id trader = world->first_trader; trader < world->first_leaf; trader++) {
        close_account(world, trader, 0);
        if (named < NAMED_TRADERS && chance(world, 0.04))
            label_wallet(world, trader, "Trading Desk", "trader", named++);
    }
}

static void add_dormant_holders(World *world) {
    const double sigma = 3.4, largest = 0.02 * world->supply;
    uint64_t count = scaled(world, world->shape->dormant_holders);
    double mean = world->shape->dormant_share * world->supply / (double)count;
    unsigned named = 0;
    for (uint64_t i = 0; i < count; i++) {
        double tokens = spread_around(world, mean / exp(sigma * sigma / 2), sigma);
        if (tokens > largest) tokens = largest * (0.5 + random_real(&world->random));
        Id holder = world->next_leaf++;
        write_balance(world->output, holder, value_near(world, tokens));
        if (named < NAMED_HOLDERS && tokens > mean && chance(world, 0.2))
            label_wallet(world, holder, "Fund", "fund", named++);
    }
}

void world_close(World *world) {
    close_account(world, DEAD_ID, world->shape->burnt_share);
    close_account(world, DISTRIBUTOR_ID, 0);
    close_issuers(world);
    close_hubs(world);
    close_traders(world);
    add_dormant_holders(world);
    for (Id router = world->first_router; router < world->first_trader; router++)
        write_planted(world->output, router, "router", "");
    /* Most of a real label snapshot is about other tokens. */
    for (unsigned i = 0; i < UNSEEN_LABELS; i++)
        label_wallet(world, world->next_leaf++, "Project", "project", i);
    free(world->accounts);
    free(world->logs);
}
