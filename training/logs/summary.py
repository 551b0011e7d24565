"""What was read and what was left out, in words. Text from a log is shown with its escapes."""

from collections import Counter

from minpath.models.trails.traffic import Tally, Traffic


def summary(traffic: Traffic) -> list[str]:
    tally = traffic.tally
    left_out = tally.left_out.total()
    lines = [
        *_site(traffic),
        f"Read {_count(tally.lines, 'line')} from {_files(tally)}: "
        f"kept {tally.lines - left_out:,}, left out {left_out:,}.",
    ]
    for reason, count in tally.left_out.most_common():
        lines.append(f"{count:>11,}  {reason}{_example(tally, reason)}")
    return lines + tally.notes


def why_no_trail(tally: Tally) -> str:
    reasons = ", ".join(
        f"{reason}: {count:,}{_example(tally, reason)}"
        for reason, count in tally.left_out.most_common()
    )
    return (
        f"No usable trail: read {_count(tally.lines, 'line')} from {_files(tally)} and left out "
        f"all ({reasons}). Give a log in which people view pages."
    )


def _example(tally: Tally, reason: str) -> str:
    return f", such as {tally.examples[reason]!a}" if reason in tally.examples else ""


def _site(traffic: Traffic) -> list[str]:
    if not traffic.site.hosts:
        if set(traffic.tally.files.values()) == {"journal"}:
            return []  # it knows a click from an arrival without a name
        return ["Site: the log does not name it. If it has Referers, set --site."]
    host, *aliases = traffic.site.hosts
    lines = [f"Site: {host}" + (f" (also {', '.join(aliases)})" if aliases else "")]
    if traffic.site.bare_referers:
        lines.append("Its Referers give the origin alone, so they count as absent.")
    return lines


def _files(tally: Tally) -> str:
    formats = Counter(tally.files.values())
    return f"{_count(len(tally.files), 'file')} ({'; '.join(formats)})"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
