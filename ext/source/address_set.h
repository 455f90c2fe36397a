/* A set of addresses given as an argument. */
#pragma once

#include "source/source.h"

typedef struct {
    uint32_t count;
    uint32_t *ids;             /* distinct and ascending */
    double *weights;           /* NULL without a `weight` column; repeated addresses add up */
    uint32_t unknown;          /* listed addresses that the source does not have */
    const char *first_unknown; /* for a message */
} AddressSet;

/* `text` is one address, a JSON array, or the name of a table or view with an `address` column.
 * Text that is neither a table nor a known address, or is both, is an error that names `argument`.
 * A list may turn out empty. */
const AddressSet *source_address_set(Source *source, const char *argument, const char *text);
