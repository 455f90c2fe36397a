/* Writes a synthetic token ledger. See README.md in this directory. */
#include "generator.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SCALE = 1000 };

static const char USAGE[] =
    "usage: generate [--shape link|uni|busy|sample] [--scale N] [--seed N]\n"
    "                [--bigquery] [--stdout] DIRECTORY\n";

static const Shape SHAPES[] = {
    {.name = "link",
     .supply = 1e9,
     .median_amount = 30,
     .issuer_shares = {0.03, 0.03, 0.03, 0.03, 0.03, 0.03, 0.03},
     .burnt_share = 1e-6,
     .exchange_share = 0.16,
     .dormant_share = 0.5,
     .hubs = 72,
     .routers = 24,
     .dormant_holders = 321000,
     .partners = 9.4,
     .trader_repeats = 3.7,
     .hub_repeats = 48,
     .leaf_repeats = 2.15,
     .switch_rate = 1,
     .keep_rate = 0.15,
     .stories = {7000, 3000, 1200, 38000, 20000, 1500, 40, 550000.0 / AIRDROP_BATCH, 4000, 200}},
    {.name = "uni",
     .supply = 1e9,
     .median_amount = 30,
     .issuer_shares = {0.2671, 0.0126},
     .burnt_share = 0.1076,
     .exchange_share = 0.14,
     .dormant_share = 0.42,
     .hubs = 60,
     .routers = 16,
     .dormant_holders = 370000,
     .partners = 5,
     .trader_repeats = 10.5,
     .hub_repeats = 135,
     .leaf_repeats = 1.8,
     .switch_rate = 0.25,
     .keep_rate = 0.55,
     .stories = {2500, 800, 600, 21000, 6000, 400, 20, 0, 4000, 2000}},
    {.name = "busy",
     .supply = 1e9,
     .median_amount = 200,
     .issuer_shares = {0.02},
     .burnt_share = 1e-6,
     .exchange_share = 0.3,
     .dormant_share = 0.2,
     .hubs = 120,
     .routers = 40,
     .dormant_holders = 1000,
     .partners = 7,
     .trader_repeats = 3.8,
     .hub_repeats = 60,
     .leaf_repeats = 2.5,
     .switch_rate = 0.5,
     .keep_rate = 0.3,
     .stories = {20500, 3000, 850, 41700, 16500, 500, 20, 0, 4000, 2000}},
    {.name = "sample",
     .supply = 1e7,
     .median_amount = 30,
     .issuer_shares = {0.2671, 0.0126},
     .burnt_share = 0.1076,
     .exchange_share = 0.14,
     .dormant_share = 0.7,
     .hubs = 24,
     .routers = 3,
     .dormant_holders = 1200,
     .partners = 6,
     .trader_repeats = 1.6,
     .hub_repeats = 4,
     .leaf_repeats = 1.3,
     .switch_rate = 0.5,
     .keep_rate = 0.4,
     .stories = {120, 25, 35, 220, 70, 10, 4, 8, 20, 16}},
};

static const Shape *shape_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++)
        if (strcmp(SHAPES[i].name, name) == 0) return &SHAPES[i];
    die("the shape must be link, uni, busy or sample", name);
}

static double read_scale(const char *text) {
    char *end;
    double scale = strtod(text, &end);
    if (*end || !(scale > 0 && scale <= MAX_SCALE))
        die("the scale must be a number above 0 and at most 1000", text);
    return scale;
}

static uint64_t read_seed(const char *text) {
    char *end;
    uint64_t seed = strtoull(text, &end, 10);
    if (*end || end == text) die("the seed must be a whole number", text);
    return seed;
}

int main(int argc, char **argv) {
    static const struct option OPTIONS[] = {
        {"shape", required_argument, NULL, 'p'}, {"scale", required_argument, NULL, 'c'},
        {"seed", required_argument, NULL, 'e'},  {"bigquery", no_argument, NULL, 'b'},
        {"stdout", no_argument, NULL, 'o'},      {0}};
    Output output = {.seed = 42};
    World world = {.shape = SHAPES, .scale = 1, .output = &output};
    FILE *transfers = NULL;
    int option;
    while ((option = getopt_long(argc, argv, "", OPTIONS, NULL)) != -1 && option != '?') {
        if (option == 'p') world.shape = shape_named(optarg);
        if (option == 'c') world.scale = read_scale(optarg);
        if (option == 'e') output.seed = read_seed(optarg);
        if (option == 'b') output.full_layout = true;
        if (option == 'o') transfers = stdout;
    }
    if (option == '?' || optind != argc - 1) {
        fputs(USAGE, stderr);
        return 2;
    }
    world.random = random_stream(output.seed, 0);
    output_open(&output, argv[optind], transfers);
    world_open(&world);
    tell_stories(&world);
    world_close(&world);
    output_close(&output);
    return 0;
}
