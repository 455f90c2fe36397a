# `tclsh layers.tcl ext` fails if a file includes one of a later layer, so that data flows one way.
set LAYERS {base read ledger source graph measure learn report api hosts}

foreach folder $LAYERS { set may_include($folder) [lappend allowed $folder] }

set faults 0
foreach path [lsort [glob -directory [lindex $argv 0] */*.\[ch\]]] {
    set channel [open $path]
    foreach {- folder} [regexp -all -inline -line {^#include "(\w+)/} [read $channel]] {
        if {$folder in $may_include([file tail [file dirname $path]])} continue
        puts "$path includes from $folder/, which is a later layer"
        incr faults
    }
    close $channel
}
exit [expr {$faults > 0}]
