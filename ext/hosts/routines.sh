#!/bin/sh
# Prints `.step = sqlite3_step,` for each routine of SQLite that ext/ names. Leaving out the others
# lets a host omit them from its build. Usage: routines.sh CC [FLAGS...]
set -eu
"$@" -dM -E ext/base/sqlite.h |
    sed -n 's/^#define \(sqlite3_[a-z0-9_]*\) sqlite3_api->\(.*\)/.\2 = \1,/p' |
    grep -wF "$(grep -rhoE --include='*.[ch]' 'sqlite3_[a-z0-9_]+' ext --exclude-dir=hosts)"
