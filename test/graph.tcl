# Helpers for the graph tests, and the textbook algorithms that the fast ones are held against.
source $test_dir/flow.tcl

# Transfers for `flow` among about `size` addresses, with every shape that the kernels fold or
# skip: chains, cycles, twins, self-loops, zero values, repeats and separate components.
proc tangled_transfers {size} {
    set transfers {}
    foreach prefix {a b} nodes [list $size [expr {1 + $size / 4}]] {
        set senders [expr {1 + [random_below $nodes]}]
        for {set i [expr {1 + [random_below [expr {3 * $nodes}]]}]} {$i > 0} {incr i -1} {
            lappend transfers $prefix[random_below $senders]>$prefix[random_below $nodes]:[random_below 5]
        }
    }
    for {set i 0} {$i < $size / 2} {incr i} {
        lappend transfers c$i>[lindex {a c c} [random_below 3]][random_below [expr {$size / 2}]]:3
        if {[random_below 2]} { lappend transfers a[random_below $size]>c$i:2 }
    }
    for {set group 0} {$group < $size / 5} {incr group} {
        set ends [lmap side {in out} {
            lmap _ [lrepeat [random_below 3] {}] { string cat a[random_below $size] }
        }]
        foreach twin [lrange {x y z} [random_below 2] end] {
            foreach from [lindex $ends 0] { lappend transfers $from>$twin$group:[random_below 9] }
            foreach to [lindex $ends 1] { lappend transfers $twin$group>$to:[random_below 9] }
        }
    }
    return $transfers
}

# A dictionary from each address to a dictionary from its recipients to `weight`, an SQL aggregate.
proc adjacency {table {weight 1}} {
    set graph {}
    db eval "SELECT from_address AS a, to_address AS b, $weight AS w FROM $table GROUP BY 1, 2" {
        dict set graph $a $b $w
        if {![dict exists $graph $b]} { dict set graph $b {} }
    }
    return $graph
}

proc power_iteration {graph damping} {
    set count [dict size $graph]
    set score [dict map {node _} $graph { expr {1.0 / $count} }]
    for {set change 1} {$change > 1e-13} {set score $next} {
        set next [dict map {node _} $graph { expr 0 }]
        set spread 1
        dict for {node edges} $graph {
            set total [tcl::mathop::+ {*}[dict values $edges]]
            if {$total == 0} continue
            set passed [expr {$damping * [dict get $score $node]}]
            set spread [expr {$spread - $passed}]
            dict for {to weight} $edges { add_to next $to [expr {$passed * $weight / $total}] }
        }
        set next [dict map {node value} $next { expr {$value + $spread / $count} }]
        set change [distance $next $score]
    }
    return $score
}

# The addresses that `source` reaches, nearest first. Fills the caller's `depth` and `paths`.
proc breadth_first {graph source} {
    upvar 1 depth depth paths paths
    unset -nocomplain depth paths
    lassign {0 1.0} depth($source) paths($source)
    for {set queue [list $source]; set at 0} {$at < [llength $queue]} {incr at} {
        set node [lindex $queue $at]
        foreach to [dict keys [dict get $graph $node]] {
            if {![info exists depth($to)]} {
                lassign [list [expr {$depth($node) + 1}] 0] depth($to) paths($to)
                lappend queue $to
            }
            if {$depth($to) > $depth($node)} { set paths($to) [expr {$paths($to) + $paths($node)}] }
        }
    }
    return $queue
}

proc brandes {graph} {
    set count [dict size $graph]
    set score [dict map {node _} $graph { expr 0 }]
    foreach source [dict keys $graph] {
        foreach node [lreverse [lrange [breadth_first $graph $source] 1 end]] {
            set share($node) 0
            foreach to [dict keys [dict get $graph $node]] {
                if {$depth($to) <= $depth($node)} continue
                set share($node) [expr {$share($node) + $paths($node) / $paths($to) * (1 + $share($to))}]
            }
            add_to score $node [expr {$share($node) / max(1.0, ($count - 1.0) * ($count - 2))}]
        }
    }
    return $score
}

# The ledgers `vether` and `centra`.
proc import_real_ledgers {} {
    set vether $::real_data/ledgers/vether/logs.csv
    set centra $::real_data/ledgers/chartalist-style/networkcentra.txt
    db eval {
        CREATE VIRTUAL TABLE vether USING ledger(decimals=18);
        CREATE VIRTUAL TABLE centra USING ledger(decimals=18);
        SELECT import_transfers('vether', $vether, 'block=#1', 'from=#2', 'to=#3', 'value=#4');
        SELECT import_transfers('centra', $centra, 'from=#1', 'to=#2', 'time=#3', 'value=#4');
        INSERT INTO address_labels(address, kind)
        VALUES ('0x0111011001100001011011000111010101100101', 'mint');
    }
}
