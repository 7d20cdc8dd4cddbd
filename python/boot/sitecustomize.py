"""Brings stoker's hooks into a Python that `stoker run` started, then gets out of the way.

Every interpreter under the job runs this file, so it keeps to syntax that the oldest accept.
"""

import os
import sys

_folder = os.path.dirname(os.path.abspath(__file__))
_self = sys.modules.pop("sitecustomize")  # Python 2 empties a module that nothing refers to.

_asked = os.environ.get("STOKER_RECORDING") or os.environ.get("STOKER_CHANGES")
if sys.version_info[:2] >= (3, 9) and _asked:
    import stoker_hooks

    stoker_hooks.install(os.environ.get("STOKER_RECORDING", ""))

sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != _folder]

# The one that this file hid. If there is none, `site` ignores the error, as in a bare run.
import sitecustomize  # noqa: E402, F401
