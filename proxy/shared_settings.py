"""The settings that a replica takes from its primary: all but those of one machine.

Where both set one, the primary's holds, so that one edit there changes the whole fleet.
"""

import json

from minpath.models.errors import MinPathError
from minpath.proxy.settings import AdminSettings, Mode, ServerSettings, Settings

_SHARED = Settings.model_fields.keys() - {
    *ServerSettings.model_fields,
    *AdminSettings.model_fields,
    *("origin", "origin_host", "origin_ca", "redis", "redis_prefix", "replica"),
    *("data_dir", "journal_days", "logs", "model", "template"),
}


def dump_shared(settings: Settings) -> bytes:
    """`template` is there only so that a replica can tell that it lacks one."""
    return settings.model_dump_json(include={*_SHARED, "template"}, exclude_unset=True).encode()


def parse_shared(data: bytes, where: str) -> Settings:
    """The primary may be of a later release, with settings that this one lacks."""
    try:
        given = dict(json.loads(data))
        return Settings(**{key: given[key] for key in given.keys() & {*_SHARED, "template"}})
    except (ValueError, TypeError):
        raise MinPathError(f"{where} has no valid settings: upgrade this replica.") from None


def of_replica(own: Settings, primary: Settings | None) -> Settings:
    """Until the primary's arrive it only forwards, as they may exclude pages or ask for consent."""
    if primary is None:
        return own.model_copy(update={"mode": Mode.OFF})
    taken = _SHARED & primary.model_fields_set
    return own.model_copy(update={key: getattr(primary, key) for key in taken})


def disagreement(own: Settings, primary: Settings | None) -> str:
    """What the operator should know of a replica's settings; empty if nothing."""
    if primary is None:
        return (
            "No primary has published its settings, so this replica only forwards. "
            "Check that one runs, with the same redis and redis_prefix."
        )
    keys = [k for k in _SHARED & own.model_fields_set if getattr(own, k) != getattr(primary, k)]
    if keys:
        return (
            f"It differs from the primary in {', '.join(sorted(keys))}. "
            "Set that on the primary alone, whose settings reach all replicas."
        )
    if (own.template is None) != (primary.template is None):
        return "Only one of it and the primary has a template. Give both the same file."
    return ""
