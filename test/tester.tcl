# The harness that every .test file runs under: `tclsh test/tester.tcl LIBRARY FILE`.
# A file starts with an empty in-memory database `db`, in a scratch directory of its own.
package require sqlite3

lassign $argv library test_file
set library [file normalize $library]
set test_file [file normalize $test_file]
set test_dir [file dirname [file normalize [info script]]]
set root [file dirname $test_dir]
set real_data [file join [file dirname $root] shared data]
if {[info exists env(CHAINCONC_DATA)]} { set real_data $env(CHAINCONC_DATA) }
set thorough [info exists env(THOROUGH)]
array set tally {passed 0 failed 0 skipped 0}
set handles {}

# Programs that a test starts are no part of this make, and their leaks are not ours.
unset -nocomplain env(MAKEFLAGS) env(MAKELEVEL)
set env(ASAN_OPTIONS) detect_leaks=0

# Opens a connection with the extension loaded and, as in a current shell, in defensive mode with no
# trust in the schema. To damage a shadow table, a test first says `db config defensive 0`.
proc open_db {handle {path :memory:} args} {
    sqlite3 $handle $path {*}$args
    lappend ::handles $handle
    $handle config defensive 1
    $handle enable_load_extension 1
    $handle eval {SELECT load_extension($::library)}
    $handle eval {PRAGMA trusted_schema = OFF}
    $handle nullvalue NULL
}

proc reset_db {{path :memory:}} {
    catch {db close}
    if {$path ne ":memory:"} { file delete $path $path-journal $path-wal $path-shm }
    open_db db $path
}

proc execsql {sql {handle db}} { uplevel 1 [list $handle eval $sql] }

proc record {name ok expected got} {
    if {$ok} { incr ::tally(passed); return }
    incr ::tally(failed)
    puts "FAILED [file rootname [file tail $::test_file]]-$name"
    puts "  expected: [string range $expected 0 1500]\n       got: [string range $got 0 1500]"
}

proc same_words {got expected} {
    if {$got eq $expected} { return 1 }
    expr {[string is list $got] && [string is list $expected] &&
          [list {*}$got] eq [list {*}$expected]}
}

# Numbers agree within `tolerance`, relative above 1 and absolute below; other words exactly.
proc close_words {got expected tolerance} {
    if {[llength $got] != [llength $expected]} { return 0 }
    foreach a $got b $expected {
        if {$a eq $b} continue
        if {![string is double -strict $a] || ![string is double -strict $b]} { return 0 }
        if {[string match 0x* $b]} { return 0 }
        if {!(abs($a - $b) <= $tolerance * max(1.0, abs($b)))} { return 0 }
    }
    return 1
}

proc do_test {name script expected} {
    set error [catch {uplevel 1 $script} got]
    record $name [expr {!$error && [same_words $got $expected]}] $expected $got
}

proc do_execsql_test {name sql {expected {}}} {
    uplevel 1 [list do_test $name [list execsql $sql] $expected]
}

proc do_close_test {name sql expected {tolerance 1e-9}} {
    set error [catch {uplevel 1 [list execsql $sql]} got]
    record $name [expr {!$error && [close_words $got $expected $tolerance]}] $expected $got
}

# The SQL must fail with a message that matches the glob `pattern`.
proc do_error_test {name sql pattern} {
    set error [catch {uplevel 1 [list execsql $sql]} got]
    record $name [expr {$error && [string match $pattern $got]}] "error $pattern" $got
}

# Two queries must give the same rows, and some.
proc do_same_test {name sql reference {tolerance 1e-9}} {
    set expected [uplevel 1 [list execsql $reference]]
    if {![llength $expected]} { return [record $name 0 "rows from the reference query" none] }
    uplevel 1 [list do_close_test $name $sql $expected $tolerance]
}

proc skip {why} {
    incr ::tally(skipped)
    puts "skipped in [file tail $::test_file]: $why"
}

# Whether the real exports are at hand, under $real_data. Counts a skip if not.
proc have_real_data {} {
    if {[file isdirectory $::real_data]} { return 1 }
    skip "no real exports in $::real_data"
    return 0
}

# Whether the command `args` succeeds. If not, counts a skip that names what is missing.
proc have {what args} {
    if {![catch {exec -ignorestderr {*}$args >& /dev/null}]} { return 1 }
    skip "needs $what"
    return 0
}

proc write_file {path content} {
    set channel [open $path wb]
    puts -nonewline $channel $content
    close $channel
    return $path
}

proc read_file {path} {
    set channel [open $path rb]
    try { return [read $channel] } finally { close $channel }
}

proc run_recipe {name} { db eval [read_file $::root/sql/$name.sql] }

# Lets paths such as data/sample/transfers.csv mean what they do in the project's root.
proc link_sample {} { foreach name {data sql} { file link -symbolic $name $::root/$name } }

# A 0x address made from a small number, from 1 up.
proc address {number} { format 0x%040llx [expr {(0xa << 156) + $number}] }

# From Tcl's generator, which every file starts with the same seed.
proc random_below {bound} { expr {int(rand() * $bound)} }

set scratch [file join $root build scratch [file rootname [file tail $test_file]]-[pid]]
file mkdir $scratch
cd $scratch
expr {srand(42)}
reset_db
if {[catch {source $test_file}]} { record script 0 "to run to its end" $errorInfo }
foreach handle $handles { catch {$handle close} }
cd $root
file delete -force $scratch
puts "tally $tally(passed) $tally(failed) $tally(skipped)"
