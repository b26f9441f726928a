"""Where tracefs is not mounted, only a command that measures tracepoints leaves it mounted."""

import json

import pytest
from embedding import build_setting
from harness import BUILD, ROOT, run
from recording import need_events

TRACEPOINT = "sched:sched_switch"
# Shared, as under systemd, so that a mount made in a further namespace would come back to this one.
WITHOUT_TRACEFS = """
umount -a -l -t tracefs,debugfs; mount --make-rshared /sys; {}
"$@"; grep -c ' tracefs ' /proc/mounts || :
"""


@pytest.fixture(params=[":", "mount -t debugfs none /sys/kernel/debug"], ids=["bare", "with debugfs"])
def unmounted(request, tmp_path):
    """Runs a command, and gives its output and whether tracefs is mounted after it."""
    alone = ("unshare", "--mount", "--propagation", "private", "sh", "-ec", WITHOUT_TRACEFS.format(request.param), "sh")
    if run(*alone, "true", status=None).returncode:
        pytest.skip("cannot have a mount namespace without tracefs")
    need_events("-e", TRACEPOINT)

    def run_alone(*command):
        found = {"PYTHONPATH": ROOT / "python", "LD_LIBRARY_PATH": BUILD, "HOME": tmp_path}
        *lines, mounts = run(*alone, *command, cwd=tmp_path, env=found).out.splitlines()
        return "\n".join(lines), mounts != "0"

    return run_alone


def test_list_shows_tracepoints(afar, unmounted):
    listed, is_mounted = unmounted(afar.path, "list")
    assert TRACEPOINT in listed and not is_mounted


def test_doctor_tries_tracepoints(afar, unmounted):
    text, is_mounted = unmounted(afar.path, "doctor", "--machine", "--json")
    passes = {check["check"]: check["passes"] for check in json.loads(text)["checks"]}
    assert passes["tracepoints"] and not is_mounted


@pytest.mark.skipif(bool(build_setting("AFAR_SANITIZE")), reason="Python has no sanitizer's runtime")
def test_the_library_samples_a_tracepoint(unmounted):
    code = f"""
import afar, os, time
before = os.listdir("/proc/self/fd")
with afar.sample("{TRACEPOINT}") as profile:
    time.sleep(0.01)
    profile.stop()
    print(list(profile.samples())[0].fields["prev_comm"])
print(os.listdir("/proc/self/fd") == before)
"""
    assert unmounted("python3", "-B", "-c", code) == ("python3\nTrue", False)


@pytest.mark.parametrize("command", [("record", "-N", "-o", "perf.data"), ("stat",)])
@pytest.mark.parametrize("event", ["cpu-clock:u", TRACEPOINT])
def test_a_measuring_command_mounts_it_for_tracepoints_only(afar, unmounted, command, event):
    assert unmounted(afar.path, *command, "-e", event, "true")[1] == (event == TRACEPOINT)
