"""A Newton step along the changes of basis, which alternating steps cross very slowly.

``Q → QA`` with ``F → A⁻¹F`` leaves every probability as it was, so only the entries that press
on a bound resist it. Each is modelled as a one-sided spring, and ``A = I + B`` is moved to where
the springs balance. That needs no pass over the genotypes.
"""

from dataclasses import dataclass

import numpy as np

from ancplug.builtin.fit.frequencies import HIGH, LOW
from ancplug.builtin.fit.quadratic import RIDGE
from ancplug.builtin.fit.sweep import Sweep
from ancplug.model.arrays import Array, row_slices

LARGEST_K = 30
"""Above this the K² unknowns cost more than the sweeps that they save."""
MOST_SPRING_VARIANTS = 1000
NEAR_BOUND = 0.05
DAMPING = 1e-3
LARGEST_CHANGE = 0.2
STEPS = 4
ROUNDING = 1e-6
PART_CELLS = 1 << 17


@dataclass(frozen=True, eq=False)
class _Springs:
    """K × n entries, which a K × K matrix ``M`` moves by ``M @ value``."""

    value: Array
    rest: Array
    """Where each entry would go with no bound."""
    stiffness: Array

    def stretch(self, change: Array) -> Array:
        moved = self.rest + change.astype(np.float32) @ self.value
        stretch: Array = np.clip(moved, LOW, HIGH) - moved
        return stretch

    def energy(self, stretch: Array) -> float:
        return float(np.sum(self.stiffness * stretch * stretch, dtype=np.float64)) / 2

    def force(self, stretch: Array) -> Array:
        force: Array = (self.stiffness * stretch) @ self.value.T
        return force

    def curvature(self, stretch: Array) -> Array:
        """Within each row of ``M``; the rows are independent."""
        engaged = self.stiffness * (stretch != 0)
        curvature: Array = (engaged[:, None] * self.value) @ self.value.T
        return curvature


def balance(sweep: Sweep, q: Array, q_pressure: Array) -> tuple[Array, Array, float]:
    """``B`` for the stepped ``q``, the F that goes with it, and the gain expected."""
    k = len(sweep.f)
    identity, centring = np.eye(k), np.eye(k) - 1 / k
    gram = q.T @ q + RIDGE * identity
    # F has not yet answered the step that Q has just taken.
    taken = np.linalg.solve(gram, q.T @ (q - sweep.q))

    mean_curvature = sweep.curvature.mean(0)
    sizes = np.trace(sweep.curvature, axis1=1, axis2=2) / (mean_curvature.trace() + RIDGE)
    softness = np.diag(np.linalg.pinv(centring @ mean_curvature @ centring, 1e-9, hermitian=True))
    stiffness = sizes / (softness[:, None] + RIDGE) + RIDGE
    of_q = _Springs(*np.array([q.T, q.T - q_pressure.T / stiffness, stiffness], np.float32))

    independence = (1 / (np.diag(np.linalg.inv(gram)) * np.diag(gram))).astype(np.float32)
    of_f, rest, level = _frequency_springs(sweep, independence[:, None])

    change, gain = _relax(of_q, of_f, taken, level, DAMPING * np.kron(gram, mean_curvature))
    change *= min(1, LARGEST_CHANGE / (np.abs(change).sum(1).max() + RIDGE))
    answer = (np.linalg.inv(identity + change + taken) - identity).astype(np.float32)
    for part in row_slices(rest.T.shape, PART_CELLS):
        rest[:, part] += answer @ sweep.f[:, part]
    return change, np.clip(rest, LOW, HIGH, out=rest), gain


def _frequency_springs(sweep: Sweep, independence: Array) -> tuple[_Springs, Array, Array]:
    """A sample of F's springs, every entry's resting place, and the force not sampled."""
    k, n_variants = sweep.f.shape
    rest, near, force = np.empty_like(sweep.f), np.empty(n_variants, bool), np.zeros((k, k))
    for part in row_slices((n_variants, k), PART_CELLS):
        f = sweep.f[:, part]
        distance = np.minimum(f, 1 - f)
        pressure = sweep.f_pressure[:, part] * (distance <= 2 * LOW)
        rest[:, part] = f + pressure / (sweep.f_stiffness[:, part] * independence + RIDGE)
        near[part] = distance.min(0) < NEAR_BOUND
        force -= pressure @ f.T
    stride = 1 + int(near.sum()) // MOST_SPRING_VARIANTS
    some = np.flatnonzero(near)[::stride]
    stiffness = (sweep.f_stiffness[:, some] * independence + RIDGE) * stride
    springs = _Springs(sweep.f[:, some], rest[:, some], stiffness)
    return springs, rest, force - springs.force(springs.stretch(np.zeros((k, k))))


def _relax(
    of_q: _Springs, of_f: _Springs, taken: Array, level: Array, drag: Array
) -> tuple[Array, float]:
    """The ``B`` of least energy whose rows sum to zero, and the energy released."""
    k = len(taken)
    tangent = np.linalg.svd(np.ones((1, k)))[2][1:].T

    def state(change: Array) -> tuple[float, Array, Array]:
        in_q, in_f = of_q.stretch(change.T), of_f.stretch(-(change + taken))
        smooth = change.ravel() @ (level.ravel() + drag @ change.ravel() / 2)
        return of_q.energy(in_q) + of_f.energy(in_f) + smooth, in_q, in_f

    change, gain = np.zeros((k, k)), 0.0
    energy, in_q, in_f = state(change)
    for _ in range(STEPS):
        force = (of_q.force(in_q).T - of_f.force(in_f) - level).ravel() - drag @ change.ravel()
        system = drag.reshape(k, k, k, k).copy()
        system[:, range(k), :, range(k)] += of_q.curvature(in_q)
        system[range(k), :, range(k), :] += of_f.curvature(in_f)
        size = k * (k - 1)
        system = (tangent.T @ (system @ tangent).reshape(k, k, size)).reshape(size, size)
        system += (1e-9 * system.trace() / size + RIDGE) * np.eye(size)
        step = np.linalg.solve(system, (force.reshape(k, k) @ tangent).ravel())
        step = step.reshape(k, k - 1) @ tangent.T
        # Rounding must not decide, or the allele that is counted would change the path.
        ceiling = energy + ROUNDING * abs(energy)
        for share in (1, 0.3, 0.1, 0.03):
            trial = state(change + share * step)
            if trial[0] < ceiling:
                break
        else:
            break
        change = change + share * step
        # The slope bounds the gain, and unlike the energy it has little rounding noise.
        step_gain = min(ceiling - trial[0], share * float(force @ step.ravel()))
        energy, in_q, in_f = trial
        gain += step_gain
        if share == 1 and step_gain <= 0.02 * gain:
            break
    return change, gain
