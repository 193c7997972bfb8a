"""Twenty published policies as first drafts, written as a researcher would write them in NumPy.

They show what people write, and are no model of style. Leave them as they are, and mend the compiler instead.
"""

import math
from dataclasses import dataclass, field

import numpy as np
import satisfice as sf
from scipy import optimize, special
from scipy import stats as st


def kl(p, q):
    p = np.clip(p, 1e-12, 1 - 1e-12)
    q = np.clip(q, 1e-12, 1 - 1e-12)
    return p * np.log(p / q) + (1 - p) * np.log((1 - p) / (1 - q))


def kls(p, q):
    p = min(max(p, 1e-12), 1 - 1e-12)
    q = min(max(q, 1e-12), 1 - 1e-12)
    return p * math.log(p / q) + (1 - p) * math.log((1 - p) / (1 - q))


def klucb(p, d):
    lo, hi = p, 1.0
    for _ in range(16):
        m = (lo + hi) / 2
        if kls(p, m) > d:
            hi = m
        else:
            lo = m
    return (lo + hi) / 2


def draw(p, rng):
    return min(int(np.searchsorted(np.cumsum(p), rng.uniform())), len(p) - 1)


# Baudry et al. 2020
class RBSDA(sf.Rule):
    opening = 0

    def __init__(self, K):
        self.queue = list(range(K))

    def choose(self, stats, rng):
        if not self.queue:
            N = np.array(stats.counts)
            mu = np.array(stats.means)
            cand = np.flatnonzero(N.max() == N)
            l = cand[np.argmax(mu[cand])]
            for k in stats.arms:
                if k != l:
                    s = rng.pick(range(N[l] - N[k] + 1))
                    if mu[k] >= np.mean(stats.rewards(l)[s : s + N[k]]):
                        self.queue.append(k)
            if not self.queue:
                self.queue.append(l)
        return self.queue.pop()


@dataclass
class LBSDA(sf.Rule):
    opening = 0
    queue: list = field(default_factory=list)

    def choose(self, stats, rng):
        if stats.t == 1:
            self.queue = list(stats.arms)
        if len(self.queue) == 0:
            N = np.array(stats.counts)
            l = int(np.argmax(N))
            self.queue = [
                k
                for k in stats.arms
                if k != l and stats.means[k] >= stats.rewards(l)[N[l] - N[k] : N[l]].mean()
            ]
            if len(self.queue) == 0:
                self.queue = [l]
        return self.queue.pop()


class WRSDA(sf.Rule):
    opening = 0

    def __init__(self, K):
        self.todo = np.ones(K, dtype=bool)

    def choose(self, stats, rng):
        if not self.todo.any():
            N = np.array(stats.counts)
            l = np.argmax(N)
            for k in stats.arms:
                if k != l:
                    self.todo[k] = stats.means[k] >= rng.choice(stats.rewards(l), N[k], replace=False).mean()
            if not self.todo.any():
                self.todo[l] = True
        a = int(np.argmax(self.todo))
        self.todo[a] = False
        return a


class NPTS(sf.Rule):
    opening = 0

    def choose(self, stats, rng):
        X = [np.append(1.0, stats.rewards(k)) for k in stats.arms]
        return rng.argmax([np.dot(rng.dirichlet(np.ones(len(x))), x) for x in X])


@dataclass
class PHE(sf.Rule):
    a: float = 1.1

    def choose(self, stats, rng):
        N = np.array(stats.counts)
        m = np.ceil(self.a * N).astype(int)
        return int(np.argmax((np.array(stats.sums) + rng.binomial(m, 0.5)) / (N + m)))


@dataclass
class ReBoot(sf.Rule):
    opening = 0
    sigma: float = 1.5
    sq: list = sf.per_arm(0.0)

    def choose(self, stats, rng):
        for arm, reward in stats.news:
            self.sq[arm] += reward**2
        if stats.t <= len(stats.arms):
            return stats.t - 1
        N, mu = np.array(stats.counts), np.array(stats.means)
        rss = np.array(self.sq) - N * mu**2 + 2 * (N + 2) * self.sigma**2
        return int(np.argmax(mu + np.sqrt(rss) / (N + 2) * np.array(rng.normals(len(N)))))


