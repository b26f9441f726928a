"""A terminal to type into and read from: tmux, on a socket of its own."""

import re
import shlex
import shutil
import tempfile
import time
from pathlib import Path

from harness import run
from naming import need

PATIENCE = 60


class Tmux:
    def __init__(self, afar):
        need("tmux")
        self.afar = afar
        # pytest's folders can be too long for the name of a socket.
        self.folder = Path(tempfile.mkdtemp())

    def __call__(self, *words, status=0):
        socket = self.folder / "socket"
        return run("tmux", "-u", "-S", socket, "-f", "/dev/null", *words, env={"LC_ALL": "C.UTF-8"}, status=status).out

    def start(self, *arguments, env=None, size=(110, 24), before=""):
        """Runs afar from a shell, which then says its status and whether the terminal is as it was."""
        settings = {"HOME": self.afar.home, "TERM": "xterm", **(env or {})}
        words = ["sh", "-c", 'echo $$ >pid; exec "$@"', "sh", "env", *(f"{k}={v}" for k, v in settings.items())]
        command = shlex.join(str(word) for word in [*words, self.afar.path, *arguments])
        script = f"""trap : INT; echo before; modes=$(stty -g); {before} {command}; status=$?
            [ "$modes" = "$(stty -g)" ] && echo "status $status, modes kept"; read -r _"""
        self("new-session", "-d", "-c", self.afar.folder, "-x", size[0], "-y", size[1], "sh", "-c", script)
        return self

    def close(self):
        self("kill-server", status=None)
        shutil.rmtree(self.folder)

    @property
    def pid(self):
        return int((self.afar.folder / "pid").read_text())

    def fact(self, name):
        return self("display", "-p", f"#{{{name}}}").strip()

    def until(self, is_ready, *options):
        deadline = time.monotonic() + PATIENCE
        while not is_ready(screen := self("capture-pane", "-p", *options)):
            assert time.monotonic() < deadline, screen
            time.sleep(0.02)
        return screen

    def shows(self, *patterns, without=None):
        """Waits for a screen that matches all the patterns, and gives it."""
        return self.until(
            lambda screen: (
                all(re.search(pattern, screen, re.MULTILINE) for pattern in patterns)
                and not (without and re.search(without, screen, re.MULTILINE))
            )
        )

    def selects(self, pattern):
        """Waits until the line in reverse video, between the two bars, matches."""

        def is_selected(screen):
            lines = [line for line in screen.splitlines()[2:-1] if re.search(r"\033\[(\d+;)*7m", line)]
            return lines and re.search(pattern, re.sub(r"\033\[[\d;]*m", "", lines[0]))

        self.until(is_selected, "-e")

    def press(self, *keys):
        self("send-keys", *keys)
        return self

    def quit(self, *keys):
        return self.press(*keys or "q").shows("^status 0, modes kept$")
