"""Results into the sgkit Dataset that they came from."""

import xarray as xr

from ancplug.model.genotypes import Genotypes


def merge_into(dataset: xr.Dataset, result: xr.Dataset, genotypes: Genotypes) -> xr.Dataset:
    return result.assign(dataset.variables)
