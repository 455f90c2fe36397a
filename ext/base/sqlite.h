/* SQLite's API, routed through the table that the host passes at load. */
#pragma once

#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3
