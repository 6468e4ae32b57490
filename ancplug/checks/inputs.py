"""Whatever a user passes as data, turned into ``Genotypes``."""

from ancplug.errors import InputError
from ancplug.model.genotypes import Genotypes


def as_genotypes(data: object, *, labels: object = None) -> Genotypes:
    if not isinstance(data, Genotypes):
        raise InputError(f"Cannot read genotypes from a {type(data).__name__}.")
    return data