# Qin et al. 2023
class KLMS(sf.Rule):
    def choose(self, stats, rng):
        mu, N = np.array(stats.means), np.array(stats.counts)
        p = np.exp(-N * kl(mu, mu.max()))
        p /= p.sum()
        return draw(p, rng)


@dataclass
class MS(sf.Rule):
    var: float = 0.25

    def choose(self, stats, rng):
        mu, N = np.array(stats.means), np.array(stats.counts)
        return draw(special.softmax(-N * (mu.max() - mu) ** 2 / (2 * self.var)), rng)


@dataclass
class MSplus(sf.Rule):
    var: float = 0.25
    B: float = 8.0
    C: float = 0.01
    D: float = 0.01

    def choose(self, stats, rng):
        mu, N = np.array(stats.means), np.array(stats.counts)
        gap = mu.max() - mu
        x = N * gap**2 / (2 * self.var)
        w = np.where(
            gap == 0,
            self.B * (1 + self.C * np.log(1 + np.log(stats.t / N))),
            np.exp(-x + np.log(1 + self.D * x)),
        )
        return draw(w / w.sum(), rng)


# Besson et al. 2022
class GLRklUCB(sf.Rule):
    opening = 0

    def __init__(self, K, T):
        self.K = K
        self.alpha0 = np.sqrt(K * np.log(T) / T)
        self.delta = 1 / np.sqrt(T)
        self.Z = {a: [] for a in range(K)}
        self.tau = np.zeros(K)
        self.restarts = []

    def choose(self, stats, rng):
        t = stats.t
        for a, reward in stats.news:
            self.Z[a].append(reward)
            n = len(self.Z[a])
            if n % 10 == 0:
                S = np.cumsum(self.Z[a])
                s = np.arange(1, n, 5)
                g = s * kl(S[s - 1] / s, S[-1] / n) + (n - s) * kl((S[-1] - S[s - 1]) / (n - s), S[-1] / n)
                if g.max() > np.log(n**1.5 / self.delta):
                    self.Z[a] = []
                    self.tau[a] = t
                    self.restarts.append((t, a))
        i = t % int(self.K / (self.alpha0 * np.sqrt(len(self.restarts) + 1)))
        if i < self.K:
            return i
        return rng.argmax(
            [
                klucb(np.mean(z), np.log(t - self.tau[k] + 1) / len(z)) if z else np.inf
                for k, z in self.Z.items()
            ]
        )


class DklUCB(sf.Rule):
    opening = 0

    def __init__(self, K, gamma=0.99):
        self.gamma = gamma
        self.N = np.zeros(K)
        self.S = np.zeros(K)

    def choose(self, stats, rng):
        for arm, reward in stats.news:
            self.N *= self.gamma
            self.S *= self.gamma
            self.N[arm] += 1
            self.S[arm] += reward
        if self.N.min() == 0:
            return int(np.argmin(self.N))
        return rng.argmax(
            [klucb(self.S[k] / self.N[k], np.log(self.N.sum()) / self.N[k]) for k in stats.arms]
        )


# Juneja et al. 2025
class CSUCB(sf.Rule):
    def __init__(self, costs, alpha):
        self.costs = np.asarray(costs)
        self.alpha = alpha

    def choose(self, stats, rng):
        u = np.minimum(np.array(stats.means) + np.sqrt(2 * np.log(stats.horizon) / np.array(stats.counts)), 1)
        feas = np.where(u >= (1 - self.alpha) * u.max())[0]
        return feas[np.argmin(self.costs[feas])]


class CSTS(sf.Rule):
    opening = 0

    def __init__(self, costs, alpha):
        self.costs = np.asarray(costs)
        self.alpha = alpha

    def choose(self, stats, rng):
        th = np.array([rng.beta(1 + s, 1 + n - s) for s, n in zip(stats.sums, stats.counts)])
        feas = np.nonzero(th >= (1 - self.alpha) * th.max())[0]
        return feas[self.costs[feas].argmin()]


