/* From an explorer's names and tags to entities and kinds. */
#pragma once

#include "read/cell.h"

/* The part of the name that says whose address it is: `Binance` of `Binance 14`. Empty if the name
 * is generic, like `MEV Bot`, or an accusation. */
Cell entity_of_name(Cell name);
/* The kind that tags, parted by commas, stand for; NULL if none. */
const char *kind_of_tags(Cell tags);
