#!/bin/sh
# Runs in the MIPS guest, for bench/whole_stacks.py.
cd /out || exit
for program in bare named; do
  env -i /usr/local/bin/afar record -q -N -e cpu-clock:u -F 199 --call-graph unwind -o $program.data /$program 15
done
for mode in fp dwarf; do
  env -i /usr/bin/perf record -q -N -e cpu-clock:u -F 199 --call-graph $mode -o /tmp/perf.data /whole 4
  perf script -i /tmp/perf.data -F tid,ip,sym --no-inline >$mode.txt
done
