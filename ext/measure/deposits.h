/* Exchange deposit addresses, by the heuristic of Victor (2020): unlabelled addresses that pass
 * what they receive, soon and whole, to the wallets of one exchange.
 *
 * Only labelled wallets attract addresses, and depositors are never joined to anything, so each
 * cluster is one step deep and cannot run into another. */
#pragma once

#include "source/labels.h"

typedef struct {
    int64_t delay; /* the longest wait: seconds, or blocks if `by_block` */
    bool by_block;
    double tolerance; /* the share of what came in, or went out, that may lack a match */
    int64_t least_forwards;
} DepositRules;

typedef struct {
    uint32_t id;
    const Label *wallet; /* one that it pays */
    int64_t forwards;
    double amount; /* forwarded, in tokens */
} Deposit;

typedef struct {
    size_t count;
    Deposit *items;
    uint32_t wallets; /* labelled as an exchange's */
} Deposits;

/* The tag of a deposit address. One that has it attracts no others. */
#define DEPOSIT_TAG "deposit"

/* Open the source with values, counts, and times or blocks. */
bool deposits_find(Source *source, const Labels *labels, const Selection *dates,
                   const DepositRules *rules, Deposits *deposits);
