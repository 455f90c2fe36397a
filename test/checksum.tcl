# The xxHash of each of a list of byte strings, straight from its library.
proc xxh3_each {strings {seed 0}} {
    exec $::root/build/checksum [expr {$seed % 2**64}] << [join [lmap bytes $strings {binary encode hex $bytes}] \n]
}
