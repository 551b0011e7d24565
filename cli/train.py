"""`minpath train`: logs and a crawl in, a model file out."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from minpath.cli.options import Logs, with_settings
from minpath.models.catalog import Catalog
from minpath.models.errors import MinPathError
from minpath.models.gate import Gate
from minpath.models.model_file import check_writable, load_if_readable, save_model
from minpath.models.traffic import Traffic
from minpath.proxy.settings import Settings
from minpath.training.crawl.verdicts import check_not_lost, people_by_page
from minpath.training.emptiness import pages_with_shortcuts, why_no_shortcuts
from minpath.training.logs.files import LogFile
from minpath.training.logs.parse import parse
from minpath.training.logs.summary import summary
from minpath.training.settings import TrainingSettings
from minpath.training.survey import survey
from minpath.training.train import build

_BARRED_SHOWN = 5

Output = Annotated[Path, typer.Option(metavar="FILE", help="The model file to write.")]


@with_settings(TrainingSettings)
def train(logs: Logs, settings: Settings, output: Output = Path("model.npz")) -> None:
    settings.require_origin()
    check_writable(output)
    previous = _catalog_in(output)
    if previous is None and _is_a_log(output, settings):
        raise MinPathError(f"{output} is a log: choose another --output.")
    found = survey(logs, settings, _say, previous)
    assert found.gate is not None
    if previous:
        check_not_lost(found.gate.catalog, previous)
    for line in (*summary(found.traffic), *_verdicts(found.traffic, found.gate)):
        _say(line)
    model = build(found, settings, _say)
    useful = len([*pages_with_shortcuts(model, settings.policy)])
    if not useful:
        raise MinPathError(f"Nothing was written. {why_no_shortcuts(model, found.traffic)}")
    save_model(model, output)
    print(f"Wrote {output}: a {model.model.kind} model with shortcuts on {useful:,} pages.")


def _say(line: str) -> None:
    print(line, file=sys.stderr)


def _catalog_in(path: Path) -> Catalog | None:
    """A missing or damaged model is simply replaced."""
    model = load_if_readable(path)
    return model.catalog if model else None


def _is_a_log(path: Path, settings: Settings) -> bool:
    """`--output access.log*`, with the file's name forgotten, must not cost the first of them."""
    with suppress(MinPathError):
        return parse(LogFile(path.resolve()), settings).tally.lines > 0
    return False


def _verdicts(traffic: Traffic, gate: Gate) -> Iterator[str]:
    """Pages that only the logs know go unnamed: this output may be mailed or logged."""
    people = people_by_page(traffic.visits)
    barred = [page for page, _ in people.most_common() if gate.why_barred(page)]
    yield f"{len(people) - len(barred):,} of the {len(people):,} pages viewed may be offered."
    known = [page for page in barred if page in gate.catalog.entries]
    for page in known[:_BARRED_SHOWN]:
        yield f"  Not {page} (viewers: {people[page]:,}): {gate.why_barred(page)}"
    if unknown := len(barred) - len(known):
        yield f"  Not {unknown:,} that the crawl did not find: if public, see --start-urls"
        if not traffic.site.hosts:
            yield "  If the site's links name its host, give that host as --origin-host"
