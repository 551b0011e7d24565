"""The model file: a NumPy .npz archive that holds no pickle and is replaced in one step.

`format.json` gives the version, `site.json` the catalog's text, `links.npy` its link graph,
`taps.npy` what each link costs and `model/*.npy` the predictor. The checksums reveal damage.
"""

import json
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import asdict, fields
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import numpy as np

from minpath.models.errors import MinPathError
from minpath.models.files import replacing, write_errors
from minpath.models.offers.site_model import SiteModel
from minpath.models.predictors.model import Model
from minpath.models.site.catalog import ORIGIN, Catalog, Entry, LinkGraph
from minpath.models.site.objections import ACTION
from minpath.models.urls.actions import is_action
from minpath.models.urls.hidden import is_hidden
from minpath.models.urls.pages import Site

FORMAT = "minpath-model"
VERSION = 3

# The rest of a SiteModel is plain JSON. A field that an older file lacks keeps its default.
_PLAIN = [one.name for one in fields(SiteModel) if one.name not in ("model", "catalog", "site")]

# What zipfile, json, numpy and our own constructors raise at bytes that they did not write.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError),
)


def save_model(model: SiteModel, path: Path) -> None:
    with (
        write_errors("the model file", path),
        replacing(path) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive,
    ):
        for name, data in _members(model):
            archive.writestr(name, data)


def check_writable(path: Path) -> None:
    """Fail now if `save_model` would fail later."""
    with write_errors("the model file", path):
        if path.exists() and not path.is_file():
            raise MinPathError(f"{path} is not an ordinary file: give --output a file's name.")
        TemporaryFile(dir=path.resolve().parent).close()


def load_model(path: Path) -> SiteModel:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise MinPathError(
            f"Cannot read the model file {path} ({error.strerror}): "
            "check the path, or make one with minpath train."
        ) from None
    return parse_model(data, str(path))


def parse_model(data: bytes, where: str) -> SiteModel:
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            return _read(archive, _version(archive, where))
    except _DAMAGE as error:
        raise MinPathError(
            f"{where} is damaged or is not a model file: make a new one with minpath train."
        ) from error


def load_if_readable(path: Path) -> SiteModel | None:
    """None for a file that is missing or damaged."""
    try:
        return load_model(path)
    except MinPathError:
        return None


def _members(model: SiteModel) -> Iterator[tuple[str, bytes]]:
    catalog = model.catalog
    graph = catalog.link_graph()
    site = {
        "site": asdict(model.site),
        **{name: getattr(model, name) for name in _PLAIN},
        "door": catalog.door,
        "unlinked": sorted(catalog.unlinked),
        "inline_door": catalog.inline_door,
        "entries": dict(catalog.entries),
        "aliases": dict(catalog.aliases),
        "link_counts": graph.counts,
    }
    yield "format.json", json.dumps({"format": FORMAT, "version": VERSION}).encode()
    yield "site.json", json.dumps(site).encode()
    yield "links.npy", _npy(graph.targets)
    yield "taps.npy", _npy(graph.taps)
    for name, array in model.model.to_arrays().items():
        yield f"model/{name}.npy", _npy(array)


def _npy(array: np.ndarray) -> bytes:
    buffer = BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()


def _version(archive: zipfile.ZipFile, where: str) -> int:
    header = json.loads(archive.read("format.json"))
    if header["format"] != FORMAT:
        raise ValueError("another program's archive")
    if header["version"] > VERSION:
        raise MinPathError(
            f"{where} is a version {header['version']} model file and this minpath reads up to "
            f"version {VERSION}: upgrade minpath, or train again."
        )
    return int(header["version"])


def _read(archive: zipfile.ZipFile, version: int) -> SiteModel:
    site = json.loads(archive.read("site.json"))
    # Each member is read to its end first, since that is when zipfile tests its checksum.
    arrays = {
        name.removeprefix("model/").removesuffix(".npy"): _array(archive.read(name))
        for name in archive.namelist()
        if name.startswith("model/")
    }
    entries = {page: Entry(*values) for page, values in site["entries"].items()}
    targets = _array(archive.read("links.npy")).astype(np.uint32)
    if version < 3:  # it took every link to be in plain sight, and masked names that looked secret
        taps = np.ones(len(targets), np.uint8)
        masked = {Site().page(one.href): page for page, one in entries.items() if is_hidden(page)}
    else:
        taps, masked = _array(archive.read("taps.npy")).astype(np.uint8), {}
    catalog = Catalog(
        entries,
        {},
        site["aliases"] | masked,
        site.get("door", ORIGIN),  # version 1 does not say which way its crawl went
        site.get("unlinked", ()),
        site.get("inline_door", ""),
    ).with_link_graph(LinkGraph(site["link_counts"], targets, taps))
    if version == 1:  # it knew fewer actions
        actions = (page for page, one in entries.items() if is_action(one.href))
        catalog = catalog.barring(dict.fromkeys(actions, ACTION))
    return SiteModel(
        Model.from_arrays(arrays),
        catalog,
        Site(**{name: _frozen(value) for name, value in site["site"].items()}),
        **{name: site[name] for name in _PLAIN if name in site},
    )


def _frozen(value: Any) -> Any:
    return tuple(value) if isinstance(value, list) else value


def _array(data: bytes) -> np.ndarray:
    return np.lib.format.read_array(BytesIO(data), allow_pickle=False)
