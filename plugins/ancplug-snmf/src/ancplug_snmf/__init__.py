"""Ancestry by constrained least squares, in the style of sNMF, as an ancplug fitter."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ancplug import AncestryFit, Genotypes, hookimpl

Array = NDArray[Any]

BOUND = 1e-5
"""F keeps this far from 0 and 1, as in ADMIXTURE, so that its likelihood is finite."""
CHUNK_CELLS = 1 << 17
F_SWEEPS, Q_SWEEPS = 4, 4


@dataclass(frozen=True)
class Snmf:
    """Least squares on allele copies, which assumes no Hardy–Weinberg proportions.

    Minimises ``Σ copies × (counted / copies − f·q)² + alpha × Σ (f − pooled frequency)²``.
    """

    alpha: float = 0.5
    """Draws the components together, which makes Q sparse and the solution unique."""
    tolerance: float = 1e-5
    """Stop when no proportion moves by more than this in one iteration."""
    max_iterations: int = 2000

    def __post_init__(self) -> None:
        if not (self.alpha > 0 and self.tolerance > 0 and self.max_iterations > 0):
            raise ValueError("alpha, tolerance and max_iterations must be above 0")

    @hookimpl
    def ancplug_fit(self, genotypes: Genotypes, k: int, seed: int) -> AncestryFit:
        pooled, called = np.empty(genotypes.n_variants), np.zeros(genotypes.n_samples, bool)
        for rows, counted, copies in genotypes.chunks():
            pooled[rows] = (counted.sum(1) + BOUND) / (copies.sum(1) + 2 * BOUND)
            called |= copies.any(0)
        # Samples are ranked by ID, so that their order in the file does not change the start.
        rank = np.argsort(np.argsort(genotypes.samples.id.astype(str), kind="stable"))
        q = np.random.default_rng(seed).dirichlet(np.ones(k), len(rank))[rank]
        q[~called] = 1 / k
        f = np.repeat(pooled[:, None], k, axis=1)

        ahead, run = q, 0
        for iteration in range(1, self.max_iterations + 1):
            better = _best_q(ahead, *self._sweep(genotypes, ahead, f, pooled))
            step = better - ahead
            if np.abs(step).max() < self.tolerance:
                return AncestryFit(better, f, True, iteration)
            # Nesterov's momentum, dropped whenever it points against the step.
            run = run + 1 if np.vdot(step, better - q) > 0 else 0
            ahead = np.maximum(better + run / (run + 3) * (better - q), 0)
            q, ahead = better, ahead / ahead.sum(1, keepdims=True)
        return AncestryFit(q, f, False, self.max_iterations)

    def _sweep(
        self, genotypes: Genotypes, q: Array, f: Array, pooled: Array
    ) -> tuple[Array, Array]:
        """Improve ``f`` in place, and return each sample's normal equations for Q."""
        n, k = q.shape
        q_squares, gram, target = _squares(q), np.zeros((n, k * k)), np.zeros((n, k))
        for rows, *counts in genotypes.chunks(max(CHUNK_CELLS, 64 * n)):
            counted, copies = (count.astype(np.float64) for count in counts)
            f_gram = (copies @ q_squares).reshape(-1, k, k) + self.alpha * np.eye(k)
            _improve_f(f[rows], f_gram, counted @ q + self.alpha * pooled[rows, None])
            gram += copies.T @ _squares(f[rows])
            target += counted.T @ f[rows]
        return gram.reshape(n, k, k), target


def _squares(rows: Array) -> Array:
    """Each row's outer product with itself, flattened."""
    return np.asarray(rows[:, :, None] * rows[:, None]).reshape(len(rows), -1)


def _improve_f(f: Array, gram: Array, target: Array) -> None:
    """Coordinate descent within the bounds, in place."""
    for _ in range(F_SWEEPS):
        for j in range(f.shape[1]):
            step = (target[:, j] - np.einsum("lk,lk->l", gram[:, j], f)) / gram[:, j, j]
            f[:, j] = np.clip(f[:, j] + step, BOUND, 1 - BOUND)


def _best_q(start: Array, gram: Array, target: Array) -> Array:
    """Descend on the simplex, each time moving ancestry between the pair that gains most."""
    q, sample = start.copy(), np.arange(len(start))
    gradient = np.einsum("ijk,ik->ij", gram, q) - target
    for _ in range(Q_SWEEPS * q.shape[1]):
        to, source = gradient.argmin(1), np.where(q > 0, gradient, -np.inf).argmax(1)
        change = gram[sample, to] - gram[sample, source]
        curvature = np.maximum(change[sample, to] - change[sample, source], 1e-12)
        gain = gradient[sample, source] - gradient[sample, to]
        moved = np.minimum(gain / curvature, q[sample, source])
        q[sample, to] += moved
        q[sample, source] -= moved
        gradient += moved[:, None] * change
    return q
