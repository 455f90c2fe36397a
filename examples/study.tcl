#!/usr/bin/env tclsh
# The range of a token's HHI, from Tcl. Needs `make install`.
# Usage: study.tcl DIRECTORY, which holds transfers.csv, balances.csv and labels.csv.
package require sqlite3

sqlite3 db :memory:
db enable_load_extension 1
db eval {SELECT load_extension('libchainconc')}
db enable_load_extension 0

db eval {CREATE VIRTUAL TABLE token USING ledger(decimals=18)}
foreach part {transfers balances labels} {
    set path [file join [lindex $argv 0] $part.csv]
    db eval "SELECT import_${part}('token', :path)"
}
db eval {SELECT layer, low, high FROM spec_range('token') WHERE statistic = 'hhi'} {
    puts [format "%s HHI: %.1f to %.1f" $layer $low $high]
}
