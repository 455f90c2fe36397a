# Runs test files, each in a process of its own: `tclsh test/run.tcl LIBRARY [PREFIX...]`.
set prefixes [lassign $argv library]
if {![llength $prefixes]} { set prefixes [list {}] }
# TEST_TCLSH is the command that runs each file, where that is not this interpreter.
set tclsh [expr {[info exists env(TEST_TCLSH)] ? $env(TEST_TCLSH) : [list [info nameofexecutable]]}]
set directory [file dirname [info script]]
set waiting [lsort -unique [glob -directory $directory {*}[lmap p $prefixes {string cat $p *.test}]]]
set totals {0 0 0}
set running 0

proc start_next {} {
    set ::waiting [lassign $::waiting file]
    set channel [open |[list {*}$::tclsh $::directory/tester.tcl $::library $file 2>@1]]
    fconfigure $channel -blocking 0
    fileevent $channel readable [list relay $channel $file]
    incr ::running
}

proc relay {channel file} {
    while {[gets $channel line] >= 0} {
        if {[string match "tally *" $line]} {
            set ::counts($file) [lrange $line 1 end]
        } else {
            puts $line
        }
    }
    if {![eof $channel]} return
    fconfigure $channel -blocking 1
    if {[catch {close $channel} why] || ![info exists ::counts($file)]} {
        puts "FAILED [file tail $file] ended early: $why"
        set ::counts($file) {0 1 0}
    }
    set ::totals [lmap total $::totals count $::counts($file) {expr {$total + $count}}]
    incr ::running -1
}

set cores [exec getconf _NPROCESSORS_ONLN]
while {[llength $waiting] || $running} {
    if {[llength $waiting] && $running < $cores} { start_next } else { vwait running }
}
lassign $totals passed failed skipped
puts "$passed passed, $failed failed[expr {$skipped ? ", $skipped skipped" : ""}]"
exit [expr {$failed > 0}]
