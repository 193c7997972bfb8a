"""Shows that the agreement tests catch a bug in each shortcut.

It copies the project, puts every bug behind a run-time switch, builds once, and runs the tests once for
each bug. The checkout is not touched. An argument picks the bugs whose file or test has that text in its name.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent


class Bug(NamedTuple):
    what: str
    file: str
    right: str
    wrong: str
    test: str  # A policy, the name of another test, or a file of tests.


OWN = "tests/compile/test_twins.py"
PLAIN = "tests/reference/test_plain_engine.py"
SEARCH = "tests/identify/test_twins.py"
BUGS = [
    Bug("HDoC's rivals do not rise", "engine/search/samplers/hdoc.rs", "(c - self.c) * self.widest", "(c - self.c) * 0.0", SEARCH),
    Bug("a search takes a tie for a lead", "engine/search/samplers/steady.rs", "half(simd, marks, at).simd_gt(self.rival)", "half(simd, marks, at).simd_ge(self.rival)", SEARCH),
    Bug("an arm's number settles a tie in a search", "engine/search/samplers/steady.rs", "top > rival | tag", "top > rival", SEARCH),
    Bug("a stretch goes on without being sure", "engine/search/mod.rs", "sure > room", "sure >= room", SEARCH),
    Bug("a block is passed over by the test", "engine/search/judge.rs", "high.simd_lt(level)", "high.simd_lt(level - 0.01)", SEARCH),
    Bug("equal rewards are divided in a search", "engine/search/trail.rs", "!source.streak.covers(pulls + 1)", "true", SEARCH),
    Bug("AugUCB drops only the pulled arm", "engine/search/samplers/aug_ucb.rs", "std::mem::take(&mut self.is_new)", "false", SEARCH),
    Bug("the rivals of a rising level do not rise", "policies/rising_level.rs", "self.span(n, view.stats.arms())", "span", "rising-level"),
    Bug("a rising level may fall below a rival", "policies/rising_level.rs", "bar + margin", "bar - 0.01 * self.noise", "rising-level"),
    Bug("the favourite is never overtaken by an equal", "policies/rising_level.rs", "n == most && arm != leader", "false", "rising-level"),
    Bug("an arm at the same price is no rival", "policies/cheapest_ucb.rs", "view.prices(arms).simd_le(price)", "view.prices(arms).simd_lt(price)", "cheapest-ucb"),
    Bug("the cheapest arm stays when it is ruled out", "policies/cheapest_ucb.rs", "rival.c", "1.1 * rival.c", "cheapest-ucb"),
    Bug("a pull stays pending after its reward", "engine/plain/cohort.rs", "-1.0", "-0.9", PLAIN),
    Bug("a rough account is trusted", "policies/conservative_ucb.rs", "1e-9 * floor", "-1.0", "conservative-ucb"),
    Bug("a rough score is trusted to its last bit", "memory/abreast.rs", "second.simd_lt(top - margin)", "second.simd_lt(top)", PLAIN),
    Bug("rough widths do not grow", "memory/fading.rs", "1.0 / factor.sqrt()", "1.0", PLAIN),
    Bug("rough roots have no floor", "memory/fading.rs", "1.0 / WIDEST", "0.0", PLAIN),
    Bug("a seat misses the news while its policy is sure", "engine/plain/built_in.rs", "heard_until != cohort.played", "heard_until == u64::MAX", PLAIN),
    Bug("a sure choice replaces a forced one", "engine/plain/built_in.rs", "cohort.are_all_asked()", "true", PLAIN),
    Bug("a hopeful arm is overlooked among eight runs", "policies/sat_ucb.rs", "high.simd_lt(runs.level)", "high.simd_lt(runs.level + 0.1)", PLAIN),
    Bug("a hopeless arm leads by z among eight runs", "policies/sat_ucb_plus.rs", "(low + c).simd_gt(margin)", "(low + 1.1 * c).simd_gt(margin)", PLAIN),
    Bug("Sat-IMED doubts too late among eight runs", "policies/sat_imed.rs", "-self.doubt.at(runs.t)", "-1.1 * self.doubt.at(runs.t)", PLAIN),
    Bug("the best mean need not be good", "policies/simple_sat.rs", "self.good.count() > 1", "true", "simple-sat"),
    Bug("a good arm need not be the best", "policies/simple_sat.rs", "self.means.rival()", "self.level", "pot-sat"),
    Bug("a tie counts as a win", "policies/line.rs", "level + slack(level.abs())", "level - slack(level.abs())", "simple-sat"),
    Bug("the leader's bonus does not shrink", "policies/line.rs", "0.5 * bonus", "1.0 * bonus", "ucl"),
    Bug("the rivals stand still", "policies/rival.rs", "c + (c - radius.at(time - steps))", "c", "sat-ucl"),
    Bug("a rival turns hopeful unseen", "policies/rival.rs", "room / self.rise", "room * 1e300", "sat-ucb"),
    Bug("a new leader's rivals stand still", "policies/ucb1.rs", "self.slope * self.widest", "0.0", "ucb1"),
    Bug("an old leader's rivals stand still", "policies/ucb1.rs", "self.slope * steps as i64 as f64", "0.0", "ucb1"),
    Bug("the rival's z is too low", "policies/sat_ucb.rs", "-self.contest.rival()", "-0.9 * self.contest.rival()", "sat-ucb"),
    Bug("a good rival's mean is missed", "policies/sat_ucb.rs", "Line::flat(Reason::Mean, seen, self.contest.rival())", "Line::flat(Reason::Mean, seen, level)", "sat-ucb"),
    Bug("the best UCB need not be good", "policies/sat_ucb.rs", "Line::flat(Reason::GoodIndex, seen, level)", "rival.beaten(seen)", "sat-ucb"),
    Bug("the only good arm is checked late", "policies/sat_ucb.rs", "Line::flat(Reason::Good, seen, level).or(exploring(rival))", "Line::flat(Reason::Good, seen, level).raised(-0.1 * radius.at(2))", "sat-ucb"),
    Bug("a second hopeful arm is missed", "policies/sat_ucb.rs", "self.ucb.race.rival() >= self.level", "self.ucb.race.rival() >= self.level + 0.01 * self.ucb.radius.at(2)", "sat-ucb"),
    Bug("both readings explore by UCB", "policies/sat_ucb_plus.rs", "rival.beaten_below(seen, level - margin)", "Some(rival.beaten(seen))", "sat-ucb-plus"),
    Bug("z leads though no arm is hopeful", "policies/sat_ucb_plus.rs", "self.is_hopeful(view, self.z.rival())", "true", "sat-ucb-plus"),
    Bug("the prior's sum is forgotten", "policies/ucl.rs", "line.raised(-sum)", "line", "ucl"),
    Bug("a rival joins the round unseen", "policies/sat_ucl.rs", "Some(self.level)", "None", "sat-ucl"),
    Bug("a rival is not dropped", "policies/ucb_alpha.rs", "-self.lowest_upper", "-1e150", "ucb-alpha"),
    Bug("the leader's width is too wide", "policies/ucb_alpha.rs", "seen.width * seen.root", "1.02 * seen.width * seen.root", "ucb-alpha"),
    Bug("RS's rival is a little lower", "policies/rs.rs", "self.race.rival()", "self.race.rival() - 0.1", "rs"),
    Bug("MOSS's rivals stand still", "policies/moss.rs", "view.t() + steps", "view.t()", "moss"),
    Bug("MOSS's leader keeps its bonus", "policies/moss.rs", "seen.n + steps as i64 as f64", "seen.n", "moss"),
    Bug("greedy has no rival", "policies/greedy.rs", "self.best.podium().rival", "-1e150", "greedy"),
    Bug("a stretch that ends early spends too many tosses", "random/policy_rng.rs", "played == count", "true", "greedy"),
    Bug("a trailing arm has more room", "policies/imed.rs", "2.0 * n * room.max(0.0)", "3.0 * n * room.max(0.0)", "imed"),
    Bug("a trailing arm's ln n stands still", "policies/imed.rs", "room - k / seen.n", "room", "imed"),
    Bug("the leader's ln n stands still", "policies/imed.rs", "needed + cost * gain", "needed", "imed"),
    Bug("a smaller lead in rate will do", "policies/imed.rs", "rate.variance()", "1.5 * rate.variance()", "imed"),
    Bug("rounding settles a tie in divergence", "policies/imed.rs", "podium.top > podium.rival + 2.0 * doubt", "true", "imed"),
    Bug("a divergence has more room", "policies/divergence.rs", "room - n * kl", "1.3 * room - n * kl", "kl-ucb"),
    Bug("arms near the top have the same record", "policies/divergence.rs", "record(arm) != record(&arms[0])", "false", "kl-ucb"),
    Bug("the highest tangent wins outright", "policies/kl_ucb.rs", "spent < budget - margin(budget + seen.n)", "true", "kl-ucb"),
    Bug("a tangent is too flat", "policies/kl_ucb.rs", "left * anchor.variance()", "left * anchor.variance() * 0.9", "kl-ucb"),
    Bug("KL-UCB's rivals stand still", "policies/kl_ucb.rs", "rival.rise * (seen.n + k)", "0.0", "kl-ucb"),
    Bug("the best z need not be worth playing", "policies/sat_imed.rs", "(-rival).min(self.doubt.at(view.t()))", "-rival", "sat-imed"),
    Bug("ζ is at least 4z", "policies/sat_imed.rs", "Line::curve(Reason::Good, seen, steps, 0.5 * depth, self.level + 1e-7)", "Line::curve(Reason::Good, seen, steps, 0.25 * depth, self.level + 1e-7)", "sat-imed"),
    Bug("ζ may sink further", "policies/sat_imed.rs", "0.5 * depth * depth", "depth * depth", "sat-imed"),
    Bug("IMED rules while a rival is worth playing", "policies/sat_imed.rs", "rival < -self.doubt.at(view.t() + steps) * (1.0 + slack(1.0))", "true", "sat-imed"),
    Bug("the allowance is too wide", "policies/known_level.rs", "seen.width * root", "1.1 * seen.width * root", "known-level"),
    Bug("a round is a step too long", "policies/select.rs", "self.length - played - 1", "self.length - played", "select"),
    Bug("the candidate's toll stands still", "policies/select.rs", "level + rise", "level", "select"),
    Bug("a mean need not stay above the cap", "policies/epsilon_ts.rs", "self.means.rival().max(self.threshold)", "self.means.rival()", "epsilon-ts"),
    Bug("a good arm does not stop the wheel", "policies/pot_sat.rs", "gap > 0.0", "gap > 0.0 || self.spinning", "pot-sat"),
    Bug("a spin is never in doubt", "policies/wheel.rs", "weights.len() as f64 + 2.0", "-2.0", "::test_a_spin_that_rounding_would_put_beyond_an_edge"),
    Bug("a wheel's total never falls", "policies/wheel.rs", "self.total += change", "self.total += change.max(0)", "pot-sat"),
    Bug("a tree's totals are stale", "policies/wheel.rs", "self.sums[node ^ 1]", "0.99 * self.sums[node ^ 1]", "::test_hundreds_of_arms[pot-sat]"),
    Bug("the best mean is never overtaken", "policies/notes/best.rs", "self.0.challenged(arm, mean)", "self.0", "greedy"),
    Bug("a mean at the level is not good", "policies/notes/good.rs", "is >= self.level", "is > self.level", "simple-sat"),
    Bug("only the last pull is remembered", "policies/notes/memo.rs", "[Stale::None, Stale::One(arm)].contains(&self.stale)", "self.stale != Stale::All", "sat-imed"),
    Bug("a shortlist outlives its floor", "policies/notes/race.rs", "podium.top > list.floor", "true", "::test_hundreds_of_arms[rs]"),
    Bug("a shortlist outlives its limit", "policies/notes/race.rs", "score(arms, limit)", "score(arms, x)", "::test_hundreds_of_arms[ucb1]"),
    Bug("the arms off a shortlist are no rivals", "policies/notes/race.rs", "podium.rival.max(self.floor())", "podium.rival", "::test_hundreds_of_arms[rs]"),
    Bug("the arms off a shortlist stand still", "policies/ucb1.rs", "listed.max(unlisted)", "listed", "::test_hundreds_of_arms[ucb1]"),
    Bug("the best mean may fall below a shortlist's limit", "policies/imed.rs", "best.rival.max(-self.race.limit())", "best.rival", "::test_hundreds_of_arms[imed]"),
    Bug("no arm joins a roster", "policies/notes/roster.rs", "x >= *calm", "*calm == f64::NEG_INFINITY", "sat-ucb"),
    Bug("an arm that left a roster never returns", "policies/notes/roster.rs", "calm.min(-earliest(view.around(picked)).reduce_max())", "*calm", "sat-ucb"),
    Bug("a sieve's bar is never missed", "policies/draws.rs", "bar + reach >= self.podium.top", "bar == f64::INFINITY", "::test_hundreds_of_arms[thompson]"),
    Bug("a sieve forgets the tolerance", "policies/draws.rs", "(ceiling(arms) + reach)", "ceiling(arms)", "::test_hundreds_of_arms[satisficing-ts]"),
    Bug("a sieve misses a pull", "policies/notes/sieve.rs", "((self.bar - is) / view.stats.get(arm).width - MARGIN) as f32", "*need", "::test_hundreds_of_arms[thompson]"),
    Bug("the first of tied draws wins", "view.rs", "bits.is_power_of_two()", "true", "::test_draws_that_round_to_a_tie"),
    Bug("a ceiling is too low", "random/box_muller.rs", "1.501", "1.4", "::test_hundreds_of_arms[thompson]"),
    Bug("a Beta posterior misses a pull", "policies/notes/shapes.rs", "self.set(view.stats, change.arm)", "()", "thompson"),
    Bug("eight Beta draws are accepted too readily", "random/tickets.rs", "most_a + most_b", "(most_a + most_b) * 0.8", "thompson"),
    Bug("a whole block is taken unchecked", "engine/tape.rs", "inside.all_true()", "inside.any_true()", "sat-ucb"),
    Bug("the sum of equal rewards does not drift", "engine/tape.rs", "self.streak.drift(self.pulls + limit)", "0.0", "::test_constant_arms_whose_sums_drift"),
    Bug("a streak ends with its first block", "engine/tape.rs", "self.pulls > 0", "false", "::test_constant_arms_whose_sums_drift"),
    Bug("a bound that ties keeps the lead", "engine/own/ahead.rs", "lead.rival", "lead.rival.next_down()", OWN),
    Bug("bounds outlive their window", "engine/own/ahead.rs", "self.until != window.end", "self.until == 0", OWN),
    Bug("the highest bound wins outright", "engine/own/runner.rs", "self.floor > self.choice.rival", "self.top > self.choice.rival", OWN),
    Bug("a duel forgets the other arms", "engine/own/runner.rs", "rest.reduce_max()", "f64::NEG_INFINITY", OWN),
    Bug("a duel reads t a step late", "engine/own/runner.rs", "self.run.stats.t + pulls - before", "self.run.stats.t + pulls - before - 1", OWN),
    Bug("a span is a term's first value", "engine/own/windows.rs", "high.max(value)", "row[8]", OWN),
    Bug("a root is the same all through a window", "engine/own/windows.rs", "low.sqrt() / high.sqrt()", "1.0", OWN),
    Bug("a look-ahead ignores a streak", "engine/tape.rs", "self.streak.covers(before + 1)", "false", OWN),
    Bug("a rule is lent a streak's rewards", "rewards.rs", "!self.streak.is_open(pulls)", "true", OWN),
]  # fmt: skip

SWITCH = """
pub(crate) fn planted(bug: usize) -> bool {
    static BUG: std::sync::LazyLock<Option<usize>> =
        std::sync::LazyLock::new(|| std::env::var("PLANTED_BUG").ok()?.parse().ok());
    *BUG == Some(bug)
}
"""


def plant(source: Path) -> None:
    for number, bug in enumerate(BUGS):
        code = (source / bug.file).read_text(encoding="utf-8")
        if code.count(bug.right) != 1:
            sys.exit(f"{bug.file} has {code.count(bug.right)} places for the bug '{bug.what}', not one")
        switch = f"(if crate::planted({number}) {{ {bug.wrong} }} else {{ {bug.right} }})"
        (source / bug.file).write_text(code.replace(bug.right, switch), encoding="utf-8")
    with (source / "lib.rs").open("a") as file:
        file.write(SWITCH)


def build(copy: Path) -> None:
    for name in ("rust", "python", "tests"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    for name in ("Cargo.toml", "Cargo.lock", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    plant(copy / "rust/core/src")
    environment = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "target/planted"), "RUSTFLAGS": "-A warnings"}
    maturin = [sys.executable, "-m", "maturin", "build", "--release", "--quiet", "--out", "wheel"]
    subprocess.run(maturin, cwd=copy, env=environment, check=True)
    shutil.unpack_archive(next((copy / "wheel").iterdir()), copy / "site", "zip")


def passes(copy: Path, bug: str, policy: str) -> bool:
    test = policy if policy[:2] in ("::", "") else f"::test_same_arm_at_every_step[{policy}]"
    environment = os.environ | {"PYTHONPATH": str(copy / "site"), "PLANTED_BUG": bug}
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-xq",
        "--hypothesis-profile=unshrunk",
        policy if policy.startswith("tests/") else f"tests/reference/test_agreement.py{test}",
    ]
    done = subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)
    # A failure for any other reason, such as a counter at zero, is not a catch.
    return done.returncode == 0 or (bool(bug) and "the engines part" not in done.stdout)


def main() -> int:
    chosen = [
        (number, bug)
        for number, bug in enumerate(BUGS)
        if all(word in bug.file + bug.test for word in sys.argv[1:])
    ]
    with tempfile.TemporaryDirectory() as folder:
        build(copy := Path(folder))
        if not passes(copy, "", ""):
            sys.exit("the tests fail with no bug planted")
        missed = 0
        for number, bug in chosen:
            missed += (survived := passes(copy, str(number), bug.test))
            print(f"{'MISSED' if survived else 'caught'}  {bug.file}: {bug.what}", flush=True)
    print(f"{len(chosen) - missed} of {len(chosen)} bugs caught")
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
