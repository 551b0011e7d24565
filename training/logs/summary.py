"""What was read and what was left out, in words. Text from a log is shown with its escapes."""

from minpath.models.trails.traffic import Tally, Traffic


def summary(traffic: Traffic) -> list[str]:
    tally, left_out = traffic.tally, traffic.tally.left_out.total()
    total = f"Read {_read(tally)}: kept {tally.lines - left_out:,}, left out {left_out:,}."
    reasons = (f"{count:>11,}  {reason}{example}" for reason, count, example in _reasons(tally))
    return [*_site(traffic), total, *reasons, *tally.notes]


def why_no_trail(tally: Tally) -> str:
    reasons = (f"{reason}: {count:,}{example}" for reason, count, example in _reasons(tally))
    return (
        f"No usable trail: read {_read(tally)} and left out all ({', '.join(reasons)}). "
        "Give a log in which people view pages."
    )


def _reasons(tally: Tally) -> list[tuple[str, int, str]]:
    examples = {reason: f", such as {line!a}" for reason, line in tally.examples.items()}
    return [(why, count, examples.get(why, "")) for why, count in tally.left_out.most_common()]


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


def _read(tally: Tally) -> str:
    formats = "; ".join(dict.fromkeys(tally.files.values()))
    return f"{_count(tally.lines, 'line')} from {_count(len(tally.files), 'file')} ({formats})"


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
