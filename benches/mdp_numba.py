"""The numba loops that an expert would write for the learners in MDPs. Play starts in state 0."""

import numpy as np
from numba import njit

UCRL2B, PSRL, TSDE = range(3)
DELTA, TAU, MAX_SWEEPS, TIE = 0.05, 0.9, 1000, 1e-9


def solve(P, r):
    """The best gain of a communicating MDP, and each pair's gap."""
    u = np.zeros(len(r))
    for _ in range(10**6):
        q = r + TAU * (P @ u) + (1 - TAU) * u[:, None]
        v = q.max(1)
        if np.ptp(v - u) < 1e-12:
            return (v - u).mean(), v[:, None] - q
        u = v - v.min()
    raise ValueError("no single best gain")


@njit
def gains(P, r, policy):
    """A policy's gain from each state, by removing states in turn. Periodic and multichain policies are exact too."""
    n = len(policy)
    Q, reward, steps, out, g = np.empty((n, n)), np.empty(n), np.ones(n), np.empty(n), np.zeros(n)
    for s in range(n):
        reward[s] = r[s, policy[s]]
        for j in range(n):
            Q[s, j] = P[s, policy[s], j]
    for k in range(n):
        Q[k, k] = 0
        out[k] = Q[k].sum()
        if out[k] == 0:  # The last state of a closed class stays, and holds the class's gain.
            g[k] = reward[k] / steps[k]
        for i in range(k + 1, n):
            if out[k] > 0 and Q[i, k] > 0:
                share, Q[i, k] = Q[i, k] / out[k], 0
                reward[i] += share * reward[k]
                steps[i] += share * steps[k]
                for j in range(n):
                    Q[i, j] += share * Q[k, j]
    for k in range(n - 1, -1, -1):
        if out[k] > 0:
            g[k] = (Q[k] * g).sum() / out[k]
    return g


@njit(fastmath={"reassoc", "contract"})
def plan(low, high, spare, r, N, u, eps, floor, policy):
    """Value iteration from u. A row is `low` plus `spare` mass, up to `high`. It returns a bound on the gain."""
    n, A = r.shape
    q, v, order, optimistic = np.empty((n, A)), np.empty(n), np.arange(n), spare.max() > 0
    for _ in range(MAX_SWEEPS):
        if optimistic:
            order = np.argsort(-u)
        top, bottom = -np.inf, np.inf
        for s in range(n):
            v[s] = -np.inf
            for a in range(A):
                ahead, left, i = 0.0, spare[s, a], 0
                for j in range(n):
                    ahead += low[s, a, j] * u[j]
                while left > 0 and i < n:
                    mass = min(left, high[s, a, order[i]] - low[s, a, order[i]])
                    ahead, left, i = ahead + mass * u[order[i]], left - mass, i + 1
                q[s, a] = r[s, a] + TAU * ahead + (1 - TAU) * u[s]
                v[s] = max(v[s], q[s, a])
            top, bottom = max(top, v[s] - u[s]), min(bottom, v[s] - u[s])
        np.subtract(v, v.min(), u)
        if top - bottom < eps or top < floor:
            break
    for s in range(n):  # Among ties the least tried action, then a random one.
        fewest = np.inf
        for a in range(A):
            tried = N[s, a] + np.random.random()
            if q[s, a] >= v[s] - TIE and tried < fewest:
                fewest, policy[s] = tried, a
    return top


@njit
def model(kind, C, N, R, low, high, spare, r):
    """Fills in the model to plan in: UCRL2B's intervals, a posterior draw, or (kind -1) the empirical one."""
    n, A = N.shape
    for s, a in np.ndindex(n, A):
        k, spare[s, a] = max(N[s, a], 1), 0
        mean = R[0, s, a] / k
        if kind == UCRL2B:
            L, spare[s, a] = np.log(18 * n * A * k / DELTA) / k, 1
            r[s, a] = min(1, mean + 2 * np.sqrt(max(R[1, s, a] / k - mean**2, 0) * L) + 6 * L)
            for j in range(n):
                p = C[s, a, j] / k
                width = 2 * np.sqrt(p * (1 - p) * L) + 6 * L
                low[s, a, j], high[s, a, j] = max(p - width, 0), min(p + width, 1)
                spare[s, a] -= low[s, a, j]
            continue
        r[s, a], total = mean if kind < 0 else np.random.beta(1 + R[0, s, a], 1 + N[s, a] - R[0, s, a]), 0.0
        for j in range(n):
            low[s, a, j] = (
                C[s, a, j] + (N[s, a] == 0) if kind < 0 else np.random.gamma(1 / n + C[s, a, j], 1.0)
            )
            total += low[s, a, j]
        for j in range(n):
            low[s, a, j] /= total


