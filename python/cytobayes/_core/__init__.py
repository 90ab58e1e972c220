"""The compiled core. It is built once for each CPU target, and the best that can run is loaded."""

import importlib
import importlib.util
import os
from types import ModuleType

from cytobayes._core.affinity import unpin

_TOPICS = ("version", "machine", "random", "abc", "migration", "tracks", "calcium")


def _load(target: str) -> ModuleType:
    unpin()  # OpenMP counts the cores as it loads, ...
    build = importlib.import_module(f"._{target}", __name__)
    unpin()  # ... and then pins this thread
    return build


def targets() -> list[str]:
    """The targets that were built and that this CPU can run, the best last."""
    supported = _load("baseline").machine.supported_targets()
    return [name for name in supported if importlib.util.find_spec(f"._{name}", __name__)]


def use(target: str) -> None:
    """Point this module's names at one target's build."""
    if target not in targets():
        raise ValueError(f"CYTOBAYES_TARGET is {target!r}, but this machine runs {targets()}")
    build = _load(target)
    globals().update({topic: getattr(build, topic) for topic in _TOPICS}, target=target)


use(os.environ.get("CYTOBAYES_TARGET") or targets()[-1])
