"""Starting points. Q is samples × K and F is K × variants."""

import numpy as np

from ancplug.builtin.fit.ascent import ascend
from ancplug.builtin.fit.frequencies import HIGH, LOW
from ancplug.builtin.fit.quadratic import onto_simplex
from ancplug.builtin.fit.sweep import Likelihood, starting_counts
from ancplug.model.arrays import Array, row_slices

SPECTRAL_CELLS = 12_000_000
FEWEST_SPECTRAL_VARIANTS = 1_000
ENOUGH_VARIANTS_A_SAMPLE = 4
"""Axes found on fewer are so noisy that a pass over all variants saves several sweeps."""
POWER_ITERATIONS = 5
ROUGH_VARIANTS, ROUGH_GAIN, ROUGH_STEPS = 4_000, 15.0, 25


def centred_counts(counted: Array, copies: Array) -> tuple[Array, Array]:
    """Counts less their expectation, which is 0 for a missing call, and each frequency."""
    counted, copies = counted.astype(np.float32), copies.astype(np.float32)
    ones = np.ones(copies.shape[1], np.float32)
    frequency = (counted @ ones + 1e-3) / (copies @ ones + 2e-3)
    copies *= frequency[:, None]
    counted -= copies
    return counted, frequency


def random_q(likelihood: Likelihood, k: int, rng: np.random.Generator) -> Array:
    """Uniform on the simplex."""
    q = onto_simplex(rng.dirichlet(np.ones(k), likelihood.calls.shape[1]))
    return after_first_steps(likelihood, q, rng)


def after_first_steps(likelihood: Likelihood, q: Array, rng: np.random.Generator) -> Array:
    """With many variants, the first steps from a poor start are taken on a few of them."""
    n_variants = likelihood.calls.shape[0]
    if n_variants < 3 * ROUGH_VARIANTS:
        return q
    some = rng.choice(n_variants, max(ROUGH_VARIANTS, n_variants // 8), replace=False)
    rough = likelihood.at_variants(np.sort(some))
    first = rough.sweep(q, regressed_f(rough, q), f_share=1.0)
    return ascend(rough, first, move_q=True, tolerance=ROUGH_GAIN, max_iterations=ROUGH_STEPS).q


def spectral_q(likelihood: Likelihood, k: int, rng: np.random.Generator) -> Array:
    """The samples' places in a simplex fitted to the leading principal components."""
    calls = likelihood.calls
    n_variants, n_samples = calls.shape
    wanted = max(FEWEST_SPECTRAL_VARIANTS, SPECTRAL_CELLS // n_samples)
    chosen = np.sort(rng.choice(n_variants, min(n_variants, wanted), replace=False))
    data, depth = np.empty((len(chosen), n_samples), np.float32), np.zeros(n_samples)
    chunks = list(row_slices(data.shape, 1 << 16))
    for rows in chunks:
        counted, copies = starting_counts(calls[chosen[rows]])
        data[rows] = centred_counts(counted, copies)[0]
        depth += copies.sum(0, np.float32)
    basis = rng.standard_normal((n_samples, min(k + 7, n_samples)), np.float32)
    for _ in range(POWER_ITERATIONS):
        basis = np.linalg.qr(basis)[0]
        image = (data @ basis).T @ data
        previous, basis = basis, image.T
    values, vectors = np.linalg.eigh(image @ previous)
    scores = (basis @ vectors[:, 1 - k :]) / (np.abs(values[1 - k :]) + 1e-6)
    if len(chosen) < min(n_variants, ENOUGH_VARIANTS_A_SAMPLE * n_samples):
        scores = _at_all_variants(likelihood, scores.astype(np.float32))
    # A sample with few calls is pulled to the centre in proportion.
    scores = scores * (depth.mean() / np.maximum(depth, 0.2 * depth.mean() + 1e-9))[:, None]
    return fit_simplex(scores)


def _at_all_variants(likelihood: Likelihood, axes: Array) -> Array:
    """The axes after one more power iteration, each of length 1."""

    def band(rows: slice) -> Array:
        calls, image = likelihood.calls[rows], np.zeros_like(axes.T, order="C")
        for part in row_slices(calls.shape, 1 << 18):
            centred, _ = centred_counts(*starting_counts(calls[part]))
            image += (centred @ axes).T @ centred
        return image

    image = sum(likelihood.by_band(band), np.zeros(axes.T.shape)).T
    return np.asarray(image / (np.linalg.norm(image, axis=0) + 1e-12))


def fit_simplex(scores: Array) -> Array:
    points = np.c_[scores, np.full(len(scores), np.abs(scores).mean() + 1e-12)]
    left, corners = points.copy(), []
    for _ in range(points.shape[1]):
        lengths = np.einsum("nk,nk->n", left, left)
        corners.append(lengths.argmax())
        left -= np.outer(left @ left[corners[-1]], left[corners[-1]] / (lengths.max() + 1e-300))
    q = onto_simplex(points @ np.linalg.pinv(points[corners]))
    # Each corner is a sample that noise pushed outward, so draw it in to its neighbours.
    for _ in range(3):
        q = onto_simplex(points @ np.linalg.pinv(np.linalg.pinv(q) @ points))
    return q


def regressed_f(likelihood: Likelihood, q: Array) -> Array:
    """Each variant's frequencies by least squares on Q, kept clear of the bounds."""
    n_samples, k = q.shape
    solver = np.linalg.solve(q.T @ q + 1e-3 * n_samples / k * np.eye(k), q.T).astype(np.float32)
    f = np.empty((k, likelihood.calls.shape[0]), np.float32)

    def band(rows: slice) -> None:
        calls, out = likelihood.calls[rows], f[:, rows]
        for part in row_slices(calls.shape, 1 << 16):
            centred, frequency = centred_counts(*starting_counts(calls[part]))
            fitted = frequency + solver @ centred.T / np.float32(likelihood.mean_copies)
            out[:, part] = np.clip(fitted, 0.05 * frequency, 0.95 + 0.05 * frequency)

    list(likelihood.by_band(band))
    return np.clip(f, LOW, HIGH, out=f)
