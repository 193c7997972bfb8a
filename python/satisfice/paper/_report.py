"""The claims and figures, as a Markdown page."""

from .._display.escapes import for_markdown
from .._display.table import Cell, Table
from ._experiments import Experiments
from ._figures import FIGURES
from ._verdicts import ERRORS, SMALL, Claim

_METHOD = f"""\
Each claim is a set of checks on paired runs. The measure is satisficing regret where the level can be
reached, and regret where it cannot. A difference is measurable beyond {ERRORS} standard errors.

- "Is below" holds or fails when the difference is measurable.
- "Is about" holds when a difference of {SMALL:.0%} is ruled out, and fails when a larger one is measured.
- "Constant" means that the second half of the horizon adds under {SMALL:.0%} of the whole.
- A claim does not hold if any of its checks fails, and holds if all of them do.

Sat-UCB⁺ has two readings: Algorithm 3 as printed, and `explore=fraction`, which the authors' code ran.
One claim cannot be tested: that Sat-UCL's rounds worked best (4.3.2), since the alternatives are not given.

Claims marked "ours" are our own findings on the paper's experiments. Those marked "beyond" go beyond the paper: they measure
what it only argues (Section 1.2) or asks (its conclusion). "Linear" means that the second half of the horizon adds over 40%.

Claims marked "measured" are those that the paper could not prove, and a measurement does not prove them either.
Their runs go to 10¹² steps. Each has a random problem of its own, with 20 means that are uniform on [0, 1] and a level
that is uniform between ¾ of the best mean and that mean. An arm just below a level of 0.5 has one rival, of mean 0.6.
"""


def summary(lab: Experiments, claims: list[Claim]) -> Table:
    caption = f"{lab.runs:,} runs, {lab.family.title()} rewards, seed {lab.seed}"
    rows: list[list[Cell]] = [
        [c.source, c.text, f"{c.weakest.left.mean:,.5g} vs {c.weakest.right.mean:,.5g}", c.verdict]
        for c in claims
    ]
    return Table(["section", "claim", "deciding_numbers", "verdict"], rows, caption)


def report(lab: Experiments, claims: list[Claim]) -> str:
    parts = ["# The paper's claims, measured\n", _METHOD, "## Verdicts\n", summary(lab, claims).to_markdown()]
    parts.append("## Figures\n\nBands are one standard error wide on each side.\n")
    for name, entry in FIGURES.items():
        parts.append(
            f"**Figure {name}.** {entry.caption} [Numbers](figure-{name}.csv), [PDF](figure-{name}.pdf).\n"
        )
        parts.append(f"![Figure {name}](figure-{name}.png)\n")
    parts.append("## Evidence\n")
    for claim in claims:
        table = Table(
            ["check", "first", "second", "difference", "verdict"], [list(check) for check in claim.checks]
        )
        parts += [
            f"### {for_markdown(claim.text)}\n",
            f"Source: {claim.source}. Verdict: **{claim.verdict}**.\n",
        ]
        parts.append(table.to_markdown())
    return "\n".join(parts)
