"""A comparison as text for a terminal, and as JSON."""

import json
from collections.abc import Iterable, Iterator, Sequence
from textwrap import fill

from minpath.models.scoring.scores import Estimate
from minpath.reports.comparison import Comparison, Result
from minpath.reports.savings import Tradeoff, served_conclusion
from minpath.reports.verdict import verdict_conclusion
from minpath.reports.wording import percent, plain

VERSION = 1
WIDTH = 100


def as_json(comparison: Comparison) -> str:
    return json.dumps({"version": VERSION, **plain(comparison)}, indent=2)


def as_text(comparison: Comparison) -> str:
    served, default = comparison.as_served, comparison.default
    scope = (
        "Only pages that the crawl allows were offered."
        if comparison.crawled
        else "With no crawl, a step that two people took counts as a link. "
        "Add --origin for the site's real links, and to leave out guarded pages."
    )
    if comparison.sampled < 1:
        scope += f" The logs were sampled: {percent(comparison.sampled)} of the visitors count."
    kinds = "Kind", "Shortcuts", "Links after", "% of possible savings", f"Against {default}"
    blocks = "% of views with a block", "% of blocks used"
    verdict = verdict_conclusion(served.verdict, served.phone_share, comparison.crawled)
    savings = served_conclusion(served)
    lines = [
        f"{verdict.headline}.",
        fill(verdict.detail, WIDTH),
        "",
        f"{savings.headline}.",
        fill(f"{savings.detail} {scope}", WIDTH),
        "",
        f"A higher {served.setting} shows fewer blocks, and saves less:",
        *_table(
            (served.setting, "% of possible savings", *blocks),
            (_trade(one, one is served.as_set) for one in served.trade),
        ),
    ]
    in_links = [
        "",
        f"Fitted on {comparison.training_trails:,} trails. "
        f"Scored on {comparison.test_trails:,} later ones of two links or more.",
        f"Links per trail before: {_shown(comparison.links_before, '.2f')}. "
        "Ranges are 95% intervals.",
        "The tables below count links, as the paper does, whatever a link costs in taps.",
        "",
        "As served, with the % of views that have a block and the % of blocks used:",
        *_table(
            (*kinds[:-1], "Block", "Used", kinds[-1]),
            ((*_row(one), *_blocks(one), _gain(one)) for one in _by_count(comparison.served)),
        ),
        "",
        "By the paper's protocol, which no visitor gets (any other page, on every view):",
        *_table(kinds, ((*_row(one), _gain(one)) for one in _by_count(comparison.paper))),
    ]
    return "\n".join(lines + in_links if comparison.test_trails else lines)


def _table(heading: Sequence[str], body: Iterable[Sequence[str]]) -> Iterator[str]:
    rows = [heading, *body]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _trade(tradeoff: Tradeoff, as_set: bool) -> tuple[str, ...]:
    line = f"{tradeoff.line:g}{' (as set)' * as_set}"
    return line, _shown(tradeoff.taps_saved, ".1f", 100), *_blocks(tradeoff)


def _by_count(results: Iterable[Result]) -> list[Result]:
    return sorted(results, key=lambda result: result.shortcuts)


def _row(result: Result) -> tuple[str, ...]:
    return (
        result.kind if result.kind == result.fitted else f"{result.kind} ({result.fitted})",
        str(result.shortcuts),
        _shown(result.links_after, ".2f"),
        _shown(result.saved, ".1f", 100),
    )


def _blocks(figures: Tradeoff | Result) -> tuple[str, str]:
    return f"{100 * figures.shown:.1f}", f"{100 * figures.used:.1f}" if figures.shown else "-"


def _gain(result: Result) -> str:
    return _shown(result.against_default, "+.1f", 100) if result.against_default else ""


def _shown(estimate: Estimate, style: str, scale: int = 1) -> str:
    value, *bounds = (format(part * scale, style) for part in estimate if part is not None)
    return f"{value} ({' to '.join(bounds)})" if bounds else value
