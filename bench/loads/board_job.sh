# shellcheck shell=sh
# Runs in the guest, for board_costs.py.

CGROUPS=/sys/fs/cgroup
mount -t cgroup2 none $CGROUPS
echo +memory >$CGROUPS/cgroup.subtree_control
# A board has no debug files.
mount -t tmpfs -o ro none /usr/lib/debug
mkdir /read-only
mount -t tmpfs -o ro none /read-only
export HOME=/read-only

# The guest's files are in memory, so a reader outside the cgroup stores the recording.
# usage: in_small_cgroup TOOL CALL_GRAPH
in_small_cgroup() {
  group=$CGROUPS/$1
  mkdir "$group"
  echo 12M >"$group/memory.max"
  {
    # shellcheck disable=SC2016
    sh -c 'echo $$ >"$0/cgroup.procs"; exec "$@"' "$group" \
      "$1" record -N -F 4000 --call-graph "$2" -o - -- busy_stacks 3 2 1000
    echo $? >"$1-small.status"
  } | cat >"$1-small.data"
  cp "$group/memory.peak" "$1-small.peak"
  cp "$group/memory.events" "$1-small.events"
}

# usage: measure TOOL CALL_GRAPH
measure() {
  in_small_cgroup "$1" "$2"
  "$1" record -N -F 99 -o - -- busy_stacks 1 2 3000 | cat >"$1-pipe.data"
  for libc in glibc musl; do
    "$1" record -N -F 199 --call-graph "$2" -o "$1-$libc.data" -- "on_$libc" 300
  done
  mkdir "/home-of-$1"
  HOME=/home-of-$1 "$1" record -g -o "/tmp/$1.data" -- busy_stacks 1 2 500
  find "/home-of-$1" -type f -exec cat {} + | wc -c >"$1-home.bytes"
}

measure perf dwarf
measure afar unwind
