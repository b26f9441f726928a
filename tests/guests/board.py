"""An emulated board: what is put on it, its one boot, and what comes back."""

import os
import shutil
import socket
import subprocess

from harness import BUILD, ROOT, run

SCRIPTS = ROOT / "scripts"
PROGRAMS = ROOT / "tests" / "programs"


def target_fact(expression):
    return run("bash", "-c", f'. "$0"; {expression}', SCRIPTS / "targets.sh").out.strip()


def chosen_targets():
    known = target_fact('echo "$TARGETS $KVM_TARGETS"').split()
    chosen = os.environ.get("GUESTS", "").split() or known
    unknown = sorted(set(chosen) - set(known))
    if unknown:
        raise ValueError(f"GUESTS names {' '.join(unknown)}; the targets are {' '.join(known)}")
    return chosen


def runs_on(module, target):
    """A test file that sets NEEDS_KVM runs in the guests with counters and KVM, and no other does.

    One that sets ONLY_ON runs in the guests that it lists.
    """
    is_listed = target in getattr(module, "ONLY_ON", [target])
    return is_listed and getattr(module, "NEEDS_KVM", False) == target.endswith("-kvm")


def job_name(module):
    return module.__name__.removeprefix("test_")


class Board:
    def __init__(self, target):
        self.target = target
        self.cross = target_fact(f'target {target}; echo "$cross"') + "-"
        self.folder = BUILD / "guests" / target
        self.overlay = self.folder / "overlay"  # copied over the guest's root
        self.sysroot = self.folder / "sysroot"  # for --symfs: the overlay and libc, but nothing of the kernel
        self.out = self.folder / "out"
        self.ssh_port = ""
        self.guest = None
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}

    def forward_ssh(self):
        """Gives the guest a network in which nothing but its port 22 is reached, from the returned one on loopback."""
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.ssh_port = str(free.getsockname()[1])
        return self.ssh_port

    @property
    def is_running(self):
        return self.guest.poll() is None

    def compile(self, name, source, *flags):
        """Builds tests/programs/SOURCE as the guest's /usr/local/bin/NAME, and gives its path here."""
        program = self.overlay / "usr/local/bin" / name
        run(f"{self.cross}gcc", "-O2", "-g", "-Wl,--build-id", "-o", program, PROGRAMS / source, *flags)
        return program

    def boot(self, modules):
        """Runs the JOB of each test module, all in one boot."""
        shutil.rmtree(self.folder, ignore_errors=True)
        (self.overlay / "usr/local/bin").mkdir(parents=True)
        (self.overlay / "jobs").mkdir()
        with subprocess.Popen([SCRIPTS / "guest-root", self.target], stdout=subprocess.PIPE, text=True) as download:
            self.add_afar()
            root = download.stdout.read().strip()
        assert download.returncode == 0, f"cannot download the files of the {self.target} guest"

        shutil.copy(ROOT / "tests/guests/job.sh", self.overlay)
        for module in modules:
            if hasattr(module, "prepare"):
                module.prepare(self)
            (self.overlay / "jobs" / job_name(module)).write_text(module.JOB)
        self.make_sysroot(BUILD / root)
        kernel_modules = " ".join(name for module in modules for name in getattr(module, "MODULES", []))
        environment = {**os.environ, "MODULES": kernel_modules, "SSH_PORT": self.ssh_port}
        with subprocess.Popen([SCRIPTS / "guest", self.target, self.overlay, self.out], env=environment) as self.guest:
            for module in modules:
                if hasattr(module, "visit"):
                    module.visit(self)
        assert self.guest.returncode == 0, f"the {self.target} guest failed; see {self.out}"

    def add_afar(self, name="afar", build=BUILD, *settings):
        place = (f"BUILD={os.path.relpath(build, ROOT)}", f"CROSS={self.cross}")
        subprocess.run(["make", "-C", ROOT, "target", *place, *settings], env=self.environment, check=True)
        shutil.copy(build / self.cross.rstrip("-") / "afar", self.overlay / "usr/local/bin" / name)

    def add_afar_with_runtimes(self):
        self.add_afar("afar-runtimes", BUILD / "with-runtimes", "FEATURES=record runtimes")

    def make_sysroot(self, root):
        shutil.copytree(self.overlay, self.sysroot, symlinks=True, dirs_exist_ok=True)
        shutil.copytree(root / "usr/lib/debug", self.sysroot / "usr/lib/debug", dirs_exist_ok=True)
        # The guest has /lib inside /usr, whichever of the two a package uses.
        for pattern in ("libc.so.*", "libm.so.*", "ld*.so.*"):
            for library in [*root.glob(f"lib/*-linux-*/{pattern}"), *root.glob(f"usr/lib/*-linux-*/{pattern}")]:
                folder = self.sysroot / "usr/lib" / library.parent.name
                folder.mkdir(exist_ok=True)
                shutil.copy(library, folder)


class Results:
    """What one module's JOB left in its folder."""

    def __init__(self, board, module):
        self.board = board
        self.target = board.target
        self.sysroot = board.sysroot
        self.folder = board.out / job_name(module)
        self.home = board.folder / "home"
        self.home.mkdir(exist_ok=True)

    def text(self, name):
        return (self.folder / name).read_text(errors="replace")

    def step(self, name, status=0):
        """What `step NAME COMMAND...` gave in the guest, in `out`, `err` and `returncode`."""
        assert (self.folder / f"{name}.status").exists(), f"the job never finished {name}:\n{self.text('job.log')}"
        done = subprocess.CompletedProcess(name, int(self.text(f"{name}.status")))
        done.out, done.err = self.text(f"{name}.out"), self.text(f"{name}.err")
        assert status in (None, done.returncode), f"{name}: exit {done.returncode}\n{done.err}"
        return done

    def afar(self, *arguments, **options):
        """Runs this machine's afar in the job's folder."""
        return run(BUILD / "afar", *arguments, cwd=self.folder, env={"HOME": str(self.home)}, **options)
