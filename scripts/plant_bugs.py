"""Shows that the agreement tests catch a bug in each barrier.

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
BUGS = [
    Bug("the best mean need not be good", "policies/simple_sat.rs", "rival.max(self.level)", "rival", "simple-sat"),
    Bug("a good arm need not be the best", "policies/simple_sat.rs", "view.rival(arm, each!(|arms| arms.mean))", "self.level", "pot-sat"),
    Bug("a tie counts as a win", "policies/line.rs", "level + slack(level.abs())", "level - slack(level.abs())", "simple-sat"),
    Bug("the leader's bonus does not shrink", "policies/line.rs", "0.5 - bend", "1.0", "ucl"),
    Bug("the rivals stand still", "policies/rival.rs", "c + (c - radius.at(time - steps))", "c", "ucb1"),
    Bug("a rival turns hopeful unseen", "policies/rival.rs", "room / self.rise", "room * 1e300", "sat-ucb"),
    Bug("the rival's z is too low", "policies/sat_ucb.rs", "-rival", "-0.9 * rival", "sat-ucb"),
    Bug("a good rival's mean is missed", "policies/sat_ucb.rs", "view.rival(arm, each!(|arms| arms.mean))", "level", "sat-ucb"),
    Bug("the best UCB need not be good", "policies/sat_ucb.rs", "Line::flat(Reason::GoodIndex, seen, level)", "rival.beaten(seen)", "sat-ucb"),
    Bug("the only good arm is checked late", "policies/sat_ucb.rs", "Line::flat(Reason::Good, view.stats.get(arm), self.level)", "Line::flat(Reason::Good, view.stats.get(arm), self.level).raised(-0.1 * self.ucb.radius.at(2))", "sat-ucb"),
    Bug("both readings explore by UCB", "policies/sat_ucb_plus.rs", "self.explore == Explore::Ucb", "true", "sat-ucb-plus"),
    Bug("z leads though no arm is hopeful", "policies/sat_ucb_plus.rs", "rival.now - margin >= level", "true", "sat-ucb-plus"),
    Bug("the prior's sum is forgotten", "policies/ucl.rs", "line.raised(-sum)", "line", "ucl"),
    Bug("a rival joins the round unseen", "policies/sat_ucl.rs", "Some(self.level)", "None", "sat-ucl"),
    Bug("a rival is not dropped", "policies/ucb_alpha.rs", "-self.lowest_upper", "-1e150", "ucb-alpha"),
    Bug("the leader's width is too wide", "policies/ucb_alpha.rs", "seen.width * seen.root", "1.02 * seen.width * seen.root", "ucb-alpha"),
    Bug("RS's rival is a little lower", "policies/rs.rs", "view.rival(arm, each!(|arms| arms.n * (arms.mean - self.level)))", "view.rival(arm, each!(|arms| arms.n * (arms.mean - self.level) - 0.1))", "rs"),
    Bug("greedy has no rival", "policies/greedy.rs", "view.rival(arm, each!(|arms| arms.mean))", "-1e150", "greedy"),
    Bug("IMED's leader has more room", "policies/imed.rs", "(2.0 * room)", "(3.0 * room)", "imed"),
    Bug("IMED's ln n stands still", "policies/imed.rs", "steps as i64 as f64 / seen.n", "0.0", "imed"),
    Bug("a smaller lead in rate will do", "policies/imed.rs", "kl_upper(rate, budget)", "kl_upper(rate, 0.8 * budget)", "imed"),
    Bug("the best z need not be worth playing", "policies/sat_imed.rs", "(-rival).min(now)", "-rival", "sat-imed"),
    Bug("ζ is at least 4z", "policies/sat_imed.rs", "-0.5 * rival.max(0.0)", "-0.25 * rival.max(0.0)", "sat-imed"),
    Bug("IMED rules while a rival is worth playing", "policies/sat_imed.rs", "rival < -later - slack(later)", "true", "sat-imed"),
    Bug("the shortlist's stand-in is too low", "policies/shortlist.rs", "Seen { mean: floor, ..Seen::default() }", "Seen { mean: floor - c, ..Seen::default() }", "::test_hundreds_of_arms"),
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
    Bug("a rule is lent a streak's rewards", "arms.rs", "!self.streak.is_open(pulls)", "true", OWN),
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
        code = (source / bug.file).read_text()
        if code.count(bug.right) != 1:
            sys.exit(f"{bug.file} has {code.count(bug.right)} places for the bug '{bug.what}', not one")
        switch = f"(if crate::planted({number}) {{ {bug.wrong} }} else {{ {bug.right} }})"
        (source / bug.file).write_text(code.replace(bug.right, switch))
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
        policy if policy == OWN else f"tests/reference/test_agreement.py{test}",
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
