"""Shows that the tests catch a bug in each shortcut of the core, in the compiler of policies and in their guard.

It copies the project, and runs one test for each bug. The checkout is not touched. The bugs in Rust stand behind a
run-time switch, so the core is built once. A bug in Python gets its own copy of the package, and needs no build.
"""

import argparse
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
CORE, COMPILER = "rust/core/src", "satisfice/_compile"
# Other processes may be writing it, and Python might take it for that of a planted file.
NO_BYTECODE = shutil.ignore_patterns("__pycache__")


class Bug(NamedTuple):
    what: str
    file: str
    right: str
    wrong: str
    test: str  # A policy, the name of another test, or a file of tests. In Python, what pytest is given.

    @property
    def in_python(self) -> bool:
        return self.file.endswith(".py")

    @property
    def source(self) -> Path:
        return (ROOT / "python" / COMPILER if self.in_python else ROOT / CORE) / self.file


AGREEMENT = "tests/reference/test_agreement.py"
OWN = "tests/compile/test_twins.py"
MDP_TWINS, MDP_STEPS = "tests/mdp/test_twins.py", "tests/mdp/test_steps.py"
STEPWISE = "tests/reference/test_stepwise.py"
WORLDS = "tests/reference/test_barriers.py"
SKIPPING = f"{WORLDS}::test_skipping_changes_nothing_in_any_world"
OUTLASTING = f"{WORLDS}::test_only_a_choice_that_needs_no_noise_outlasts_its_estimate"
NEAR = f"{WORLDS}::test_a_level_that_is_only_just_out_of_reach"
SUMS = f"{WORLDS}::test_the_measures_of_changing_arms_are_sums_over_the_steps"
BOUNDS = f"{WORLDS}::test_the_bounds_of_a_compiled_index_change_nothing_in_any_world"
ABREAST = f"{WORLDS}::test_a_compiled_index_chooses_abreast_as_its_twin_does"
DRAWS = f"{WORLDS}::test_rough_draws_leave_a_close_call_to_the_true_ones"
SEARCH = "tests/identify/test_twins.py"
LIVE = "tests/agent/test_own.py::test_plain_and_compiled_agree_whatever_happens_to_the_arms"
AUDIT = "tests/compile/test_audit.py::"
ONCE = f"{AUDIT}test_a_branch_that_is_taken_once_is_checked_each_time_that_it_is_asked_for"
HISTORIES = "tests/policies/test_histories.py::"
WRAPS = f"{HISTORIES}test_compiling_changes_no_bit_as_a_window_wraps"
LENT = f"{HISTORIES}test_a_history_shows_the_lent_rewards_one_by_one"
ANY_SUM = "tests/compile/test_cases.py::test_a_sum_of_any_length_has_numpys_bits"
BASELINES = "tests/reference/test_baselines.py::"
TREE = "tests/engine/test_leap.py::test_leaping_equals_walking_the_same_tree"
BOXES = "tests/compile/test_leaping.py::test_leaping_equals_walking_the_same_tree"
THINNING = "tests/engine/test_thinning.py::"
FIXED = f"{THINNING}test_choices_among_fixed_posteriors_have_the_chances_of_quadrature"
FILLED = f"{THINNING}test_the_skipped_draws_pass_as_posterior_draws_and_give_the_twins_choice"
REGRET = f"{THINNING}test_regret_has_the_fast_engines_distribution_and_tail"
BARS = "tests/worlds/test_bars.py::test_threshold_ucb_agrees_with_its_twin"
MANY_BARS = "tests/worlds/test_bars.py::test_long_runs_agree_with_the_twin"
REGRETS = "tests/reference/test_regrets.py::test_the_regrets_agree_with_their_twins"
ANY_LOOP = "tests/reference/test_regrets.py::test_no_loop_checkpoint_or_other_request_changes_a_bit"
BUGS = [
    Bug("a discount's last steps are not followed", "measure/on_request/meters.rs", "end <= self.follows_until", "end + 40 <= self.follows_until", ANY_LOOP),
    Bug("a discount ends too early", "measure/on_request/discounted.rs", "LOG_NEGLIGIBLE / self.log_alpha", "0.4 * LOG_NEGLIGIBLE / self.log_alpha", REGRETS),
    Bug("a cell that an edge cuts is not in doubt", "mdp/walk.rs", "edge == u64::MAX", "true", MDP_STEPS),
    Bug("a new policy keeps the gains of the last", "mdp/run.rs", "self.reached.iter().all(is_kept)", "self.reached.iter().any(is_kept)", f"{MDP_STEPS}::test_the_measures_are_sums_over_the_steps"),
    Bug("sweeps agree on a gain too soon", "mdp/chain.rs", "(stay.rate() - gain).abs() < AGREED", "(stay.rate() - gain).abs() < 1e-4", MDP_STEPS),
    Bug("a long stay overflows", "mdp/chain.rs", "visits.min(MOST_STEPS / stay.steps)", "visits", MDP_STEPS),
    Bug("a sparse unplayed pair leads nowhere", "mdp/tabular.rs", "sum + 1.0 / states as f64 * value", "sum", MDP_TWINS),
    Bug("padding counts among the states", "mdp/planning.rs", "low.min(rise + padding)", "low.min(rise)", MDP_TWINS),
    Bug("optimism gives a seen successor the room of any other", "mdp/optimism.rs", "self.room[to] == UNSEEN", "true", MDP_TWINS),
    Bug("the gate takes an unplayed pair for a closed class", "mdp/learners.rs", "counts.plays[pair] == 0.0", "false", MDP_TWINS),
    Bug("tsde measures the gate's episodes too", "mdp/learners.rs", "began.take()", "*began", MDP_TWINS),
    Bug("a belief goes by rewards that have not arrived", "measure/on_request/witness.rs", "requested.feedback.arrived_before(t)", "t - 1", REGRETS),
    Bug("a good arm's rewards are dropped although it may turn bad", "measure/on_request/meter.rs", "cost == 0.0 && !self.changes", "cost == 0.0", REGRETS),
    Bug("a checkpoint within a stretch misses its pulls", "measure/on_request/meters.rs", "more * u64::from(other == arm)", "u64::from(other == arm)", REGRETS),
    Bug("a hidden draw stays at risk", "memory/survival/kaplan_meier.rs", "reached - f64x8::load_array_ref(simd, &sets.hidden)", "reached", BARS),
    Bug("a pull counts at higher bars", "memory/survival/kaplan_meier_long.rs", "load(heights).simd_le(height)", "load(lower).simd_le(height)", MANY_BARS),
    Bug("a draw on a bar inside a block misses it", "memory/survival/empirical.rs", "draws.simd_ge(bars)", "draws.simd_gt(bars)", MANY_BARS),
    Bug("a width is too rough", "memory/survival/lanes.rs", "improve(improve(improve(guess.bitcast())))", "improve(guess.bitcast())", MANY_BARS),
    Bug("a normal tail's proposals are kept too often", "random/tails.rs", "0.5 * (step / sd) * (step / sd)", "0.25 * (step / sd) * (step / sd)", f"{FIXED}[normal]"),
    Bug("a Beta tail's proposals are all kept", "random/tails.rs", "(b - 1.0) * (down - log1p(down))", "0.0", f"{FIXED}[beta]"),
    Bug("a Beta density loses its digits after 10¹² pulls", "random/tails.rs", "a * log_ratio(x, a, excess) + b * log_ratio(1.0 - x, b, -excess)", "a * log(f64::from((n * x / a) as f32)) + b * log(n * (1.0 - x) / b)", FIXED),
    Bug("a Beta density goes by Stirling's formula alone", "random/tails.rs", "exp(fall + errors)", "exp(fall)", FIXED),
    Bug("a rare proposal never comes", "skip/leap/thinning.rs", "-libm::log1p(-self.tails[arm].cover)", "f64::from(-(1.0 - self.tails[arm].cover as f32).ln()).abs()", FIXED),
    Bug("the leader proposes as often as in its worst case", "skip/leap/thinning.rs", "words.uniform() * own.cover < tail.cover", "true", FIXED),
    Bug("the rest are not drawn when the leader dips", "skip/leap/thinning.rs", "dips || sampling.tolerance.is_some()", "sampling.tolerance.is_some()", FIXED),
    Bug("the rest are not drawn for a tolerance", "skip/leap/thinning.rs", "self.draws[..crossed].iter().all(|draw| draw.0 != arm)", "dips && self.draws[..crossed].iter().all(|draw| draw.0 != arm)", FILLED),
    Bug("an earlier arm has no lower bar", "policies/sampling.rs", "tolerance.copysign(stats.arrival(arm) - stats.arrival(leader))", "tolerance", FIXED),
    Bug("the latest arm near the top is played", "policies/sampling.rs", "-stats.arrival(arm)", "stats.arrival(arm).min(1e300)", FILLED),
    Bug("a draw on its own side may be beyond the bar", "random/tails.rs", "self.side * (value - self.bar) <= 0.0", "true", FIXED),
    Bug("a proposal is on the wrong side of its bar", "random/tails.rs", "self.bar + step", "self.bar - step", FILLED),
    Bug("an arm cannot propose at two steps in a row", "skip/leap/thinning.rs", "self.wait(self.proposing[place], stats.t + 1, words)", "self.wait(self.proposing[place], stats.t + 2, words)", FILLED),
    Bug("the leader's floor is forgotten between events", "skip/leap/thinning.rs", "stats.t < self.next_event()? && stats.get(self.leader).mean > self.floor", "stats.t < self.next_event()?", FILLED),
    Bug("a thinned leap passes over a proposal", "skip/leap/thinning.rs", "self.next_event()?.saturating_sub(stats.t + 1)", "self.next_event()?.saturating_sub(stats.t)", FILLED),
    Bug("a pulled rival keeps its old posterior", "skip/leap/thinning.rs", "sampling.posterior(stats.get(arm)).tail(self.tails[arm].bar, 1.0)", "self.tails[arm]", REGRET),
    Bug("a rival's bar is higher than the leader's", "skip/leap/thinning.rs", "bar + sampling.allowance(stats, self.leader, arm)", "bar + 0.02 + sampling.allowance(stats, self.leader, arm)", REGRET),
    Bug("waits are a twentieth too long", "skip/leap/thinning.rs", "first.saturating_add(steps as u64)", "first.saturating_add((1.05 * steps) as u64)", FIXED),
    Bug("a rival proposes half as often", "skip/leap/thinning.rs", "self.tails.push(tail)", "self.tails.push(Tail { cover: 0.5 * tail.cover, ..tail })", REGRET),
    Bug("a box holds only the leader's next count", "skip/leap/index.rs", "[seen.n + steps; 8]", "[seen.n + 1.0; 8]", BOXES),
    Bug("a box holds only the next step", "skip/leap/index.rs", "[t + 1, last]", "[t + 1, t + 1]", BOXES),
    Bug("a box holds no higher mean", "skip/leap/index.rs", "most.min(seen.mean + width)", "most.min(seen.mean)", f"{BOXES}[nearest]"),
    Bug("a box's guessed floor is not tried", "skip/leap/index.rs", "wins(self.lows(floors, least))", "8", BOXES),
    Bug("the twin is not shown what a leap would play", "skip/leap/index.rs", "self.promise.filter(holds)", "None::<Promise>", "tests/compile/test_leaping.py::test_the_twin_checks_the_steps_that_are_leapt_over"),
    Bug("a Brownian bridge is taken on too little", "skip/leap/path.rs", "(SURE - ln_h)", "1.0", f"{TREE}[ucb1]"),
    Bug("a coin's block hardly strays", "skip/leap/path.rs", "wins * (h - wins) * (1.0 / h)", "0.02 * wins * (h - wins) / h", f"{TREE}[kl-ucb]"),
    Bug("a discount leaves t alone", "policies/clock.rs", "discounted_t(gamma, step)", "step", f"{STEPWISE}::test_same_arm_in_every_world[ucb1]"),
    Bug("UCB-V's barrier counts its bonus twice", "policies/ucb_v.rs", "line.base - credit", "line.base - 2.0 * credit", "ucb-v"),
    Bug("UCB-V is sure without its variances", "memory/abreast.rs", "f64x8::splat(self.simd, c * scale)", "f64x8::splat(self.simd, 0.0)", f"{STEPWISE}::test_same_arm_in_every_world[ucb-v]"),
    Bug("Maillard's coin ignores a falling mean", "policies/maillard.rs", "best.top - fall", "best.top - 30.0 * fall", "maillard"),
    Bug("Maillard's coin forgets that the others' weight may grow", "policies/maillard.rs", "self.allowed() / (self.allowed() + 1.0)", "self.rest / (self.rest + 1.0)", "maillard"),
    Bug("a challenger's sum is stale", "policies/rb_sda.rs", "arm != self.leader && !self.is_contested", "false", "rb-sda"),
    Bug("the leader leads through a lost duel", "policies/rb_sda.rs", "challengers.iter().any(loses)", "challengers.iter().all(loses)", "rb-sda"),
    Bug("Tsallis-INF keeps a leader that was passed", "policies/tsallis_inf.rs", "self.least >= self.second", "self.least >= self.second + 1.0", "tsallis-inf"),
    Bug("a change test reads one hull", "policies/change_test.rs", "[1.0, -1.0]", "[1.0, 1.0]", f"{BASELINES}test_glr_klucb_restarts_as_its_twin_does"),
    Bug("a restart leaves the budget alone", "policies/glr_klucb.rs", "self.known.t as f64", "0.0", f"{BASELINES}test_glr_klucb_restarts_as_its_twin_does"),
    Bug("a window takes no reward back", "learner/built_in/hearing.rs", "instances.unhear(pulls)", "()", f"{BASELINES}test_npts_forgets_by_a_window"),
    Bug("the first arm's books are closed for another's", "learner/built_in/hearing.rs", "instances.retire(place)", "instances.retire(0)", f"{BASELINES}test_npts_samples_while_arms_leave_play"),
    Bug("the first arm wins a tie for the answer", "drive/search/run.rs", "leaders.clone().nth(1).is_none()", "true", f"{SEARCH}::test_one_arm_under_a_budget_among_coins_that_tie"),
    Bug("a history keeps what has left the window", "learner/history.rs", "self.count.saturating_sub(count)", "0", WRAPS),
    Bug("a history that moves takes the wrong rewards", "learner/history.rs", "self.start..self.start + self.count", "0..self.count", WRAPS),
    Bug("a history holds other rewards than were lent", "skip/loan.rs", "source.block()", "&[0.5; BLOCK]", LENT),
    Bug("two leaves of a sum may be too long", "pairwise.rs", "right.len() > LEAF", "left.len() > LEAF", ANY_SUM),
    Bug("a variance keeps what has left the window", "memory/spreads.rs", "self.0[loser].older.pop()", "None", WRAPS),
    Bug("a variance's halves have one mean", "memory/spreads.rs", "older.mean - newer.mean", "0.0", WRAPS),
    Bug("a rule's sums are rounded anew", "learner/interface.rs", "self.sums", "false", WRAPS),
    Bug("a search's histories stay in their places", "learner/rule/mod.rs", "eligible.binary_search(arm).is_ok()", "true", f"{HISTORIES}test_a_search_has_them_for_the_arms_in_play"),
    Bug("HDoC's rivals do not rise", "drive/search/samplers/hdoc.rs", "(c - self.c) * self.widest", "(c - self.c) * 0.0", SEARCH),
    Bug("a search takes a tie for a lead", "drive/search/samplers/steady.rs", "half(simd, marks, at).simd_gt(self.rival)", "half(simd, marks, at).simd_ge(self.rival)", SEARCH),
    Bug("an arm's number settles a tie in a search", "drive/search/samplers/steady.rs", "top > rival | tag", "top > rival", SEARCH),
    Bug("a stretch goes on without being sure", "drive/search/play.rs", "sure > room", "sure >= room", SEARCH),
    Bug("a block is passed over by the test", "drive/search/stopping.rs", "high.simd_lt(level)", "high.simd_lt(level - 0.01)", SEARCH),
    Bug("equal rewards are divided in a search", "drive/search/lookahead.rs", "!source.streak.covers(pulls + 1)", "true", SEARCH),
    Bug("a ladder's match stands for ever", "drive/search/samplers/ladder.rs", "c + lead / gain", "f64::INFINITY", SEARCH),
    Bug("a ladder forgets a tie", "drive/search/samplers/ladder.rs", "a.equals + b.equals", "a.equals", SEARCH),
    Bug("an arm stays in the answer below the bar", "drive/search/samplers/st2.rs", "-last_in.top() < self.bar", "false", SEARCH),
    Bug("AugUCB drops only the pulled arm", "drive/search/samplers/aug_ucb.rs", "std::mem::take(&mut self.is_new)", "false", SEARCH),
    Bug("the rivals of a rising level do not rise", "policies/rising_level.rs", "self.span(n, view.stats.arms())", "span", "rising-level"),
    Bug("a rising level may fall below a rival", "policies/rising_level.rs", "bar + margin", "bar - 0.01 * self.noise", "rising-level"),
    Bug("the favourite is never overtaken by an equal", "policies/rising_level.rs", "n == most && arm != leader", "false", "rising-level"),
    Bug("an arm at the same price is no rival", "policies/cheapest_ucb.rs", "view.prices(arms).simd_le(price)", "view.prices(arms).simd_lt(price)", "cheapest-ucb"),
    Bug("the cheapest arm stays when it is ruled out", "policies/cheapest_ucb.rs", "rival.c", "1.1 * rival.c", "cheapest-ucb"),
    Bug("a pull stays pending after its reward", "memory/knowledge.rs", "self.pending[pull.0][lane] -= 1", "self.pending[pull.0][lane] -= u64::from(self.rewards > 1)", STEPWISE),
    Bug("a rough account is trusted", "policies/conservative_ucb.rs", "1e-9 * floor", "-1.0", "conservative-ucb"),
    Bug("a rough score is trusted to its last bit", "memory/abreast.rs", "(ROUGHNESS + 4.0 * f64::EPSILON * MOST_ABREAST as f64)", "0.0", STEPWISE),
    Bug("rough widths do not grow", "memory/fading.rs", "1.0 / factor.sqrt()", "1.0", STEPWISE),
    Bug("rough logarithms have no floor", "memory/fading.rs", "(width + log_factor).max(LEAST_LOG)", "width + log_factor", STEPWISE),
    Bug("a run misses the news while its policy is sure", "learner/built_in/mod.rs", "std::mem::replace(&mut self.current, lanes)", "{ let was = self.current; self.current |= lanes; was }", STEPWISE),
    Bug("an arm's late first pull is not shown", "learner/built_in/shown.rs", "step > 0", "true", STEPWISE),
    Bug("a sure choice replaces a forced one", "learner/built_in/mod.rs", "request.asked == self.lanes", "true", STEPWISE),
    Bug("the arm that loses a reward is not shown", "learner/built_in/instances.rs", "loser.take()", "None", STEPWISE),
    Bug("the notes outlive a fading", "learner/built_in/instances.rs", "notes.fade()", "()", STEPWISE),
    Bug("a new noise goes unnoticed", "memory/knowledge.rs", "(noise, News::Much)", "(noise, self.news)", STEPWISE),
    Bug("a late first pull has no rank", "learner/built_in/shown.rs", "memory.unseen() == 0", "true", STEPWISE),
    Bug("a search leaves a reward out of a sum", "memory/knowledge.rs", "known.sum[0] + reward", "known.sum[0]", SEARCH),
    Bug("the agent keeps a stale width", "learner/built_in/shown.rs", "group.n[place] != n", "group.n[place] + 1.0 < n", "tests/agent/test_properties.py"),
    Bug("a rule's entries stay behind when an arm is removed", "learner/rule/mod.rs", "entries.remove(arm)", "entries.remove(entries.len() - 1)", LIVE),
    Bug("the copy of a rule that had all arms never comes back", "learner/rule/instance.rs", "waiting.1 == arms && shown.len() == arms", "waiting.1 == 0", LIVE),
    Bug("a rule does not start afresh among as many other arms", "learner/rule/mod.rs", "self.shown != request.eligible", "self.shown.len() != request.eligible.len()", LIVE),
    Bug("a hopeful arm is overlooked among eight runs", "policies/sat_ucb.rs", "high.simd_lt(runs.level)", "high.simd_lt(runs.level + 0.1)", STEPWISE),
    Bug("a hopeless arm leads by z among eight runs", "policies/sat_ucb_plus.rs", "(margin - c) * (margin - c).abs()", "c * c * -1.2", STEPWISE),
    Bug("Sat-IMED doubts too late among eight runs", "policies/sat_imed.rs", "low.simd_ge(-doubt * doubt)", "low.simd_ge(doubt * doubt * -1.2)", STEPWISE),
    Bug("the best mean need not be good", "policies/simple_sat.rs", "self.good.count() > 1", "true", "simple-sat"),
    Bug("a good arm need not be the best", "policies/simple_sat.rs", "self.means.rival()", "self.level", "pot-sat"),
    Bug("a tie counts as a win", "policies/line.rs", "level + slack(level.abs())", "level - slack(level.abs())", "simple-sat"),
    Bug("the leader's bonus does not shrink", "policies/line.rs", "0.5 * bonus", "1.0 * bonus", "ucl"),
    Bug("the rivals stand still", "policies/rival.rs", "c + (c - radius.at(time - steps))", "c", "sat-ucl"),
    Bug("a rival turns hopeful unseen", "policies/rival.rs", "room / self.rise", "room * 1e300", "sat-ucb"),
    Bug("a new leader's rivals stand still", "policies/ucb1.rs", "Rival::rising(race.rival() + slack(c), self.slope * self.widest, steps, c)", "Rival::rising(race.rival() + slack(c), 0.0, steps, c)", "ucb1"),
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
    Bug("greedy has no rival", "policies/greedy.rs", "Line::flat(Reason::Mean, view.stats.get(arm), self.best.podium().rival)", "Line::flat(Reason::Mean, view.stats.get(arm), -1e150)", "greedy"),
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
    Bug("only the last pull is remembered", "policies/notes/memo.rs", "self.stale.get_mut(self.count)", "self.stale.get_mut(0)", "sat-imed"),
    Bug("a shortlist outlives its floor", "policies/notes/race.rs", "podium.top > list.floor", "true", "::test_hundreds_of_arms[rs]"),
    Bug("a shortlist outlives its limit", "policies/notes/race.rs", "score(arms, limit)", "score(arms, x)", "::test_hundreds_of_arms[ucb1]"),
    Bug("the arms off a shortlist are no rivals", "policies/notes/race.rs", "podium.rival.max(self.floor())", "podium.rival", "::test_hundreds_of_arms[rs]"),
    Bug("the arms off a shortlist stand still", "policies/ucb1.rs", "listed.max(unlisted)", "listed", "::test_hundreds_of_arms[ucb1]"),
    Bug("the best mean may fall below a shortlist's limit", "policies/imed.rs", "best.rival.max(-self.race.limit())", "best.rival", "::test_hundreds_of_arms[imed]"),
    Bug("no arm joins a roster", "policies/notes/roster.rs", "x >= *calm", "*calm == f64::NEG_INFINITY", "sat-ucb"),
    Bug("an arm that left a roster never returns", "policies/notes/roster.rs", "calm.min(-earliest(view.alone(picked)).reduce_max())", "*calm", "sat-ucb"),
    Bug("a sieve's bar is never missed", "policies/draws.rs", "bar + reach >= self.podium.top", "bar == f64::INFINITY", "::test_hundreds_of_arms[thompson]"),
    Bug("a sieve forgets the tolerance", "policies/draws.rs", "(ceiling(arms) + reach)", "ceiling(arms)", "::test_hundreds_of_arms[satisficing-ts]"),
    Bug("a sieve misses a pull", "policies/notes/sieve.rs", "((self.bar - is) / view.stats.get(arm).width - MARGIN) as f32", "*need", "::test_hundreds_of_arms[thompson]"),
    Bug("the first of tied draws wins", "memory/view.rs", "bits.is_power_of_two()", "true", "::test_draws_that_round_to_a_tie"),
    Bug("a ceiling is too low", "random/box_muller.rs", "1.501", "1.4", "::test_hundreds_of_arms[thompson]"),
    Bug("a Beta posterior misses a pull", "policies/notes/shapes.rs", "self.set(view.stats, change.arm)", "()", "thompson"),
    Bug("eight Beta draws are accepted too readily", "random/tickets.rs", "most_a + most_b", "(most_a + most_b) * 0.8", "thompson"),
    Bug("a whole block is taken unchecked", "skip/tape/stretch.rs", "inside.all_true()", "inside.any_true()", "sat-ucb"),
    Bug("the sum of equal rewards does not drift", "skip/tape/stretch.rs", "self.streak.drift(self.pulls + limit)", "0.0", "::test_constant_arms_whose_sums_drift"),
    Bug("a streak ends with its first block", "skip/tape/mod.rs", "self.pulls > 0", "false", "::test_constant_arms_whose_sums_drift"),
    Bug("IMED's logarithms do not fade", "memory/fading.rs", "self.log_shift + log_factor", "self.log_shift", STEPWISE),
    Bug("IMED's gaps count for less among eight runs", "policies/imed.rs", "-0.5 / (runs.noise * runs.noise)", "-0.49 / (runs.noise * runs.noise)", STEPWISE),
    Bug("all runs go by the first noise", "policies/clock.rs", "runs.noise * self.table.at(runs.t)", "<f64x8<S> as fearless_simd::SimdBase<S>>::splat(runs.simd, self.at(runs.t))", STEPWISE),
    Bug("a rough draw is trusted", "memory/abreast.rs", "low - scale * f64::from(SLOP)", "low", WORLDS),
    Bug("a rough draw is trusted, whatever its width", "memory/abreast.rs", "low - widths * scale * f64::from(SLOP)", "low", WORLDS),
    Bug("a batch that is drawn whole takes the next words", "random/box_muller.rs", "fill(simd, lanes, batch)", "fill(simd, &mut after.clone(), batch)", DRAWS),
    Bug("rough draws serve as whole ones", "random/posterior.rs", "(self.form, form) == (Form::Whole, Form::Rough)", "self.form != Form::Blank", DRAWS),
    Bug("two runs share their draws", "random/posterior.rs", "load(run + 4)", "load(run)", DRAWS),
    Bug("the last arms take the draws of the first", "memory/abreast.rs", "extras(fours.len())", "extras(0)", DRAWS),
    Bug("a run in doubt draws again", "random/posterior.rs", "self.used -= count", "()", WORLDS),
    Bug("the best drifting arm is never overtaken", "world/motion.rs", "room * self.length", "2.0 * room * self.length", SUMS),
    Bug("an arm that is level with the best is no contender", "world/motion.rs", "self.contenders.push(line)", "()", SUMS),
    Bug("a span keeps the best mean of the phase before", "world/motion.rs", "t - start >= SPAN as u64", "t > start", SUMS),
    Bug("a short drift has one best mean", "world/motion.rs", "self.length == 1.0", "self.length <= 16.0", SUMS),
    Bug("a phase keeps the best mean of the first", "measure/course/plateaus.rs", "world.best_mean(simd, self.run, self.phases)", "world.best_mean(simd, self.run, 0)", SUMS),
    Bug("a stretch's costs are rounded once", "sum.rs", "(first + term) - first", "term", f"{SKIPPING}[ucb1]"),
    Bug("a total that doubles is rounded as before", "sum.rs", "changed >> 52 == 0", "true", f"{SKIPPING}[ucb1]"),
    Bug("a drifting block is drawn with one mean", "skip/tape/moving.rs", "moving.pace.means(simd, later)", "moving.pace.means(simd, *pulls)", f"{SKIPPING}[ucb1]"),
    Bug("a tape outlives its phase", "skip/tape/moving.rs", "t + steps", "t + steps + 1", f"{SKIPPING}[ucb1]"),
    Bug("a drifting tape is made only once", "skip/tape/moving.rs", "pace.is_still() && steps >= BLOCK as u64", "steps >= BLOCK as u64", f"{SKIPPING}[ucb1]"),
    Bug("a long stretch reads sums that are not made", "skip/tape/moving.rs", "!moving.is_whole", "false", f"{SKIPPING}[ucb1]"),
    Bug("a streak keeps rewards that were never paid", "world/streak.rs", "self.length = pulls", "()", f"{SKIPPING}[greedy]"),
    Bug("a used tape keeps its squares", "skip/tape/mod.rs", "squares.rewind()", "()", WORLDS),
    Bug("an arm's rewards stay binary", "skip/tape/squares.rs", "pulls <= self.binary", "self.binary > 0", f"{SKIPPING}[ucb1]"),
    Bug("a choice stays for a batch that it did not last through", "skip/queue.rs", "if beyond == 0 { self.batch } else { 0 }", "0", f"{SKIPPING}[ucb1]"),
    Bug("a random choice serves its batch", "skip/barrier/turn.rs", "P::LIVE && may_stay", "P::LIVE", f"{SKIPPING}[sat-ucb]"),
    Bug("a coin's choice serves a batch", "skip/barrier/turn.rs", "P::LIVE && policy.coin().is_none()", "true", f"{SKIPPING}[greedy:epsilon=0.02]"),
    Bug("a stretch outlasts its noise", "memory/tally.rs", "PERIOD - rewards % PERIOD", "PERIOD", f"{SKIPPING}[ucb1]"),
    Bug("an arm below the level outlasts its noise", "skip/barrier/turn.rs", "run.stats.get(*chosen).mean >= feed.aim.level", "true", OUTLASTING),
    Bug("an arm that falls below the level outlasts its noise", "skip/barrier/turn.rs", "Some(feed.aim.level)", "None", OUTLASTING),
    Bug("a choice by UCBs outlasts its noise", "policies/sat_ucb.rs", "!matches!(self.rule, Exploit::Ucb)", "true", OUTLASTING),
    Bug("the noise is estimated where a stretch ends", "skip/barrier/feed.rs", "tape.tally(ago)", "tape.tally(0)", OUTLASTING),
    Bug("a block's squares go by the later mean", "skip/tape/squares.rs", "[means[0], means[1]]", "[means[1], means[1]]", f"{SKIPPING}[ucb1]"),
    Bug("eight runs' squares go by the later mean", "memory/knowledge.rs", "[self.mean[lane], mean]", "[mean, mean]", f"{SKIPPING}[ucb1]"),
    Bug("a fence outlasts its t", "skip/barrier/turn.rs", "lasts.min(fence.steps)", "lasts", f"{SKIPPING}[ucb1]"),
    Bug("a rival does not fade across a fence", "policies/fence.rs", "self.rivals.lasts(-nearest, decay)", "self.rivals.lasts(-nearest, 0.0)", WORLDS),
    Bug("a leader that waits does not fade across a fence", "policies/fence.rs", "chosen == gainer", "true", WORLDS),
    Bug("a bystander has more room", "policies/fence.rs", "Corridor::below(seen, steps, least, level)", "Corridor::below(seen, steps, least - 0.1 * least.abs(), level)", f"{SKIPPING}[ucb1]"),
    Bug("an arm that loses a reward stays on its side", "memory/recall.rs", "others(loser, part.n() as i64 as f64, part.mean())", "true", f"{SKIPPING}[sat-imed]"),
    Bug("a stretch goes on while its window wraps", "memory/window.rs", "self.next < self.size", "true", f"{WORLDS}::test_rewards_that_differ_only_in_their_last_bits"),
    Bug("an emptied arm waits for the stretch to end", "memory/recall.rs", "part.n() > 0", "true", WORLDS),
    Bug("a count fades below its least", "memory/recall.rs", "n.max(LEAST_N)", "n", WORLDS),
    Bug("a faded sum is stale", "memory/recall.rs", "is_spare.select(n, mean * n)", "is_spare.select(n, mean * n * 0.9)", f"{SKIPPING}[epsilon-ts]"),
    Bug("greedy's rivals may reach its mean", "policies/greedy.rs", "Fence::at(leeway.bar(self.best.podium().rival, self.best.podium().top), 0.0)", "Fence::new((self.best.podium().rival, 0.0), (self.best.podium().top, 0.0), u64::MAX)", f"{SKIPPING}[greedy]"),
    Bug("the mean within a fence need not be good", "policies/simple_sat.rs", "leeway.bar(self.rival(), view.stats.get(arm).mean).max(self.level)", "self.rival() - 0.02", f"{SKIPPING}[simple-sat]"),
    Bug("the mean within a fence may fall below the cap", "policies/epsilon_ts.rs", "leeway.bar(self.rival(), self.means.best())", "self.rival() - 0.02", f"{SKIPPING}[epsilon-ts]"),
    Bug("the rivals behind a fence do not rise", "policies/ucb1.rs", "-self.radius.at(view.t() + steps)", "-self.radius.at(view.t())", f"{SKIPPING}[ucb1]"),
    Bug("a rival turns hopeful behind a fence", "policies/sat_ucb.rs", "self.ucb.fence_below(view, leeway, self.level)", "self.ucb.fence_below(view, leeway, f64::INFINITY)", f"{SKIPPING}[sat-ucb]"),
    Bug("the arm within a fence need not be good", "policies/sat_ucb.rs", "rival(0.0)", "rival(-0.3)", f"{SKIPPING}[sat-ucb]"),
    Bug("a hopeful rival is behind a fence of UCBs", "policies/sat_ucb_plus.rs", "self.base.ucb.fence_below(view, leeway, level - margin)", "self.base.ucb.fence_below(view, leeway, f64::INFINITY)", NEAR),
    Bug("the z within a fence need not be worth playing", "policies/sat_imed.rs", "self.z.rival().max(-self.doubt.at(view.t()))", "self.z.rival()", f"{SKIPPING}[sat-imed]"),
    Bug("a good rival's ζ is at most 2z", "policies/sat_imed.rs", "(0.5 * q * (1.0 - q)).sqrt()", "0.7", f"{SKIPPING}[sat-imed:model=bernoulli]"),
    Bug("a bystander becomes worth playing unseen", "policies/sat_imed.rs", "doubted.and(ceiling?)", "ceiling?", NEAR),
    Bug("a bystander may come closer to the best mean", "policies/imed.rs", "credit(own + MARGIN, them.width)", "0.8 * credit(own + MARGIN, them.width)", f"{SKIPPING}[imed]"),
    Bug("the best mean may fall further", "policies/imed.rs", "lowest.max(seen.mean)", "seen.mean", f"{SKIPPING}[imed]"),
    Bug("the best mean may rise further", "policies/imed.rs", "credit(bar - MARGIN, seen.width)", "1.5 * credit(bar - MARGIN, seen.width)", f"{SKIPPING}[imed]"),
    Bug("RS's bystander may pass it", "policies/rs.rs", "-self.race.best()", "-0.1 - self.race.best()", f"{SKIPPING}[rs]"),
    Bug("a bystander's low bound will do", "skip/bounds/ahead.rs", "&self.states.high", "&self.states.low", BOUNDS),
    Bug("a waiting leader need not beat the rest", "skip/bounds/run.rs", "floor > rival", "true", BOUNDS),
    Bug("a changed tape keeps its bounds", "skip/bounds/ahead.rs", "!self.tape.holds_at(t)", "false", BOUNDS),
    Bug("a tie stands for its batch", "learner/index/mod.rs", "rng.take_used()", "false", ABREAST),
    Bug("the first of tied scores wins among eight runs", "learner/index/abreast.rs", "top.simd_gt(second)", "top.simd_ge(second)", ABREAST),
    Bug("arms with as many pulls are alike", "policies/kl_ucb.rs", "arms.mean.simd_eq(mean)", "arms.mean.simd_ge(mean - 0.3)", "kl-ucb"),
    Bug("odds that are close count as the highest", "random/tickets.rs", "odds.simd_gt(tops)", "odds.simd_gt(tops * 0.98)", f"{WORLDS}::test_rough_odds_find_the_highest_beta_draw"),
    Bug("a rejected ticket can win", "random/tickets.rs", "pairs[i / 8].draw_one(i % 8, [x[i], y[i], e[i]])", "Some(0.0)", "thompson"),
    Bug("a search spends no word on a tie", "drive/search/samplers/head_start.rs", "search.rng.skip(words[lane].1)", "()", SEARCH),
    Bug("a head start lags by a step", "drive/search/samplers/head_start.rs", "radii.get(step)", "radii.get(step - 1)", SEARCH),
    Bug("a quiet pull passes a verdict", "drive/search/run.rs", "pulls >= lookahead.known", "pulls > lookahead.known", SEARCH),
    Bug("a quiet pull passes the cap", "drive/search/run.rs", "(played == self.due)", "false", f"{SEARCH}::test_runs_that_end_abreast_make_room_for_others"),
    Bug("a glimpse is bet on twice", "drive/search/lookahead.rs", "self.wealth = Wealth::FIRST", "()", SEARCH),
    Bug("a used search keeps its wealth", "drive/search/lookahead.rs", "(0.0, 0.0, Wealth::FIRST)", "(0.0, 0.0, self.wealth)", SEARCH),
    Bug("a bound that ties keeps the lead", "skip/bounds/ahead.rs", "f64x8::load_array_ref(simd, &self.states.low).simd_gt(lead.rival)", "f64x8::load_array_ref(simd, &self.states.low).simd_ge(lead.rival)", OWN),
    Bug("bounds outlive their window", "skip/bounds/ahead.rs", "self.until != window.end", "self.until == 0", OWN),
    Bug("the highest bound wins outright", "skip/bounds/run.rs", "self.floor > self.choice.rival", "self.top > self.choice.rival", OWN),
    Bug("a duel forgets the other arms", "skip/bounds/run.rs", "rest.reduce_max()", "f64::NEG_INFINITY", OWN),
    Bug("a duel reads t a step late", "skip/bounds/run.rs", "self.run.stats.t + pulls - before", "self.run.stats.t + pulls - before - 1", OWN),
    Bug("a span is a term's first value", "learner/index/terms.rs", "high.max(value)", "row[8]", OWN),
    Bug("a root is the same all through a window", "learner/index/terms.rs", "low.sqrt() / high.sqrt()", "1.0", OWN),
    Bug("a look-ahead ignores a streak", "skip/tape/mod.rs", "self.streak.covers(before + 1)", "false", OWN),
    Bug("a rule is lent a streak's rewards", "world/rewards.rs", "!self.streak.is_open(pulls)", "true", OWN),
    Bug("a branch's first choice is not played again", "learner/rule/rewind.rs", "again.advance(last, true)", "again.advance(last - 1, true)", ONCE),
    Bug("a rule plays past a planned check", "learner/rule/chooser.rs", "self.schedule.next - step - 1", "u64::MAX", ONCE),
]  # fmt: skip

