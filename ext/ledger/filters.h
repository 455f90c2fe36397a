/* Which chunks an address cannot be in, by a Bloom filter for each group of rowids. */
#pragma once

#include "ledger/bloom.h"
#include "ledger/chunk.h"

/* False if no row of the chunk has `id` in `field`, which is FIELD_FROM or FIELD_TO. */
bool filters_admit(Store *store, BloomProbe *probe, const Chunk *chunk, Field field, uint32_t id);
/* Extends the filters over new chunks, builds again those that hold rows of the `changed` ones, and
 * saves the state. */
bool filters_refresh(Store *store, const ChunkList *changed);
/* Fails unless every filter admits all its rows. */
bool filters_verify(Store *store);
