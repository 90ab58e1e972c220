"""A package that uses cytobayes as its backend."""

from pathlib import Path

from cytobayes import abc

LIBRARY = Path(__file__).with_name("libcolony.so")


def model(name: str, first_count: int, days: int, division: object, death: object) -> abc.Model:
    simulator = abc.Compiled.from_library(LIBRARY, "colony", data=[first_count, days])
    return abc.Model(name, simulator, {"division": division, "death": death})