FORMULAS = "tests/compile/test_formulas.py::test_scores_are_exact_and_within_their_bounds"
TWINS = "tests/compile/test_twins.py::"
STEPS = f"{TWINS}test_same_arm_at_every_step"
MEASURES = f"{TWINS}test_same_measures_and_fields_on_every_cpu_level"
FINE = f"{TWINS}test_a_fine_point_of_python_is_kept"
RUNNING = "tests/compile/test_running.py::"
REFUSALS = "tests/compile/test_mistakes.py::test_what_cannot_be_compiled -k"
FAILURES = (
    "tests/compile/test_mistakes.py::test_a_failure_is_that_of_plain_python_with_its_run_step_and_line -k"
)
ENTRY = "tests/compile/test_list.py::test_an_entry_does_as_in_python"
OPERATOR = "tests/compile/test_list.py::test_an_operator_does_as_in_python_for_each_pair_of_numbers"
CASES = "tests/compile/test_cases.py::test_it_gives_what_plain_python_does"
GUARD = "tests/run/test_guard.py::"
LENGTHS = "tests/compile/test_scipy.py::test_arrays_of_every_length_give_numpys_bits"
ACROSS = f"{OWN}::test_a_maximum_is_taken_over_one_runs_arms"
OUTLIVES = "tests/compile/test_cases.py::test_an_array_outlives_the_field_or_cell_that_it_was_read_from"
MEMO = "tests/compile/test_cases.py::test_a_remembered_result_serves_only_its_function_and_its_arguments"
PYTHON_BUGS = [
    Bug("a lent reward is not counted into its history", "rule/driver.py", '"news", "rewards"}', '"news"}', LENT),
    Bug("a field is set under what was read from it", "rule/writer.py", "self.borrowing.outlast()", "pass", OUTLIVES),
    Bug("a field's list is borrowed by a variable", "rule/activation.py", " or any(is_set for _, is_set in accesses(step))", "", OUTLIVES),
    Bug("a field's list is borrowed beyond its block", "rule/activation.py", "any(handles(value) for edge in edges for value in edge.stack)", "False", OUTLIVES),
    Bug("a field's list is borrowed by a cell", "rule/instructions.py", "self._w.borrowing.outlast()", "pass", OUTLIVES),
    Bug("a cell that a loop sets holds nothing", "rule/instructions.py", "w.rebound.add(cell)", "pass", OUTLIVES),
    Bug("a result is remembered for another argument", "rule/primitives/memo.py", "b.or_(differs, b.xor(key, b.load(place)))", "b.xor(key, b.load(place))", MEMO),
    Bug("a square is least at an end, though its base passes zero", "index/spans.py", "self._builder.select(self._holds_zero(spans[0]), literal(0), span.low)", "span.low", FORMULAS),
    Bug("a divisor may pass zero", "index/spans.py", "self._doubt(self._corners(node, *spans), self._holds_zero(spans[1]))", "self._corners(node, *spans)", FORMULAS),
    Bug("a difference rises with both operands", "index/spans.py", '_RISING = {"add",', '_RISING = {"add", "subtract",', FORMULAS),
    Bug("a sine is monotone", "index/spans.py", '"sinh",', '"sinh", "sin",', FORMULAS),
    Bug("a quotient by a moving count rises with it", "index/spans.py", "(by_count and len(spans[1].ends) == 1)", "by_count", "tests/compile/test_formulas.py::test_scores_are_within_the_bounds_of_a_box"),
    Bug("two values are equal only at an end", "index/spans.py", "self._any(open_, self._builder.and_(meet, moves))", "open_", FORMULAS),
    Bug("an open condition has the low bound of its first branch", "index/spans.py", "self._hull(yes.low, no.low)[0]", "yes.low", FORMULAS),
    Bug("a quotient under a root never underflows", "index/spans.py", "literal(1e-150)", "literal(0)", FORMULAS),
    Bug("a table holds single precision", "index/tables.py", "graph.keep(values[number])", "graph.keep(values[number].astype(np.float32))", FORMULAS),
    Bug("a table serves eight counts if it holds one", "index/lanes.py", 'icmp_signed("==", lanes, lanes.type(-1))', 'icmp_signed("!=", lanes, lanes.type(0))', FORMULAS),
    Bug("a maximum drops NaN", "index/lanes.py", 'self.builder.or_(self.test(sign, a, b), self.test("uno", a, a))', "self.test(sign, a, b)", FORMULAS),
    Bug("Python divides by zero as NumPy does", "index/ufuncs.py", "[graph.equals(nodes[1], 0)] if in_python", "[] if in_python", f"{FAILURES} ZeroDivisionError-333"),
    Bug("a float holds every whole number", "index/tracer.py", "if self.rounded:", "if False:", f"{REFUSALS} 191"),
    Bug("an assignment under a mask reaches every arm", "index/places.py", "path.graph.where(mask.node, value.cast(array.kind), array.node)", "value.cast(array.kind)", f"{STEPS}[masked]"),
    Bug("+= makes a new array", "index/ufuncs.py", "store(target, operate(", "store(target.copy(), operate(", f"{FINE}[renamed]"),
    Bug("only the first test of t is followed both ways", "index/tracing.py", "list(path.branches)", "list(path.branches)[:1]", f"{STEPS}[phased]"),
    Bug("two branches that call different functions are alike", "index/graph.py", "(a.op, a.detail) != (b.op, b.detail)", "a.op != b.op", f"{FINE}[alternating]"),
    Bug("t stands still within a call", "rule/driver.py", "b.add(self._start, held.steps)", "self._start", f"{MEASURES}[Eliminate]"),
    Bug("a stretch ends a step late", "rule/driver.py", "w.b.sub(self._start, WORD(1))", "self._start", f"{MEASURES}[Eliminate]"),
    Bug("a float is an arm", "rule/build.py", "if is_whole(one.shape) else w.fail()", "if is_whole(one.shape) else constant(0)", f"{FAILURES} ValueError-501"),
    Bug("a range skips every other value", "rule/library/iterators.py", "value += step", "value += 2 * step", f"{TWINS}test_a_range_gives_the_values_that_it_does_plainly"),
    Bug("a search misses one entry in four", "rule/library/lists.py", "same(entry(items, place + 1), value)", "False", f"{TWINS}test_a_list_finds_the_first_of_its_equal_entries"),
    Bug("a whole number wraps round", "rule/primitives/numbers.py", "w.fail_if(b.extract_value(pair, 1), TOO_LARGE)", "pass", f"{OPERATOR}[mul]"),
    Bug("math.log of zero goes on", "rule/primitives/numbers.py", "fail_unless_finite(w, result := c_function(w, function.__name__, x), [x])", "result = c_function(w, function.__name__, x)", f"{FAILURES} ValueError-400"),
    Bug("a quotient of whole numbers rounds towards zero", "rule/primitives/numbers.py", "b.sub(b.sdiv(x, y), b.zext(is_off, WORD))", "b.sdiv(x, y)", f"{OPERATOR}[floordiv]"),
    Bug("whole numbers are rounded before they are compared", "rule/primitives/numbers.py", "all(reals) or not _in_python(a, b)", "True", f"{OPERATOR}[gt]"),
    Bug("all() stops at the first truth", "rule/library/iterators.py", "bool(item) == (function is any)", "bool(item)", f"{FINE}[Asking]"),
    Bug("max takes the last of a tie", "rule/library/iterators.py", "value > top", "value >= top", f"{STEPS}[Eliminate]"),
    Bug("sorted turns ties round", "rule/library/lists.py", "not entry(keys, entry(runs, right)) < entry(keys, entry(runs, left))", "entry(keys, entry(runs, left)) < entry(keys, entry(runs, right))", f"{STEPS}[Windowed]"),
    Bug("an array is not summed in pairs", "rule/library/statistics.py", "len(values) >= _PAIRWISE or", "False or", f"{MEASURES}[Exp3]"),
    Bug("argsort keeps the order of ties", "rule/library/ranks.py", "kind is not None or _has_ties(array, places)", "kind is not None", CASES),
    Bug("+= on a list makes a new one", "rule/library/operators.py", "items.extend(other)", "return items + list(other)", f"{ENTRY}[_operator.iadd]"),
    Bug("a global is no part of the trail", "rule/outside.py", "return type(thing), repr(thing)", "return type(thing)", f"{RUNNING}test_a_global_that_changes_is_seen"),
    Bug("a field's type need not fit", "rule/storage.py", "type(thing) is shape.type and is_number(thing)", "is_number(thing)", f"{RUNNING}test_a_field_of_another_kind_is_compiled_again"),
    Bug("an array that is still held is used again", "rule/primitives/lists.py", "b.and_(is_alone, b.icmp", "b.and_(b.not_(w.is_set(WORD(0))), b.icmp", "tests/compile/test_cases.py::test_it_gives_what_plain_python_does"),
    Bug("either of two zeros is the larger", "rule/primitives/inline.py", 'b.and_(b.fcmp_unordered("==", first, other), differ)', 'b.fcmp_unordered("uno", first, first)', LENGTHS),
    Bug("a short maximum passes over NaN", "rule/library/statistics.py", "bool(value == value)", "True", LENGTHS),
    Bug("a quantile is drawn from the lower entry", "rule/library/ranks.py", "part >= 0.5", "False", LENGTHS),
    Bug("a spare lane joins a maximum", "index/kernels.py", "builder.select(spare, literal(worst), value)", "value", ACROSS),
    Bug("a maximum takes in other runs", "index/kernels.py", 'builder.fcmp_ordered("==", *(', 'builder.fcmp_ordered("<", *(', ACROSS),
    Bug("a branch leaves no mark", "rule/activation.py", "self._program.mark((self._code, start, outcome))", "pass", ONCE),
    Bug("only the last step is checked", "../_engine/audit.py", "math.ceil(last**share if place % 2 else last * share)", "last", f"{AUDIT}test_steps_without_a_branch_are_checked_over_the_horizon_and_the_runs"),
    Bug("the twin's draws are not compared", "../_engine/compiled_rule.py", "plain == _next_draws(rng)", "True", f"{AUDIT}test_a_search_is_checked"),
    Bug("an index's turning points are passed over", "../_engine/compiled_index.py", "if not formula.ways:", "if True:", f"{AUDIT}test_an_index_function_is_checked"),
    Bug("a batch may draw", "../_run/guard.py", "return cell.drew", "return False", f"{GUARD}test_a_draw_in_a_run_that_is_not_played_again_counts_too"),
    Bug("a mixing index keeps its batches", "../_run/guard.py", "        return anew", "        return []", f"{GUARD}test_an_index_that_mixes_runs_or_draws_is_played_one_run_at_a_time[20-late]"),
    Bug("what the last run leaves is not tried", "../_run/guard.py", "if self._dirt or self._before.changed_again():", "if False:", f"{GUARD}test_state_that_leaks_is_refused_each_time_with_its_place[global-Mine]"),
    Bug("a failed call's state is taken as clean", "../_run/guard.py", "if not left.has_changed()", "if False", f"{GUARD}test_what_a_failed_call_leaves_does_not_let_the_next_one_pass"),
    Bug("a refusal is forgotten", "../_run/guard.py", "policies if _refused else ()", "()", f"{GUARD}test_what_cannot_be_put_back_is_refused_each_time_too[cache-Mine]"),
    Bug("a worker's digests are not compared", "../_run/guard.py", "ours.get(x, digest) != digest", "False", f"{GUARD}test_a_change_that_shows_in_one_run_is_caught_on_a_worker_and_in_pieces[list]"),
    Bug("generators are not put back", "../_policies/own/generators.py", "undo.callback(_set_state, thing, state(thing))", "pass", f"{GUARD}test_generators_are_put_back"),
]  # fmt: skip

