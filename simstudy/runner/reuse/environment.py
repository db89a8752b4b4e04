"""The processor and the libraries on which a folder's work was made."""

import os
import platform
import sys
import time
from importlib import metadata

import numpy as np

from simstudy.plan.build import Plan
from simstudy.plan.fingerprint import digest_of
from simstudy.store.records import ENVIRONMENT, Record, Records

# These choose other compiled code for the same processor.
SWITCHES = (
    "OPENBLAS_CORETYPE",
    "MKL_CBWR",
    "MKL_ENABLE_",
    "NPY_",
    "NUMBA_CPU_",
    "NUMBA_DISABLE_",
    "NUMBA_OPT",
)


def present_environment(plan: Plan) -> Record:
    """Its subject covers all that the built-in methods' results depend on, besides their fingerprints."""
    import scipy

    features = np.show_config("dicts")["SIMD Extensions"]
    switches = sorted(item for item in os.environ.items() if item[0].startswith(SWITCHES))
    machine = (platform.system(), platform.machine(), platform.libc_ver(), features, switches)
    versions = {
        "python": "{}.{}".format(*sys.version_info),
        "numpy": np.__version__,
        "scipy": scipy.__version__,
    }
    subject = digest_of(machine, versions, metadata.version("numba"))
    libraries = {name for _, code in plan.code for name in code.libraries}
    versions |= {name: str(getattr(sys.modules.get(name), "__version__", "")) for name in libraries}
    return Record(ENVIRONMENT, subject, {"versions": versions, "time": time.time()})


def is_only_environment(present: Record, records: Records) -> bool:
    return {each.subject for each in records.of(ENVIRONMENT)} == {present.subject}


def is_recorded(present: Record, records: Records) -> bool:
    known = _last_versions(records)
    is_latest = present.details["versions"].items() <= known.items()
    return is_latest and bool(records.of(ENVIRONMENT, present.subject))


def upgrades(present: Record, records: Records) -> dict[str, tuple[str, str]]:
    """The old and the new version of each library that has changed since a run last used it."""
    known = _last_versions(records)
    versions = present.details["versions"].items()
    return {name: (known[name], version) for name, version in versions if known.get(name, version) != version}


def _last_versions(records: Records) -> dict[str, str]:
    ordered = sorted(records.of(ENVIRONMENT), key=lambda each: each.details["time"])
    return {name: version for each in ordered for name, version in each.details["versions"].items()}
