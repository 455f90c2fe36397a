# Seeded random ledgers with a whole history.

set start 1774483200 ;# 2026-03-26
set zero 0x[string repeat 0 40]

# A mint to each of `holders`, then payments that never overdraw, stored out of order.
proc make_ledger {name holders payments days} {
    db eval "CREATE VIRTUAL TABLE $name USING ledger(decimals=0)"
    for {set i 1} {$i <= $holders} {incr i} {
        set held($i) [expr {$i % 3 ? 100 : 1 + [random_below 100000]}]
        lappend rows [list $::zero [address $i] $held($i) $::start]
    }
    for {set i 0} {$i < $payments} {incr i} {
        set from [expr {1 + [random_below $holders]}]
        set to [expr {1 + [random_below [expr {$i % 2 ? 20 : 2 * $holders}]]}]
        set value [expr {$i % 4 ? [random_below [expr {$held($from) + 1}]] : $held($from)}]
        incr held($from) -$value
        incr held($to) $value
        lappend rows [list [address $from] [address $to] $value \
                          [expr {$::start + $i * $days * 86400 / $payments}]]
    }
    db transaction {
        foreach row [lsort -index 1 $rows] {
            lassign $row from to value time
            db eval "INSERT INTO ${name}(from_address, to_address, value, unix_time, block_number)
                     VALUES (:from, :to, :value, :time, (:time - $::start) / 12)"
        }
    }
}
