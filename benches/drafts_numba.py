"""The bodies of `drafts.py` in a numba loop, for Bernoulli arms.

Each is inlined into its loop, with fast maths, no bounds checks and no curves. It reads the counts and means as arrays,
where a draft copies them first. What numba lacks is written out: `np.clip` of a number, `softmax` and `brentq`.
"""

import ctypes
import math
from collections import namedtuple

import numpy as np
from numba import njit
from numba.extending import get_cython_function_address
from scipy.special import cython_special

# The drafts use infinities, so the maths may not assume that there are none.
OPTIONS = {"fastmath": {"nsz", "arcp", "contract", "afn", "reassoc"}, "error_model": "numpy"}
fast, inlined = njit(**OPTIONS), njit(inline="always", **OPTIONS)

# `X` has each arm's rewards in a row. `arm` and `reward` are the latest, and the arm is −1 at first.
Stats = namedtuple("Stats", "t T N sums mu X arm reward")


def loop(choose, start=lambda K, T: 0, opening=1, keeps_rewards=False):
    choose, start = inlined(choose), fast(start)

    @fast
    def total_pulls(means, T, runs, rng):
        K, pulls = means.size, np.zeros(means.size)
        X = np.empty((K, T if keeps_rewards else 0))
        for _ in range(runs):
            N, sums, mu, state = np.zeros(K, np.int64), np.zeros(K), np.zeros(K), start(K, T)
            arm, reward = -1, 0.0
            for t in range(1, T + 1):
                arm = (
                    t - 1
                    if t <= opening * K
                    else choose(state, Stats(t, T, N, sums, mu, X, arm, reward), rng)
                )
                reward = 1.0 if rng.random() < means[arm] else 0.0
                if keeps_rewards:
                    X[arm, N[arm]] = reward
                N[arm] += 1
                sums[arm] += reward
                mu[arm] = sums[arm] / N[arm]
            pulls += N
        return pulls

    return total_pulls


@inlined
def clip(p):
    return np.minimum(np.maximum(p, 1e-12), 1 - 1e-12)


@fast
def kl(p, q):
    a, b = clip(p), clip(q)
    return a * np.log(a / b) + (1 - a) * np.log((1 - a) / (1 - b))


@fast
def klucb(p, d):
    lo, hi = p, 1.0
    for _ in range(16):
        m = (lo + hi) / 2
        if kl(p, m) > d:
            hi = m
        else:
            lo = m
    return (lo + hi) / 2


@inlined
def draw(p, rng):
    return min(np.searchsorted(np.cumsum(p), rng.random()), len(p) - 1)


@inlined
def below(count, rng):
    """`rng.integers` makes an array for each draw."""
    return int(rng.random() * count)


@inlined
def argmax(scores, rng):
    best, top, ties = 0, scores[0], 1
    for arm in range(1, len(scores)):
        if scores[arm] > top:
            best, top, ties = arm, scores[arm], 1
        elif scores[arm] == top:
            ties += 1
            if below(ties, rng) == 0:
                best = arm
    return best


@fast
def sample(values, size, rng):
    """numba's `choice` shuffles all of them, and is many times slower."""
    left = values.copy()
    for place in range(size):
        other = place + below(len(left) - place, rng)
        left[place], left[other] = left[other], left[place]
    return left[:size]


def rb_sda(queue, s, rng):
    N, mu = s.N, s.mu
    if not queue:
        cand = np.flatnonzero(N.max() == N)
        l = cand[np.argmax(mu[cand])]
        for k in range(len(N)):
            if k != l:
                first = below(N[l] - N[k] + 1, rng)
                if mu[k] >= np.mean(s.X[l, first : first + N[k]]):
                    queue.append(k)
        if not queue:
            queue.append(l)
    return queue.pop()


def lb_sda(queue, s, rng):
    N = s.N
    if len(queue) == 0:
        l = np.argmax(N)
        for k in range(len(N)):
            if k != l and s.mu[k] >= s.X[l, N[l] - N[k] : N[l]].mean():
                queue.append(k)
        if len(queue) == 0:
            queue.append(l)
    return queue.pop()


def wr_sda(todo, s, rng):
    N = s.N
    if not todo.any():
        l = np.argmax(N)
        for k in range(len(N)):
            if k != l:
                todo[k] = s.mu[k] >= sample(s.X[l, : N[l]], N[k], rng).mean()
        if not todo.any():
            todo[l] = True
    a = np.argmax(todo)
    todo[a] = False
    return a


def npts(_, s, rng):
    scores = np.empty(len(s.N))
    for k in range(len(s.N)):
        x = np.append(1.0, s.X[k, : s.N[k]])
        # This is three times as quick as numba's `dirichlet`.
        weights = rng.standard_exponential(len(x))
        scores[k] = np.dot(weights / weights.sum(), x)
    return argmax(scores, rng)


