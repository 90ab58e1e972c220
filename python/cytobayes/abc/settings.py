"""Checks on the settings that every ABC fit takes."""

from typing import Any, Literal, TypeAlias

from cytobayes._runtime.arguments import real_array, whole_number
from cytobayes._runtime.memory import check_memory

Tolerances: TypeAlias = tuple[float, ...] | Literal["pilot"] | None

MOST_PARTICLES, BYTES_PER_PARTICLE = 10_000_000, 350


def check_particles(particles: int) -> int:
    count = whole_number("particles", particles, least=10, most=MOST_PARTICLES)
    check_memory(f"particles={count:,}", BYTES_PER_PARTICLE * count, "use fewer")
    return count


def check_tolerances(tolerances: Any) -> Tolerances:
    if tolerances is None or (isinstance(tolerances, str) and tolerances == "pilot"):
        return tolerances  # type: ignore[return-value]
    values = real_array("tolerances", tolerances, ndim=1, least=0, infinite=True)
    if values.size == 0 or values[-1] < 0 or (values[1:] > values[:-1]).any():
        raise ValueError(f"tolerances must be one or more numbers that decrease, not {values}")
    return tuple(values.tolist())
