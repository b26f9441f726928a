"""Puts libafar into the Python package. It is built with CMake, unless AFAR_LIBRARY names a built one."""

import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


def build_library(folder: Path) -> Path:
    if not shutil.which("cmake"):
        raise SystemExit("afar needs cmake and the packages in scripts/packages/build.txt")
    subprocess.run(["cmake", "-S", Path(__file__).parent, "-B", folder, "-DCMAKE_BUILD_TYPE=Release"], check=True)
    jobs = str(len(os.sched_getaffinity(0)))
    subprocess.run(["cmake", "--build", folder, "--target", "afar_shared", "--parallel", jobs], check=True)
    return folder / "libafar.so"


class BuildLibrary(build_ext):
    def get_ext_filename(self, name: str) -> str:
        return name.replace(".", "/") + ".so.0"

    def build_extension(self, extension: Extension) -> None:
        target = Path(self.get_ext_fullpath(extension.name))
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(os.environ.get("AFAR_LIBRARY") or build_library(Path(self.build_temp)), target)


setup(ext_modules=[Extension("afar.libafar", [])], cmdclass={"build_ext": BuildLibrary})
