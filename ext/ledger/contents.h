/* All of a ledger's transfers as chunks, with pending writes applied. */
#pragma once

#include "ledger/dictionary.h"
#include "ledger/stager.h"

typedef struct {
    ChunkList chunks;   /* in rowid order: stored ones, and staged ones for pending writes */
    ChunkList outdated; /* stored ones that staged ones replace */
    int64_t last_rowid;
} Contents;

bool contents_read(Store *store, Dictionary *dictionary, Contents *contents);
/* Resolves the dictionary, and gives its ids to the staged ones among `chunks`. */
bool contents_adopt(Dictionary *dictionary, Chunk *chunks, size_t count);
