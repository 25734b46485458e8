"""What an import should do with each file of a source, decided before any image is decoded."""

import posixpath
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from app.errors import InvalidInput, InvalidSheet, TooLarge
from app.formats import ecotaxa
from app.formats.grids import MAX_SHEET_BYTES
from app.formats.labels import Label, read_labels
from app.formats.refusals import Parsed, Refusal
from app.formats.rows import refuse_contradictions
from app.formats.sources import LEAVES_FOLDER, Source, is_hidden, leaves_folder
from app.formats.text import one_line


@dataclass(frozen=True)
class Item:
    """One file to import; `path` is for `Source.read`."""

    path: str
    taxon: str | None = None
    um_per_px: float | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    row: int | None = None


@dataclass(frozen=True)
class ImportPlan:
    """Each sheet row is an item or a refusal, and every file is accounted for.

    `skipped` files are plainly not images. `unlisted` ones are images that the sheet does not mention.
    """

    items: list[Item]
    refusals: list[Refusal]
    skipped: list[str]
    unlisted: list[str]


def plan_import(source: Source, sheet: bytes | None = None, folders_name_taxa: bool = True) -> ImportPlan:
    """Labels come from the sheet; without one, from the source's EcoTaxa tables; else from folder names."""
    skipped = {path for path in source.paths if source.is_plainly_not_an_image(path)}
    images = [path for path in source.paths if path not in skipped]
    tables = [path for path in source.paths if ecotaxa.is_table(path) and not is_hidden(path)]
    if sheet is None and not tables:
        items = [Item(path, _folder_taxon(path) if folders_name_taxa else None) for path in images]
        return ImportPlan(items, list(source.refusals), sorted(skipped), [])

    finder = _FileFinder(source.paths, skipped)
    if sheet is not None:
        parts = [finder.resolve(read_labels(sheet))]
    else:
        parts = [_read_table(source, table, finder) for table in tables]
    return ImportPlan(
        [Item(it.file, it.taxon, it.um_per_px, it.metadata, it.row) for part in parts for it in part.records],
        [*source.refusals, *(refusal for part in parts for refusal in part.refusals)],
        sorted(skipped - finder.mentioned),
        [path for path in images if path not in finder.mentioned],
    )


def _folder_taxon(path: str) -> str | None:
    """Files at the top stay unnamed: the folder that was picked is as likely "captures" as a taxon."""
    return one_line(posixpath.basename(posixpath.dirname(path)).replace("_", " ")) or None


def _read_table(source: Source, table: str, finder: "_FileFinder") -> Parsed[Label]:
    try:
        parsed = finder.resolve(
            ecotaxa.read_table(source.read(table, MAX_SHEET_BYTES)), posixpath.dirname(table)
        )
    except (InvalidInput, TooLarge) as error:
        finder.mentioned.add(table)
        return Parsed([], [Refusal(table, str(error))])
    return Parsed(parsed.records, [replace(it, cause=f"{it.cause} ({table})") for it in parsed.refusals])


def _parts(path: str) -> tuple[str, ...]:
    folded = unicodedata.normalize("NFC", path).casefold().replace("\\", "/")
    return tuple(one_line(part) for part in folded.split("/") if part not in ("", "."))


class _FileFinder:
    """Finds the file that a row means, written in any case, with or without its folders or its suffix."""

    def __init__(self, paths: Iterable[str], not_images: set[str]) -> None:
        self.mentioned: set[str] = set()
        self._paths = set(paths)
        self._whole: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._endings: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for path in sorted(self._paths - not_images):
            for parts in {_parts(path), _parts(posixpath.splitext(path)[0])}:
                self._whole[parts].append(path)
                for start in range(1, len(parts)):
                    self._endings[parts[start:]].append(path)

    def resolve(self, parsed: Parsed[Label], folder: str = "") -> Parsed[Label]:
        """The labels with `file` replaced by the source's own path."""
        resolved: Parsed[Label] = Parsed([], list(parsed.refusals))
        for refusal in parsed.refusals:
            self.mentioned.update(self._candidates(posixpath.join(folder, refusal.name))[:1])
        for label in parsed.records:
            try:
                resolved.records.append(replace(label, file=self._find(posixpath.join(folder, label.file))))
            except InvalidSheet as error:
                resolved.refusals.append(Refusal(label.file, str(error), label.row))
        return refuse_contradictions(
            resolved,
            lambda label: label.file,
            lambda label: ((label.taxon or "").casefold(), label.um_per_px),
        )

    def _find(self, name: str) -> str:
        if leaves_folder(name):
            raise InvalidSheet(LEAVES_FOLDER)
        match self._candidates(name):
            case []:
                raise InvalidSheet("There is no such file.")
            case [path]:
                self.mentioned.add(path)
                return path
            case several:
                raise InvalidSheet(f"The name fits both {several[0]} and {several[1]}. Give the whole path.")

    def _candidates(self, name: str) -> list[str]:
        if name in self._paths:
            return [name]
        parts = _parts(name)
        # A row may hold a longer path than the source's, as copied from the PC where the files were.
        shortened = (self._whole.get(parts[start:]) for start in range(max(1, len(parts) - 32), len(parts)))
        return self._whole.get(parts) or self._endings.get(parts) or next(filter(None, shortened), [])