# Each of these shows that the planted code ran to its end, and went wrong. Any other
# failure is no catch: a crash of the compiler may surface as a refusal, or as the wrong kind of error.
CATCH = re.compile(
    r"""^[ |]*(
        AssertionError:\ .*the\ engines\ part
        | (Type|Assertion)Error:\ .*\ cannot\ be\ compiled:\ at\ step\ \d+\ of\ run\ \d+,\ plain\ Python\ (plays|sets|makes|gives)
        | Failed:\ DID\ NOT\ RAISE
    )""",
    re.MULTILINE | re.VERBOSE,
)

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
    """Puts the package, with the switch for the bugs in Rust, in `site`."""
    for name in ("rust", "python"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("*.so", "__pycache__"))
    for name in ("Cargo.toml", "Cargo.lock", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, copy)
    plant(copy / CORE)
    environment = os.environ | {"CARGO_TARGET_DIR": str(ROOT / "target/planted"), "RUSTFLAGS": "-A warnings"}
    maturin = [sys.executable, "-m", "maturin", "build", "--release", "--quiet", "--out", "wheel"]
    subprocess.run(maturin, cwd=copy, env=environment, check=True)
    shutil.unpack_archive(next((copy / "wheel").iterdir()), copy / "site", "zip")


def prepare(copy: Path, needs_build: bool) -> None:
    for name in ("tests", "scripts", "benches"):
        shutil.copytree(ROOT / name, copy / name, ignore=NO_BYTECODE)
    shutil.copy(ROOT / "pyproject.toml", copy)
    if needs_build:
        build(copy)
    else:
        shutil.copytree(ROOT / "python/satisfice", copy / "site/satisfice", ignore=NO_BYTECODE)
        shutil.copy(importlib.util.find_spec("satisfice._core").origin, copy / "site/satisfice")


