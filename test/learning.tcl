# Helpers for the learning tests.
source $test_dir/graph.tcl

# Transfers for `flow`: `users` addresses pay each other through the hubs h0 to h4 and, twice as
# often, through each of `routers`. Everyone starts from a mint, and routers keep nothing.
proc market_transfers {users routers} {
    set transfers {}
    set stops [concat {h0 h1 h2 h3 h4} $routers $routers]
    for {set i 0} {$i < $users} {incr i} { lappend transfers 0>u$i:[expr {1000 + [random_below 5000]}] }
    for {set i 0} {$i < 2 * $users} {incr i} {
        set stop [lindex $stops [random_below [llength $stops]]]
        set value [expr {2 + [random_below 50]}]
        lappend transfers u[expr {$i % $users}]>$stop:$value
        lappend transfers $stop>u[random_below $users]:[expr {$value - [string match h* $stop]}]
        if {$i % 2} { lappend transfers u[random_below $users]>u[random_below $users]:1 }
    }
    return $transfers
}

proc label_hubs {} {
    db eval {INSERT INTO address_labels(address, kind)
             VALUES ('h0', 'exchange'), ('h1', 'exchange'), ('h2', 'dex'), ('h3', 'bridge'), ('h4', 'defi')}
}

proc floats {blob} { binary scan $blob r* values; return $values }

proc cosine {a b} {
    lassign {0 0 0} ab aa bb
    foreach x [floats $a] y [floats $b] {
        set ab [expr {$ab + $x * $y}]; set aa [expr {$aa + $x * $x}]; set bb [expr {$bb + $y * $y}]
    }
    expr {$ab / sqrt($aa * $bb)}
}

db function cosine cosine
db function vector -returntype blob {apply {args { binary format r* $args }}}

# The rows of `sql` must be the same on one, two and five threads.
proc do_threads_test {name sql} {
    set threads [db onecolumn {SELECT chainconc_config('threads')}]
    do_test $name [list llength [lsort -unique [lmap count {1 2 5} {
        db eval {SELECT chainconc_config('threads', $count)}
        if {![llength [set rows [db eval $sql]]]} { error "$name has no rows" }
        set rows
    }]]] 1
    db eval {SELECT chainconc_config('threads', $threads)}
}
