import subprocess
import sys

import numpy as np
import pytest
import xarray as xr

import ancplug
from ancplug import InputError, read_genotypes
from ancplug.adapters.merging import own_result
from ancplug.io.genotypes.plink_writer import write_bed
from ancplug.model.blocks import genomic_blocks
from tests.inputs.written import alleles_of, assert_holds

sg = pytest.importorskip("sgkit")
QUIET = {"jobs": 1, "progress": False}


@pytest.fixture(scope="module")
def genotypes():
    return ancplug.simulate(samples=40, variants=300, k=2, fst=0.2, missing=0.05, seed=2)[0]


@pytest.fixture
def dataset(genotypes):
    variants = genotypes.variants
    return sg.create_genotype_call_dataset(
        variant_contig_names=list(variants.contig_names),
        variant_contig=variants.contig,
        variant_position=variants.position,
        variant_allele=np.array([["G", "A"]] * len(variants.id), "S"),
        variant_id=variants.id,
        sample_id=genotypes.samples.id.astype("S"),
        call_genotype=alleles_of(genotypes),
    )


def test_read_plink_counts_the_other_allele_with_the_same_q_and_effect(tmp_path, genotypes):
    from sgkit.io.plink import read_plink

    bed = write_bed(genotypes, tmp_path / "x")
    sources = bed, read_plink(path=tmp_path / "x")
    direct, through = (ancplug.fit(data, k=2, merge=False, **QUIET) for data in sources)
    np.testing.assert_allclose(through["ancestry_q"], direct["ancestry_q"], atol=1e-6)
    assert set(direct["variant_counted_allele"].values) == {"A"}
    assert set(through["variant_counted_allele"].values) == {"G"}

    status = np.arange(40) % 3 == 0
    direct, through = (
        ancplug.tables(ancplug.calibrate(data, pheno=status, **QUIET))["variants"]
        for data in sources
    )
    ordinary = (direct["status"] == "ok").to_numpy()
    assert ordinary.sum() > 200
    effect_of_a = np.where(through["counted_allele"] == "A", 1, -1) * through["beta"]
    np.testing.assert_allclose(effect_of_a[ordinary], direct["beta"][ordinary], atol=1e-5)


def test_ids_that_read_plink_lost_are_not_used(tmp_path, genotypes):
    from sgkit.io.plink import read_plink

    fam = write_bed(genotypes, tmp_path / "x").with_suffix(".fam")
    fam.write_text(fam.read_text().replace(" ", "\t"))
    read = read_genotypes(read_plink(path=tmp_path / "x", bim_int_contig=True))
    assert len(set(read.samples.id)) == 40
    assert "fam_sep" in read.notes[0]
    assert read.variants.contig_names[read.variants.contig[-1]] == "20"


def test_half_missing_calls_and_other_alts_are_not_summed():
    dataset = sg.simulate_genotype_call_dataset(50, 9, n_allele=3, missing_pct=0.3, seed=1)
    alleles = dataset["call_genotype"].values
    alleles[10:] = np.where(alleles[10:] == 2, -2, alleles[10:])
    dataset["call_genotype_mask"] = dataset["call_genotype"] < 0
    dataset["call_dosage"] = dataset["call_genotype"].sum("ploidy").astype(float)
    for data in (dataset, dataset.chunk(variants=7), dataset.transpose("ploidy", "samples", ...)):
        read = read_genotypes(data)
        assert_holds(read, alleles[alleles.max(axis=(1, 2)) < 2])
        assert read.dosages is None