@njit
def play(P, r, bernoulli, gap, succ, edge, level, explorer, gated, times, seed):
    np.random.seed(seed)
    (n, A), word = r.shape, np.uint64(np.random.randint(0, 2**62))
    C, N, R = (
        np.zeros(P.shape),
        np.zeros((n, A)),
        np.zeros((2, n, A)),
    )  # R: sums of rewards, and of their squares.
    low, high, spare, guess = np.zeros(P.shape), np.zeros(P.shape), np.zeros((n, A)), np.zeros((n, A))
    u_gate, u_explore, policy, quota = np.zeros(n), np.zeros(n), np.zeros(n, np.int64), np.zeros(n)
    out, sat, regret, behind, deficit = np.zeros((len(times), 3)), 0.0, 0.0, 0.0, 0.0
    s = t = row = last_length = 0
    while row < len(times):
        eps, content, start = 1 / np.sqrt(t + 1), False, t
        if gated:
            model(-1, C, N, R, low, high, spare, guess)
            if plan(low, high, spare, guess, N, u_gate, eps, level, policy) >= level:
                content = gains(low, guess, policy)[s] >= level
        if not content:
            model(explorer, C, N, R, low, high, spare, guess)
            plan(low, high, spare, guess, N, u_explore, eps, -np.inf, policy)
        short = np.maximum(level - gains(P, r, policy), 0)
        for i in range(n):
            quota[i] = max(N[i, policy[i]], 1)
        end = min(t + last_length + 1, times[-1]) if explorer == TSDE and not content else times[-1]
        while t < end and quota[s] > 0:
            word += np.uint64(0x9E3779B97F4A7C15)  # SplitMix64: one half moves the state, the other pays.
            z = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
            z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
            z, a, k = z ^ z >> np.uint64(31), policy[s], 0
            for b in range(edge.shape[2]):
                k += np.int64(z & np.uint64(2**32 - 1)) >= edge[s, a, b]
            x = 1.0 * (np.int64(z >> np.uint64(32)) < r[s, a] * 2.0**32) if bernoulli else r[s, a]
            quota[s] -= 1
            N[s, a] += 1
            R[0, s, a] += x
            R[1, s, a] += x * x
            C[s, a, succ[s, a, k]] += 1
            sat, regret, behind = sat + short[s], regret + gap[s, a], behind + (level - r[s, a])
            s, t, deficit = succ[s, a, k], t + 1, max(deficit, behind)
            if t == times[row]:
                out[row, 0], out[row, 1], out[row, 2], row = sat, regret, deficit, row + 1
        if not content:
            last_length = t - start
    return out


def tables(P, r, bernoulli):
    """The first arguments of `play`, which are the same in all runs."""
    succ = np.argsort(-P, axis=2)[..., : (P > 0).sum(2).max()].copy()
    edge = np.rint(np.take_along_axis(P, succ, 2).cumsum(2)[..., :-1] * 2.0**32).astype(np.int64)
    return P.copy(), r.copy(), bernoulli, solve(P, r)[1], succ, edge


def simulate(fixed, level, learner, horizon, runs):
    """Each run's satisficing regret, regret and deficit."""
    explorer = ("ucrl2b", "psrl", "tsde").index(learner.removeprefix("sat-"))
    options = level, explorer, learner.startswith("sat-"), np.array([horizon], np.int64)
    return np.array([play(*fixed, *options, seed)[0] for seed in range(runs)])
