#!/bin/sh
# Unpacks Debian's arm64 libraries and tclsh into a directory, without adding the architecture to
# this system, and installs the cross compiler and the emulator.
set -eu
root=$1
.ci/install-packages gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
[ ! -d "$root" ] || exit 0

work=$root.partial
mkdir -p "$work/lists/partial" "$work/root"
cd "$work"
arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User=root \
        -o Dir::State::Lists="$work/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$work" "$@"
}
arm_apt update
arm_apt download libc6 libgcc-s1 zlib1g zlib1g-dev libxxhash-dev liblapack-dev libblas-dev \
    libsqlite3-0 libsqlite3-dev libsqlite3-tcl libtcl8.6 tcl8.6
for package in ./*.deb; do dpkg-deb -x "$package" root; done
# Links that are absolute would lead out of the directory.
find root -lname '/*' | while read -r link; do ln -sfnr "root$(readlink "$link")" "$link"; done
mv root "$root"
rm -r "$work"