def test_dosages_cohorts_and_label_variables(dataset):
    dosages = np.random.default_rng(0).uniform(0, 2, (300, 40))
    dataset["call_dosage"] = ("variants", "samples"), dosages
    dataset["sample_cohort"] = "samples", np.arange(40) % 3 - 1
    dataset["cohort_id"] = "cohorts", np.array([b"east", b"west"])
    dataset["site"] = "samples", np.array([b"p", b"q"] * 20)
    for data in (dataset, dataset.drop_vars(["call_genotype", "call_genotype_mask"]).chunk()):
        read = read_genotypes(data)
        np.testing.assert_array_equal(read.dosages[:], dosages)
        assert list(read.samples.label[:3]) == ["", "east", "west"]
    assert list(read_genotypes(dataset, labels="site").samples.label[:2]) == ["p", "q"]


def test_windows_empty_overlapping_and_stale(dataset):
    windowed = sg.window_by_position(dataset, size=3_000_000)
    assert (windowed["window_start"] == windowed["window_stop"]).any()
    assert genomic_blocks(read_genotypes(windowed).variants, "windows").count == 300
    sliding = sg.window_by_variant(dataset, size=6, step=3)
    index = genomic_blocks(read_genotypes(sliding).variants, "windows").index
    assert list(np.bincount(index[:15] - index[0])) == [6, 6, 3]
    for rows in (slice(1, None), slice(None, None, -1)):
        read = read_genotypes(sliding.isel(variants=rows))
        assert read.variants.window is None
        assert "no longer fit" in read.notes[0]


def test_windows_are_stale_after_a_shuffle_or_a_loss_that_they_do_not_reach(dataset):
    one = dataset.isel(variants=slice(15))
    position = one["variant_position"].values
    one["interval_contig_name"] = "intervals", ["1", "1"]
    one["interval_start"] = "intervals", position[[1, 6]]
    one["interval_stop"] = "intervals", position[[4, 9]]
    genes = sg.window_by_interval(one)
    assert list(read_genotypes(genes).variants.window[:7]) == [-1, 0, 0, 0, -1, -1, 1]
    swapped = sg.window_by_variant(dataset, size=5).isel(
        variants=[7, *range(1, 7), 0, *range(8, 300)]
    )
    for stale in (genes.drop_isel(variants=2), genes.drop_isel(variants=0), swapped):
        assert read_genotypes(stale).variants.window is None


def test_a_dask_dataset_is_read_one_row_of_chunks_at_a_time(dataset):
    import dask
    from dask.callbacks import Callback

    reads = []

    def spy(block):
        reads[-1].append(len(block))
        return block

    lazy = dataset.chunk(variants=50, samples=20)
    calls = lazy["call_genotype"].data
    lazy["call_genotype"].data = calls.map_blocks(spy, meta=calls._meta)
    lazy["call_genotype_mask"] = lazy["call_genotype"] < 0
    with dask.config.set(scheduler="synchronous"), Callback(start=lambda _: reads.append([])):
        result = ancplug.fit(lazy, k=2, **QUIET)
    assert max(map(len, reads)) == 2
    assert sum(map(len, reads)) <= 2 * 12
    assert result["call_genotype"].chunks is not None
    np.testing.assert_array_equal(result["ancestry_q"], ancplug.fit(dataset, k=2)["ancestry_q"])


def test_a_merged_check_is_padded_and_survives_saving(tmp_path, dataset):
    dataset["call_genotype"][:, 3] = -1
    dataset["contig_id"][-1] = "X"
    dataset["sample_cohort"] = "samples", np.arange(40) // 20
    merged = ancplug.check(dataset, k=2, runs=2, replicates=20, **QUIET)
    plain = ancplug.check(dataset, k=2, runs=2, replicates=20, merge=False, **QUIET)
    for name, variable in dataset.variables.items():
        assert merged.variables[name].identical(variable)
    assert np.flatnonzero(np.isnan(merged["ancestry_q"][:, 0])).tolist() == [3]
    assert np.isnan(merged["ancestry_f"][-15:]).all()
    sg.save_dataset(merged, tmp_path / "x.zarr")
    loaded = sg.load_dataset(tmp_path / "x.zarr")
    for data in (merged, loaded):
        xr.testing.assert_identical(own_result(data), plain)
    assert own_result(plain) is plain
    assert ancplug.tables(loaded).keys() == ancplug.tables(plain).keys()
    np.testing.assert_array_equal(
        read_genotypes(tmp_path / "x.zarr").calls[:], read_genotypes(dataset).calls[:]
    )
    again = ancplug.fit(loaded, k=3, **QUIET)
    assert set(ancplug.provenance(again)) == {"data", "fit"}
    sg.save_dataset(again, tmp_path / "again.zarr")


