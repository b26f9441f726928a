"""Running afar, compilers and perf from tests."""

import os
import signal
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("AFAR_BUILD", ROOT / "build")).resolve()
SANITIZER_SETTINGS = {name: value for name, value in os.environ.items() if name.endswith("SAN_OPTIONS")}

# A shell's background job ignores these, and so would every program that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGQUIT, signal.SIG_DFL)


def run(*command, cwd=None, env=None, status=0, stdin=b"", timeout=120):
    """Runs a program in a bare environment, since a stack copy would hold ours."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={"PATH": "/usr/bin:/bin", "LC_ALL": "C", **SANITIZER_SETTINGS, **(env or {})},
        input=stdin,
        capture_output=True,
        timeout=timeout,
        check=False,
    )
    done.out = done.stdout.decode(errors="replace")
    done.err = done.stderr.decode(errors="replace")
    if status is not None:
        assert done.returncode == status, f"{command}: exit {done.returncode}\n{done.err}"
    return done


class Afar:
    def __init__(self, folder):
        self.path = BUILD / "afar"
        self.folder = folder
        self.home = folder / "home"
        self.home.mkdir(exist_ok=True)

    def __call__(self, *arguments, env=None, **options):
        """Gives the finished process, with its text in `out` and `err`."""
        return run(self.path, *arguments, cwd=self.folder, env={"HOME": str(self.home), **(env or {})}, **options)
