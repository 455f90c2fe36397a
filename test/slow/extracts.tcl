# Runs the extracts of sql/warehouse in an engine, and checks them against the raw rows.
source $test_dir/hosts/hosts.tcl
source $test_dir/warehouse.tcl

set tokens [dict create]
set jobs {}
set rows "token_address,from_address,to_address,value,unix_time\n"

proc token {name} {
    if {![dict exists $::tokens $name]} {
        dict set ::tokens $name [address [expr {0xbeef00 + [dict size $::tokens]}]]
    }
    dict get $::tokens $name
}

proc add_row {name from to value time} { append ::rows "[token $name],$from,$to,$value,$time\n" }

proc add_ledger {name} {
    db eval "SELECT from_address, to_address, value, unix_time FROM $name" {
        add_row $name $from_address $to_address $value $unix_time
    }
}

# The engine writes NAME/*.csv, or NAME.error. Tokens are given as users copy them, in mixed case.
proc add_job {name extract token args} {
    set job [dict merge [list name $name extract $extract value_type text minter $::zero \
        token 0x[string toupper [string range [token $token] 2 end]] \
        since 2026-03-01 until 2026-04-16] $args]
    set members [lmap {key value} $job {string cat \" $key {": "} $value \"}]
    lappend ::jobs "{[join $members ,]}"
}

proc error_of {job} { expr {[file exists $job.error] ? [read_file $job.error] : "no error"} }

proc import_jobs {ledger transfers balances as_of} {
    db eval "CREATE VIRTUAL TABLE $ledger USING ledger(decimals=18)"
    foreach job [list {*}$transfers $balances] {
        if {[file exists $job.error]} { error "$job: [error_of $job]" }
    }
    foreach job $transfers { db eval {SELECT import_transfers($ledger, $job || '/*.csv')} }
    db eval {SELECT import_balances($ledger, $balances || '/*.csv', 'as_of=' || $as_of)}
}

make_history 30000
add_ledger raw
add_row raw [address 1] [address 2] 7 [expr {$first_day + 46 * 86400}] ;# just past until
add_job whole transfers raw
add_job early transfers raw until 2026-03-20 value_type decimal
add_job late transfers raw since 2026-03-20
add_job closing balances raw
add_job opening balances raw until 2026-03-20 value_type decimal

# Each of these must fail in the warehouse, in both extracts.
set largest [string repeat 9 38]
set refusals [list \
    overflow [list $largest $largest] text {(?i)overflow|out_of_range|exceeds} \
    wide     [list 1$largest]         text {at most 38 digits, not 19999} \
    fraction {1.5}                    text {exact base units.* not 1\.5} \
    missing  {5 {}}                   text {exact base units.* not NULL} \
    double   {1000000000000000001}  double {exact base units.* not 1(\.0)?E18}]
foreach {name values type pattern} $refusals {
    foreach value $values { add_row $name $zero [address 1] $value $first_day }
    foreach extract {transfers balances} { add_job $name-$extract $extract $name value_type $type }
}
add_row debt [address 1] [address 2] 5 $first_day
add_job debt balances debt
add_row largest $zero [address 1] [expr {$largest - 1}] $first_day
add_row largest $zero [address 1] 1 $first_day
add_row largest [address 1] [address 2] [expr {$largest - 7}] $first_day
foreach extract {transfers balances} { add_job largest-$extract $extract largest }

if {[set is_real [have_real_data]]} {
    set minter 0x7ba93e134faa36320509f2a22ef71e09cbfee74d
    db eval {
        CREATE VIRTUAL TABLE psdn USING ledger(decimals=18);
        SELECT import_transfers('psdn', $real_data || '/ledgers/psdn-etherscan/*.csv');
        INSERT INTO address_labels(address, kind) VALUES ($minter, 'mint');
    }
    add_ledger psdn
    add_job psdn-transfers transfers psdn since 2015-01-01
    add_job psdn-balances balances psdn minter $minter
}

write_file raw.csv $rows
write_file jobs.json "\[[join $jobs ,]\]"

proc check_extracts {} {
    import_jobs summed whole closing 2026-04-16
    compare_sums whole summed raw
    import_jobs parts {late early whole} opening 2026-03-20
    compare_sums parts parts raw

    foreach {name values type pattern} $::refusals {
        foreach job [list $name-transfers $name-balances] {
            record $job [regexp $pattern [error_of $job]] $pattern [error_of $job]
        }
    }
    do_test debt { string match "*[address 1] goes below zero*" [error_of debt] } 1
    import_jobs largest largest-transfers largest-balances 2026-04-16
    do_execsql_test largest {
        SELECT value FROM ledger_edges('largest') UNION ALL SELECT value FROM ledger_balances('largest')
    } [list $::largest [expr {$::largest - 7}] [expr {$::largest - 7}] 7]

    if {!$::is_real} return
    import_jobs psdn_summed psdn-transfers psdn-balances 2026-04-16
    compare_sums psdn psdn_summed psdn
}