def run_tests(copy: Path, site: Path, *tests: str, switch: str = "") -> subprocess.CompletedProcess[str]:
    environment = os.environ | {"PYTHONPATH": str(site), "PLANTED_BUG": switch}
    # The empty choice of markers lets a bug name a long test.
    command = [sys.executable, "-m", "pytest", "-xq", "-m", "", "--hypothesis-profile=unshrunk", *tests]
    return subprocess.run(command, cwd=copy, env=environment, capture_output=True, text=True)


def run_in_rust(copy: Path, bug: Bug) -> tuple[subprocess.CompletedProcess[str], bool]:
    test = bug.test if bug.test.startswith("::") else f"::test_same_arm_at_every_step[{bug.test}]"
    test = bug.test if bug.test.startswith("tests/") else AGREEMENT + test
    done = run_tests(copy, copy / "site", "--tb=native", test, switch=str(BUGS.index(bug)))
    return done, bool(CATCH.search(done.stdout))


def run_in_python(copy: Path, bug: Bug) -> tuple[subprocess.CompletedProcess[str], bool]:
    with tempfile.TemporaryDirectory(dir=copy) as folder:
        shutil.copytree(copy / "site", site := Path(folder), ignore=NO_BYTECODE, dirs_exist_ok=True)
        code = bug.source.read_text(encoding="utf-8")
        if code.count(bug.right) != 1:
            sys.exit(f"{bug.file} has {code.count(bug.right)} places for the bug '{bug.what}', not one")
        (site / COMPILER / bug.file).write_text(code.replace(bug.right, bug.wrong), encoding="utf-8")
        done = run_tests(copy, site, "--tb=native", *bug.test.split())
    return done, bool(CATCH.search(done.stdout))


