"""Compiles each module that has a .pxd beside it: all of them, or none."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

DIRECTIVES = {
    "annotation_typing": False,  # those are for mypy; Cython would coerce before our checks
    "auto_pickle": False,
    "binding": False,
    "cdivision": True,
    "embedsignature": True,
    "embedsignature.format": "clinic",
}
INLINING = ["-finline-limit=4000"]  # for the kernel, whose many small methods are one loop


class AllOrNone(build_ext):
    """The modules use each other's C types, so a mix of compiled and plain ones would crash."""

    def build_extensions(self):
        self.parallel = min(os.cpu_count() or 1, 8)
        translated = cythonize(
            self.extensions,
            build_dir=self.build_temp,
            nthreads=self.parallel,
            force=True,  # Cython misses some changes to another module's types, after an update
            compiler_directives=DIRECTIVES,
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
        try:
            super().build_extensions()
        except (BaseError, CCompilerError) as error:
            self.warn(f"installing as plain Python, since compiling failed: {error}")
            for extension in self.extensions:
                Path(self.get_ext_fullpath(extension.name)).unlink(missing_ok=True)
            self.extensions = []


def extension(declarations):
    name, source = ".".join(declarations.with_suffix("").parts), declarations.with_suffix(".py")
    flags = ["-O3", "-g0", "-fno-wrapv", *INLINING * (source.stem == "sums")]
    return Extension(name, [source.as_posix()], extra_compile_args=flags * (os.name == "posix"))


if __name__ == "__main__":
    modules = [extension(path) for path in sorted(Path("stepprobe_stream").rglob("*.pxd"))]
    setup(ext_modules=modules, cmdclass={"build_ext": AllOrNone})
