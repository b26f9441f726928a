# shellcheck shell=sh
# Runs in the guest: each file of /jobs in a shell and a folder of its own.

# usage: step NAME COMMAND...      keeps NAME.out, NAME.err and NAME.status
step() {
  step_name=$1
  shift
  step_files=$(ls)
  for _ in 1 2 3 4 5; do
    timeout -s KILL 240 "$@" >"$step_name.out" 2>"$step_name.err"
    step_status=$?
    # A program with uprobes can die of SIGILL there; see docs/development.md.
    if [ "$step_status" != 132 ] || [ "$(uname -m)" != s390x ]; then break; fi
    for step_file in *; do echo "$step_files" | grep -qxF "$step_file" || rm -rf "./$step_file"; done
  done
  echo "$step_status" >"$step_name.status"
}

CGROUPS=/sys/fs/cgroup
mount -t cgroup2 none $CGROUPS
# Until some controller is switched on, new cgroups lack that of perf_event too.
echo +pids >$CGROUPS/cgroup.subtree_control

for job in /jobs/*; do
  mkdir "/out/${job##*/}"
  start=$(date +%s)
  # shellcheck disable=SC1090
  (cd "/out/${job##*/}" && . "$job") >"/out/${job##*/}/job.log" 2>&1
  # The console shows how far a guest came that never ends.
  echo "${job##*/}: $(($(date +%s) - start)) s" | tee /dev/console
done
