from . import abc as abc
from . import calcium as calcium
from . import machine as machine
from . import migration as migration
from . import random as random
from . import tracks as tracks

version: str
target: str

def targets() -> list[str]: ...
def use(target: str) -> None: ...
