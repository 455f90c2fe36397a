# `tclsh coverage.tcl LISTING PERCENT` sums up the output of `gcov --stdout` for ext/, and fails if
# fewer lines ran than that.
lassign $argv listing least

set channel [open $listing]
while {[gets $channel text] >= 0} {
    regexp {^ *-: *0:Source:(.*)} $text - file
    if {[regexp {^ *([#\d]+)\*?: *(\d+):} $text - count line] && [string match ext/* $file]} {
        incr runs([list $file $line]) [string is digit $count]
    }
}

foreach {place count} [array get runs] {
    foreach part [list [file dirname [lindex $place 0]]/ all] {
        incr lines($part)
        incr covered($part) [expr {$count > 0}]
    }
}
foreach part [lsort -decreasing [array names lines]] {
    set percent [expr {100.0 * $covered($part) / $lines($part)}]
    puts [format "%-14s %6d of %6d lines  %5.1f%%" $part $covered($part) $lines($part) $percent]
}
if {100 * $covered(all) < $least * $lines(all)} {
    puts "less than $least% of the lines ran"
    exit 1
}