class PECS(sf.Rule):
    def __init__(self, K, alpha):
        self.alpha = alpha
        self.active = list(range(K))
        self.omega = np.zeros(K, dtype=int)
        self.phase = "bai"
        self.i = 0
        self.r = 0

    def choose(self, stats, rng):
        T = stats.horizon
        mu = np.array(stats.means)
        while True:
            d = 2.0**-self.r
            lg = np.log(max(T * d * d, np.e))
            tau = int(np.ceil(2 * lg / d**2))
            b = np.sqrt(lg / (2 * tau))
            if self.phase == "bai":
                for k in self.active:
                    if stats.counts[k] < tau:
                        return k
                best = max(mu[k] for k in self.active)
                self.active = [k for k in self.active if mu[k] + b >= best - b]
                self.r += 1
                if len(self.active) == 1:
                    self.phase = "pe"
                    self.r = 0
            elif self.phase == "pe":
                l = self.active[0]
                if self.i == l:
                    self.phase = "commit"
                    continue
                for k in (self.i, l):
                    if stats.counts[k] < tau:
                        return k
                if (1 - self.alpha) * (mu[l] + b) < mu[self.i] - b:
                    self.phase = "commit"
                elif mu[self.i] + b < (1 - self.alpha) * (mu[l] - b):
                    self.i += 1
                    self.r = 0
                else:
                    self.r += 1
            else:
                return self.i


# everyday baselines
class TsallisINF(sf.Rule):
    opening = 0

    def __init__(self, K):
        self.L = np.zeros(K)
        self.p = np.ones(K) / K

    def choose(self, stats, rng):
        for arm, reward in stats.news:
            self.L[arm] += (1 - reward) / self.p[arm]
        eta = 2 / np.sqrt(stats.t)
        m = self.L.min()
        x = optimize.brentq(
            lambda x: np.sum(4 / (eta * (self.L - x)) ** 2) - 1,
            m - 2.1 * np.sqrt(len(self.L)) / eta,
            m - 1.9 / eta,
        )
        self.p = 4 / (eta * (self.L - x)) ** 2
        return draw(self.p, rng)


def bayes_ucb(means, counts, t, level, noise):
    return st.beta.ppf(1 - 1 / t, 1 + means * counts, 1 + counts * (1 - means))


def klucb_bisect(means, counts, t, level, noise):
    lo, hi = means.copy(), np.ones_like(means)
    for _ in range(16):
        m = (lo + hi) / 2
        over = counts * kl(means, m) > np.log(t)
        hi = np.where(over, m, hi)
        lo = np.where(over, lo, m)
    return lo


def ucb_tuned(means, counts, t, level, noise):
    v = means * (1 - means) + np.sqrt(2 * np.log(t) / counts)
    return means + np.sqrt(np.log(t) / counts * np.minimum(0.25, v))


def imed(means, counts, t, level, noise):
    return -(counts * kl(means, means.max(axis=1, keepdims=True)) + np.log(counts))


class EBTCI(sf.Rule):
    def choose(self, stats, rng):
        mu, N = np.array(stats.means), np.array(stats.counts)
        b = np.argmax(mu)
        if rng.uniform() < 0.5:
            return b
        W = (mu[b] - mu) ** 2 / (2 * stats.noise**2 * (1 / N[b] + 1 / N)) + np.log(N)
        W[b] = np.inf
        return np.argmin(W)


def made_for(arms, horizon):
    """All of them by name. The later arms cost more."""
    prices = np.linspace(0.1, 0.9, arms).tolist()
    return {
        "RB-SDA": RBSDA(arms),
        "LB-SDA": LBSDA(),
        "WR-SDA": WRSDA(arms),
        "NPTS": NPTS(),
        "PHE": PHE(),
        "ReBoot": ReBoot(),
        "KL-MS": KLMS(),
        "MS": MS(),
        "MS+": MSplus(),
        "GLR-klUCB": GLRklUCB(arms, horizon),
        "D-klUCB": DklUCB(arms),
        "CS-UCB": CSUCB(prices, 0.1),
        "CS-TS": CSTS(prices, 0.1),
        "PE-CS": PECS(arms, 0.1),
        "Tsallis-INF": TsallisINF(arms),
        "EB-TCI": EBTCI(),
        "Bayes-UCB": bayes_ucb,
        "KL-UCB": klucb_bisect,
        "UCB-Tuned": ucb_tuned,
        "IMED": imed,
    }
