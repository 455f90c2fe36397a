# Helpers for the fund-flow tests.

# Makes the ledger `name` from words such as a>b, or a>b:5 for five tokens, a minute apart. The
# address 0 is the zero address.
proc flow {name transfers} {
    db eval "DROP TABLE IF EXISTS $name; CREATE VIRTUAL TABLE $name USING ledger(decimals=0)"
    set time 1700000040
    db transaction {
        foreach transfer $transfers {
            lassign [split $transfer >:] from to value
            foreach end {from to} { if {[set $end] eq "0"} { set $end 0x[string repeat 0 40] } }
            if {$value eq ""} { set value 1 }
            db eval "INSERT INTO ${name}(from_address, to_address, value, unix_time)
                     VALUES (\$from, \$to, CAST(\$value AS TEXT), \$time)"
            incr time 60
        }
    }
}

# `count` transfers of up to `most` tokens among w0, w1, ..., of which the first `senders` send.
proc random_transfers {count senders addresses most} {
    for {set transfers {}} {[llength $transfers] < $count} {} {
        set from [random_below $senders]
        set to [random_below $addresses]
        if {$from != $to} { lappend transfers w$from>w$to:[expr {1 + [random_below $most]}] }
    }
    return $transfers
}

# The table `name`, with a transfer for each row (from, to, value) of `select`, which may read the
# numbers i from 0 to `last` in the table `steps`.
proc generated {name last select} {
    db eval "DROP TABLE IF EXISTS $name;
             CREATE TABLE ${name}(from_address, to_address, value);
             WITH RECURSIVE steps(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM steps WHERE i < $last)
             INSERT INTO $name $select"
}

# By LAPACK: a dictionary from each state to whether it is recurrent, and its probability or visits.
# `steps` is a flat list of from, to and weight; `start` a dictionary of weights.
proc dense_long_run {steps start} {
    set numbers {}
    set triples {}
    foreach {from to weight} $steps {
        foreach state [list $from $to] {
            if {![dict exists $numbers $state]} { dict set numbers $state [dict size $numbers] }
            lappend triples [dict get $numbers $state]
        }
        lappend triples $weight
    }
    set weights [lmap state [dict keys $numbers] {
        expr {[dict exists $start $state] ? [dict get $start $state] : 0}
    }]
    set answer [exec $::root/build/dense_chain << "[dict size $numbers] $weights $triples"]
    set result {}
    foreach state [dict keys $numbers] {recurrent mass} $answer {
        dict set result $state [list $recurrent $mass]
    }
    return $result
}

# The L1 distance between two dictionaries of numbers.
proc distance {a b} {
    dict for {key value} $b { add_to a $key [expr {-$value}] }
    set total 0
    dict for {key gap} $a { set total [expr {$total + abs($gap)}] }
    return $total
}

# The rows of `sql`, a key and a number each, must lie within `tolerance` of `expected` in L1.
proc do_distance_test {name sql expected {tolerance 1e-9}} {
    if {[catch {uplevel 1 [list execsql $sql]} got]} { return [record $name 0 $expected $got] }
    set gap [distance $got $expected]
    record $name [expr {[llength $got] && $gap <= $tolerance}] $expected "$gap away: $got"
}

proc add_to {dictionary key amount} {
    upvar 1 $dictionary totals
    set before [expr {[dict exists $totals $key] ? [dict get $totals $key] : 0}]
    dict set totals $key [expr {$before + $amount}]
}
