"""One job, as a worker starts it: it comes as JSON on standard input."""

import signal
import sqlite3
import sys
import time

from minpath.models.catalog import Catalog
from minpath.models.errors import MinPathError, NoTrailError
from minpath.models.files import write_whole
from minpath.models.model_file import load_if_readable, load_model
from minpath.models.site_model import SiteModel
from minpath.proxy.review.counting import count_journal, sizes_in
from minpath.proxy.review.indexing import Indexer
from minpath.proxy.review.jobs import LEDGER, REPORT, SUMMARY, Job, Summary
from minpath.proxy.review.ledger import writing
from minpath.training.unfound import unfound_part

_YOUNG_JOURNAL = (
    "The journal holds no visit that counts yet. A phone counts once it has opened a second page, "
    "and so sent its cookie back."
)
_RECENT_VIEWS = """
SELECT page, sum(views) FROM views
WHERE day IN (SELECT day FROM days ORDER BY day DESC LIMIT 2) GROUP BY page
"""


def update_ledger(job: Job, model: SiteModel | None) -> None:
    policy, catalog = job.settings.policy, model.catalog if model else Catalog.of_pages(())
    with writing(job.folder / LEDGER) as ledger:
        indexed = ledger.fact("trained_at") is not None
        # A new ledger starts from the model before this one, to tell which shortcuts are new.
        earlier = job.earlier_model if model and not indexed else None
        if earlier and (old := load_if_readable(earlier)):
            ledger.note(stamp="")  # so that it is never seen half done
            Indexer(ledger, old, job.shortcuts, policy).index_site("")
        indexer = Indexer(ledger, model, job.shortcuts, policy)
        if ledger.fact("stamp") != job.stamp:
            indexer.index_site(job.stamp)
        count_journal(ledger, job.journal, job.settings.idle_minutes * 60, catalog)
        ledger.note(unfound=unfound_part(dict(ledger.execute(_RECENT_VIEWS)), catalog, policy))
        indexer.index_viewed()


def update_report(job: Job, model: SiteModel | None) -> None:
    from minpath.reports.report import make_report  # the light install has no training libraries

    summary = Summary(time=time.time(), journal=sizes_in(job.journal), stamp=job.stamp)
    try:
        catalog = model.catalog if model else None
        report = make_report([job.journal], job.settings, job.shortcuts, catalog=catalog)
    except MinPathError as error:
        summary.refusal = _YOUNG_JOURNAL if isinstance(error, NoTrailError) else str(error)
        (job.folder / REPORT).unlink(missing_ok=True)
    else:
        write_whole(job.folder / REPORT, report.html.encode(), private=True)
        for section, found in report.conclusions.items():
            summary.conclusions[section] = found.headline, found.detail
    write_whole(job.folder / SUMMARY, summary.model_dump_json().encode(), private=True)


if __name__ == "__main__":
    # Ctrl-C on the proxy reaches this process too, and it is safe to stop anywhere.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        job = Job.model_validate_json(sys.stdin.read())
        update = update_ledger if job.kind == "ledger" else update_report
        update(job, load_model(job.model) if job.model else None)
    except (MinPathError, OSError, sqlite3.Error) as error:
        sys.exit(f"minpath: {error}")
