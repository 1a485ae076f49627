"""Compiles every .pyx under pipelines/. The rest of the package is described in setup.cfg."""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup


def extension(source: Path) -> Extension:
    """A .pyx is linked with the C files in a folder `c` beside it, if it is called `binding`.

    Any other names its C files in a line `# distutils: sources = ...`.
    """
    c_files = sorted(source.parent.glob("c/*.c")) if source.stem == "binding" else []
    # Python's own -fwrapv keeps loops over int from being vectorised. UBSan checks for overflows.
    flags = ["-O3", "-fno-math-errno", "-fno-trapping-math", "-fvisibility=hidden", "-g0"]
    flags += ["-fno-wrapv", "-fstrict-overflow"] if c_files else []
    # Unlike CFLAGS, these come last, and so can undo ours.
    extra = shlex.split(os.getenv("EXTRA_CFLAGS", ""))
    return Extension(
        ".".join(source.with_suffix("").parts),
        [str(path) for path in (source, *c_files)],
        include_dirs=["."],
        depends=[str(path) for path in found("*.h") if c_files],
        extra_compile_args=flags + extra,
        extra_link_args=extra,
    )


def found(pattern: str) -> list[Path]:
    """Files go by their path through the link purify/pipelines, as their modules' names do."""
    return sorted("purify" / path for path in Path("pipelines").rglob(pattern))


def has_compiler() -> bool:
    return bool(os.getenv("CC") or shutil.which(sysconfig.get_config_var("CC").split()[0]))


def use_zig() -> None:
    """PyPI's `ziglang` holds a C compiler. Unless told, it would build for this very CPU."""
    zig = shlex.join([sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline"])
    late_binding = " -undefined dynamic_lookup" if sys.platform == "darwin" else ""
    os.environ.update(CC=zig, LDSHARED=f"{zig} -shared{late_binding}")


if needs_zig := not has_compiler():
    use_zig()
sources = found("*.pyx")
if {"--inplace", "editable_wheel"} & set(sys.argv):  # Training runs only from a checkout.
    sources += Path("training").rglob("*.pyx")
extensions = [extension(source) for source in sources]
setup(
    ext_modules=cythonize(extensions, build_dir="build/cython", language_level=3, quiet=True),
    setup_requires=["ziglang>=0.14"] if needs_zig else [],
    options={"build_ext": {"parallel": os.cpu_count()}},
)
