# A token's whole history, and the checks that its daily sums must pass, wherever they were made.
set zero 0x[string repeat 0 40]
set first_day [clock scan 2026-03-01 -format %Y-%m-%d -gmt 1]

# Fills the ledger `raw`. It ends on the fourth day of a week, at `last_second` of that day, which
# decides whether the week is partial. Some transfers fall on either side of midnight.
proc make_history {last_second} {
    set last [expr {$::first_day + 45 * 86400 + $last_second}]
    set times [list $last]
    for {set i 0} {$i < 6000} {incr i} {
        set time [expr {$::first_day + 1 + [random_below [expr {$last - $::first_day - 1}]]}]
        lappend times [expr {$i % 10 || $time < $::first_day + 86400 ? $time :
                             $time / 86400 * 86400 - $i % 20 / 10}]
    }
    db eval {CREATE VIRTUAL TABLE raw USING ledger(decimals=18); BEGIN}
    foreach time [lsort -integer $times] {
        set from [address [expr {1 + int(30 * rand() ** 3)}]]
        set to [address [expr {1 + int(60 * rand() ** 3)}]]
        if {rand() < 0.02} { set to $::zero }
        if {[incr held($from) 0] < 10 ** 20} {
            set from $::zero
            set value [expr {10 ** 25 + [random_below 1000000]}]
        } else {
            set value [expr {rand() < 0.2 ? 0 : $held($from) * [random_below 500] / 1009}]
        }
        incr held($from) -$value
        incr held($to) $value
        db eval {INSERT INTO raw(from_address, to_address, value, unix_time)
                 VALUES (CAST(@from AS TEXT), CAST(@to AS TEXT), CAST(@value AS TEXT), $time)}
    }
    foreach {number entity kind} {2 Issuer issuer 3 Exchange exchange 5 Exchange exchange} {
        set wallet [address $number]
        db eval {INSERT INTO address_labels(address, entity, kind) VALUES ($wallet, $entity, $kind)}
    }
    db eval COMMIT
}

set statistics {participants, total, gini, hhi, nakamoto, top10_share}
set same_on_sums [list \
    grid "SELECT layer, population, excluding, period, direction, unit, $statistics
          FROM spec_grid('LEDGER')" \
    series "SELECT period, window_start, partial, txns, nodes, edges, volume, top_k_retention,
                   single_receipt_share, $statistics
            FROM concentration_series('LEDGER', 'flow')
            WHERE period IN ('day', 'week', 'iso_week', 'month', '10 days')" \
    {*}{
    steady-count  {SELECT address, probability, state FROM steady_state('LEDGER') ORDER BY address}
    steady-amount {SELECT address, probability FROM steady_state('LEDGER', NULL, 'amount') ORDER BY 1}
    transitions   {SELECT from_address, to_address, probability FROM transition_matrix('LEDGER')
                   ORDER BY 1, 2}
    edges         {SELECT from_address, to_address, transfers, 'exactly ' || value
                   FROM ledger_edges('LEDGER')}
    ownership     {SELECT participants, total, hhi FROM concentration_series('LEDGER', 'balance')
                   WHERE period = 'week'}
    balances      {SELECT address, 'exactly ' || value FROM ledger_balances('LEDGER')}
}]

proc compare_sums {name summed raw} {
    do_execsql_test $name-fewer "SELECT count(*) < sum(transfer_count),
        sum(transfer_count) = (SELECT count(*) FROM $raw) FROM $summed" {1 1}
    foreach {what sql} $::same_on_sums {
        do_same_test $name-$what [string map "LEDGER $summed" $sql] [string map "LEDGER $raw" $sql] 1e-12
    }
}