def phe(_, s, rng):
    m = np.ceil(1.1 * s.N).astype(np.int64)
    return np.argmax((s.sums + np.array([rng.binomial(n, 0.5) for n in m])) / (s.N + m))


def reboot(sq, s, rng):
    N, mu = s.N, s.mu
    if s.arm >= 0:
        sq[s.arm] += s.reward**2
    if s.t <= len(N):
        return s.t - 1
    rss = sq - N * mu**2 + 2 * (N + 2) * 1.5**2
    return np.argmax(mu + np.sqrt(rss) / (N + 2) * rng.standard_normal(len(N)))


def kl_ms(_, s, rng):
    p = np.exp(-s.N * kl(s.mu, s.mu.max()))
    p /= p.sum()
    return draw(p, rng)


def ms(_, s, rng):
    x = -s.N * (s.mu.max() - s.mu) ** 2 / (2 * 0.25)
    p = np.exp(x - x.max())
    return draw(p / p.sum(), rng)


def ms_plus(_, s, rng):
    gap = s.mu.max() - s.mu
    x = s.N * gap**2 / (2 * 0.25)
    w = np.where(gap == 0, 8 * (1 + 0.01 * np.log(1 + np.log(s.t / s.N))), np.exp(-x + np.log(1 + 0.01 * x)))
    return draw(w / w.sum(), rng)


def glr_klucb(state, s, rng):
    (Z, sizes, tau, restarts), a, t, K = state, s.arm, s.t, len(s.N)
    if a >= 0:
        Z[a, sizes[a]] = s.reward
        sizes[a] += 1
        n = sizes[a]
        if n % 10 == 0:
            S, r = np.cumsum(Z[a, :n]), np.arange(1, n, 5)
            g = r * kl(S[r - 1] / r, S[-1] / n) + (n - r) * kl((S[-1] - S[r - 1]) / (n - r), S[-1] / n)
            if g.max() > np.log(n**1.5 * np.sqrt(s.T)):
                sizes[a], tau[a] = 0, t
                restarts[0] += 1
    i = t % int(K / (np.sqrt(K * np.log(s.T) / s.T) * np.sqrt(restarts[0] + 1)))
    if i < K:
        return i
    scores = [
        klucb(np.mean(Z[k, : sizes[k]]), np.log(t - tau[k] + 1) / sizes[k]) if sizes[k] else np.inf
        for k in range(K)
    ]
    return argmax(scores, rng)


def d_klucb(state, s, rng):
    N, S = state
    if s.arm >= 0:
        N *= 0.99
        S *= 0.99
        N[s.arm] += 1
        S[s.arm] += s.reward
    if N.min() == 0:
        return np.argmin(N)
    return argmax([klucb(S[k] / N[k], np.log(N.sum()) / N[k]) for k in range(len(N))], rng)


def cs_ucb(costs, s, rng):
    u = np.minimum(s.mu + np.sqrt(2 * np.log(s.T) / s.N), 1)
    feas = np.where(u >= 0.9 * u.max())[0]
    return feas[np.argmin(costs[feas])]


def cs_ts(costs, s, rng):
    th = np.array([rng.beta(1 + s.sums[k], 1 + s.N[k] - s.sums[k]) for k in range(len(s.N))])
    feas = np.nonzero(th >= 0.9 * th.max())[0]
    return feas[costs[feas].argmin()]


PHASE, ARM, ROUND = range(3)


def pe_cs(state, s, rng):
    (active, at), mu = state, s.mu
    while True:
        d = 2.0 ** -at[ROUND]
        lg = np.log(max(s.T * d * d, np.e))
        tau = int(np.ceil(2 * lg / d**2))
        b = np.sqrt(lg / (2 * tau))
        if at[PHASE] == 0:
            for k in active:
                if s.N[k] < tau:
                    return k
            best = max([mu[k] for k in active])
            active[:] = [k for k in active if mu[k] + b >= best - b]
            at[ROUND] += 1
            if len(active) == 1:
                at[PHASE], at[ROUND] = 1, 0
        elif at[PHASE] == 1:
            l, i = active[0], at[ARM]
            if i == l:
                at[PHASE] = 2
                continue
            for k in (i, l):
                if s.N[k] < tau:
                    return k
            if 0.9 * (mu[l] + b) < mu[i] - b:
                at[PHASE] = 2
            elif mu[i] + b < 0.9 * (mu[l] - b):
                at[ARM], at[ROUND] = i + 1, 0
            else:
                at[ROUND] += 1
        else:
            return at[ARM]


@inlined
def excess(x, L, eta):
    return np.sum(4 / (eta * (L - x)) ** 2) - 1


