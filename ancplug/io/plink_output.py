"""Diploid genotypes into a PLINK fileset, with their labels beside it."""

from pathlib import Path

import numpy as np
import pandas as pd
from bed_reader import to_bed

from ancplug.io.text_files import write_table
from ancplug.model.genotypes import Genotypes

MISSING_CALL = -127


def write_plink(genotypes: Genotypes, bed: Path, labels: Path) -> None:
    """The counted allele goes in column 5 of the ``.bim``. FID repeats IID."""
    samples, variants = genotypes.samples, genotypes.variants
    counted, copies = genotypes.counts()
    properties = {
        "fid": samples.id,
        "iid": samples.id,
        "sid": variants.id,
        "chromosome": np.array(variants.contig_names)[variants.contig],
        "bp_position": variants.position,
        "allele_1": variants.counted_allele,
        "allele_2": variants.other_allele,
    }
    calls = np.where(copies == 2, counted.astype(np.int8), np.int8(MISSING_CALL))
    to_bed(bed, calls.T, properties={name: list(column) for name, column in properties.items()})
    write_table(pd.DataFrame({"IID": samples.id, "population": samples.label}), labels)