def test_earlier_results_stay_only_while_they_hold(dataset):
    def checks(data):
        assert {v.attrs.get("ancplug_check") for v in data.values()} >= set(
            ancplug.provenance(data)
        )
        return set(ancplug.provenance(data)) - {"data"}

    data = ancplug.holdout(ancplug.fit(dataset, k=3, **QUIET), k=2, folds=2, **QUIET)
    data = ancplug.residual(data, **QUIET)
    assert checks(data) == {"fit", "holdout", "residual"}
    again = ancplug.fit(data, k=2, **QUIET)
    assert checks(again) == {"fit", "holdout"}
    assert again.sizes["ancestries"] == 2
    assert not [name for name in again if name.startswith("residual")]
    for rows in ({"samples": slice(30)}, {"variants": slice(100, None)}):
        assert checks(ancplug.fit(data.isel(rows), k=3, **QUIET)) == {"fit"}
    fitted = ancplug.fit(dataset, k=2, **QUIET).isel(variants=slice(100, None))
    assert "residual" in checks(ancplug.residual(fitted, **QUIET))


def test_a_sorted_dataset_is_checked_further_row_for_row(dataset):
    nameless = dataset.drop_vars(["sample_id", "variant_id", "variant_position"])
    # Aligning numbers the components by size, so that aligning again cannot swap them.
    data = ancplug.residual(ancplug.align(ancplug.fit(nameless, k=2, runs=2, **QUIET)), **QUIET)
    backwards = data.isel(samples=slice(None, None, -1), variants=slice(None, None, -1))
    for again in (ancplug.residual(backwards, **QUIET), ancplug.align(backwards)):
        for name in ("ancestry_q", "ancestry_f"):
            np.testing.assert_allclose(again[name], data[name][::-1], atol=1e-5)
    assert set(ancplug.provenance(again)) == {"data", "fit", "align"}
    assert ancplug.findings(again.isel(samples=[1, 2])) == ancplug.findings(again)
    assert not ancplug.findings(ancplug.align(data.isel(samples=slice(30)))).note


def test_ids_that_became_an_index_are_kept(dataset):
    dataset["sample_id"] = "samples", [f"wolf{number}" for number in range(40)]
    assert read_genotypes(dataset.set_index(samples="sample_id")).samples.id[3] == "wolf3"


def test_the_user_s_variables_are_never_replaced(dataset):
    dataset["fit_k"] = "samples", np.arange(40)
    merged = ancplug.fit(ancplug.fit(dataset, k=2, **QUIET), k=3, **QUIET)
    assert list(merged["fit_k"]) == list(range(40))
    assert set(own_result(merged)["fit_k"].values) == {3}
    merged["mine"] = merged["ancestry_q"].copy()
    with pytest.raises(InputError, match="2 ancestries"):
        ancplug.fit(merged, k=2, **QUIET)


def test_small_position_types_do_not_overflow(dataset):
    dataset["variant_position"] = "variants", np.tile(np.arange(113, 128, dtype=np.int8), 20)
    assert (read_genotypes(dataset).variants.position + 100).max() == 227


def test_no_other_library_is_imported_to_recognise_an_array():
    code = (
        "import sys, ancplug; ancplug.read_genotypes([[0, 1]]);"
        "assert not {'sgkit', 'allel', 'zarr', 'cyvcf2', 'bed_reader'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