@fast
def brentq(old, best, L, eta):
    """Brent's method with SciPy's tolerances, so that it takes as many turns."""
    f_old, f_best = excess(old, L, eta), excess(best, L, eta)
    far = f_far = step = earlier = 0.0
    for _ in range(100):
        if f_old * f_best < 0:
            far, f_far = old, f_old
            step = earlier = best - old
        if abs(f_far) < abs(f_best):
            old, best, far, f_old, f_best, f_far = best, far, best, f_best, f_far, f_best
        least, half = (2e-12 + 8.9e-16 * abs(best)) / 2, (far - best) / 2
        if f_best == 0 or abs(half) < least:
            break
        guess = np.inf
        if abs(earlier) > least and abs(f_best) < abs(f_old):
            if old == far:
                guess = -f_best * (best - old) / (f_best - f_old)
            else:
                near, wide = (f_old - f_best) / (old - best), (f_far - f_best) / (far - best)
                guess = -f_best * (f_far * wide - f_old * near) / (wide * near * (f_far - f_old))
        is_short = 2 * abs(guess) < min(abs(earlier), 3 * abs(half) - least)
        earlier, step = (step, guess) if is_short else (half, half)
        old, f_old = best, f_best
        best += step if abs(step) > least else math.copysign(least, half)
        f_best = excess(best, L, eta)
    return best


def tsallis_inf(state, s, rng):
    L, p = state
    if s.arm >= 0:
        L[s.arm] += (1 - s.reward) / p[s.arm]
    eta, m = 2 / np.sqrt(s.t), L.min()
    x = brentq(m - 2.1 * np.sqrt(len(L)) / eta, m - 1.9 / eta, L, eta)
    p[:] = 4 / (eta * (L - x)) ** 2
    return draw(p, rng)


def eb_tci(_, s, rng):
    N, mu = s.N, s.mu
    b = np.argmax(mu)
    if rng.random() < 0.5:
        return b
    W = (mu[b] - mu) ** 2 / (2 * 0.5**2 * (1 / N[b] + 1 / N)) + np.log(N)
    W[b] = np.inf
    return np.argmin(W)


def scipys_beta_quantile():
    for name in ("__pyx_fuse_0betaincinv", "__pyx_fuse_1betaincinv", "betaincinv"):
        if "double (double, double, double" in repr(cython_special.__pyx_capi__.get(name)):
            address = get_cython_function_address(cython_special.__name__, name)
            return ctypes.CFUNCTYPE(*[ctypes.c_double] * 4, ctypes.c_int)(address)
    raise ImportError("this SciPy does not lend its betaincinv")


betaincinv = scipys_beta_quantile()


def bayes_ucb(_, s, rng):
    a, b = 1 + s.mu * s.N, 1 + s.N * (1 - s.mu)
    return argmax([betaincinv(a[k], b[k], 1 - 1 / s.t, 0) for k in range(len(a))], rng)


def klucb_bisect(_, s, rng):
    lo, hi = s.mu.copy(), np.ones_like(s.mu)
    for _ in range(16):
        m = (lo + hi) / 2
        over = s.N * kl(s.mu, m) > np.log(s.t)
        hi = np.where(over, m, hi)
        lo = np.where(over, lo, m)
    return argmax(lo, rng)


def ucb_tuned(_, s, rng):
    v = s.mu * (1 - s.mu) + np.sqrt(2 * np.log(s.t) / s.N)
    return argmax(s.mu + np.sqrt(np.log(s.t) / s.N * np.minimum(0.25, v)), rng)


def imed(_, s, rng):
    return argmax(-(s.N * kl(s.mu, s.mu.max()) + np.log(s.N)), rng)


def all_arms(K, T):
    return list(range(K))


def prices(K, T):
    return np.linspace(0.1, 0.9, K)


LOOPS = {
    "RB-SDA": loop(rb_sda, all_arms, 0, keeps_rewards=True),
    "LB-SDA": loop(lb_sda, all_arms, 0, keeps_rewards=True),
    "WR-SDA": loop(wr_sda, lambda K, T: np.ones(K, np.bool_), 0, keeps_rewards=True),
    "NPTS": loop(npts, opening=0, keeps_rewards=True),
    "PHE": loop(phe),
    "ReBoot": loop(reboot, lambda K, T: np.zeros(K), 0),
    "KL-MS": loop(kl_ms),
    "MS": loop(ms),
    "MS+": loop(ms_plus),
    "GLR-klUCB": loop(
        glr_klucb, lambda K, T: (np.empty((K, T)), np.zeros(K, np.int64), np.zeros(K), np.zeros(1)), 0
    ),
    "D-klUCB": loop(d_klucb, lambda K, T: (np.zeros(K), np.zeros(K)), 0),
    "CS-UCB": loop(cs_ucb, prices),
    "CS-TS": loop(cs_ts, prices, 0),
    "PE-CS": loop(pe_cs, lambda K, T: (list(range(K)), np.zeros(3, np.int64))),
    "Tsallis-INF": loop(tsallis_inf, lambda K, T: (np.zeros(K), np.ones(K) / K), 0),
    "EB-TCI": loop(eb_tci),
    "Bayes-UCB": loop(bayes_ucb),
    "KL-UCB": loop(klucb_bisect),
    "UCB-Tuned": loop(ucb_tuned),
    "IMED": loop(imed),
}
