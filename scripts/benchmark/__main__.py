"""Time simstudy beside its peers, check that their answers agree, and print Markdown tables."""

import argparse
import compileall
import contextlib
import os
import platform
import tempfile
from importlib import metadata

# One thread a process, for us and for the peers. It must be set before NumPy loads.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

from scripts.benchmark import commands, functions, growth, methods, release, solving, studies
from scripts.benchmark.timing import print_table

SECTIONS = {
    "studies": studies.against_peers,
    "functions": functions.against_bare_loops,
    "release": release.against_first_release,
    "cores": studies.on_two_cores,
    "rivals": methods.against_scipy,
    "files": methods.on_large_data,
    "scaling": methods.by_sample_size,
    "solve": solving.accuracy,
    "simsolve": solving.against_simsolve,
    "growth": growth.at_ten_times_the_size,
    "commands": commands.waiting_times,
    "memory": commands.peak_memory,
}

parser = argparse.ArgumentParser(prog="python -m scripts.benchmark", description=__doc__)
parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)} (default: all)")
chosen = parser.parse_args().sections or list(SECTIONS)
if unknown := set(chosen) - set(SECTIONS):
    parser.error(f"no section named {', '.join(unknown)}")

# As pip does on installing. A checkout under PYTHONDONTWRITEBYTECODE would be compiled by every command.
for package in ("simstudy", "estimators"):
    compileall.compile_dir(release.ROOT / package, quiet=1)

versions = ", ".join(
    f"{name} {metadata.version(name)}" for name in ("numpy", "scipy", "numba", "scikit-learn")
)
print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}, {versions}")
for name in chosen:
    print(f"\n## {name}\n", flush=True)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        print_table(SECTIONS[name]())
