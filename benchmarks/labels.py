"""Every label of a site beside its page's title, to be read as a first-time visitor would.

    python -m benchmarks.labels URL [--host HOST] [--pages N] [--sample N]

URL is a site on loopback. Every page counts as viewed, so all that links lead to are crawled.
"""

import argparse
import asyncio
from random import Random
from statistics import median

from minpath.training.crawl.crawler import crawl
from minpath.training.crawl.interest import Interest
from minpath.training.crawl.settings import CrawlSettings


class EveryPage(Interest):
    def wants(self, page: str) -> bool:
        return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url")
    parser.add_argument("--host", help="the Host header that the site expects")
    parser.add_argument("--pages", type=int, default=600, help="the most to crawl")
    parser.add_argument("--sample", type=int, default=150, help="the most to print")
    arguments = parser.parse_args()
    settings = CrawlSettings(
        origin=arguments.url, origin_host=arguments.host, crawl_pages=arguments.pages
    )
    catalog = asyncio.run(crawl(settings, settings.as_site(), EveryPage({}), lambda line: None))
    entries = [entry for entry in catalog.entries.values() if not entry.barred]
    for entry in sorted(Random(1).sample(entries, min(arguments.sample, len(entries)))):
        print(entry.label, "<=", entry.title)
    labels = [entry.label for entry in entries]
    print(
        f"\n{len(labels)} labels, {len(set(labels))} different, "
        f"{sum('…' in label for label in labels)} cut. "
        f"The median has {median(map(len, labels)):.0f} letters."
    )


if __name__ == "__main__":
    main()