def verdict(copy: Path, bug: Bug) -> str:
    """A bug is "caught", or "MISSED" by a test that passes, or it "BROKE" its test in some other way."""
    done, is_wrong = (run_in_python if bug.in_python else run_in_rust)(copy, bug)
    return "MISSED" if done.returncode == 0 else "caught" if is_wrong else "BROKE"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "words", nargs="*", help="picks the bugs with each word in their file, test or description"
    )
    parser.add_argument("--python", action="store_true", help="picks the bugs in Python, which need no build")
    parser.add_argument("--jobs", type=int, default=2, help="how many bugs run at a time (default: 2)")
    given = parser.parse_args()
    chosen = [
        bug
        for bug in (PYTHON_BUGS if given.python else BUGS + PYTHON_BUGS)
        if all(word in f"{bug.file} {bug.test} {bug.what}" for word in given.words)
    ]
    if not chosen:
        parser.error("no bug has those words")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(given.jobs) as pool:
        prepare(copy := Path(folder), needs_build=not all(bug.in_python for bug in chosen))
        tests = dict.fromkeys(bug.test.split()[0] if bug.in_python else AGREEMENT for bug in chosen)
        workers = [f"--numprocesses={given.jobs}"] * (given.jobs > 1)
        if (clean := run_tests(copy, copy / "site", *workers, *tests)).returncode:
            sys.exit(f"{clean.stdout}{clean.stderr}the tests fail with no bug planted")
        caught = 0
        for bug, word in zip(chosen, pool.map(lambda bug: verdict(copy, bug), chosen), strict=True):
            caught += word == "caught"
            print(f"{word:6}  {bug.file}: {bug.what}", flush=True)
    print(f"{caught} of {len(chosen)} bugs caught")
    return int(caught < len(chosen))


if __name__ == "__main__":
    sys.exit(main())
