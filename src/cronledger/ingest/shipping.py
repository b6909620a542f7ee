"""Ships files, or bytes in memory, from start to end."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from cronledger.config.ingest import Ingest
from cronledger.errors import StorageError
from cronledger.ingest.batching import Sink, Source, shipped
from cronledger.ingest.files import READ_SIZE, failure, files_under, read_blocks, source_name
from cronledger.ingest.lines import Block, Splitter
from cronledger.ingest.loader import Loader
from cronledger.ingest.merging import merging_by_month
from cronledger.ingest.tally import Tally
from cronledger.store import Store
from cronledger.text import plural

_MOST_ADVISED = 3


def ship_paths(
    store: Store,
    settings: Ingest,
    paths: Iterable[str | Path],
    advance: Callable[[int], None] = lambda _: None,
) -> Tally:
    """Load files, folders, gzip files and `-`, telling `advance` of the bytes read.

    A file that cannot be read does not cost the others: it is named in the tally's `failures`.
    """
    with store.session() as second, merging_by_month(store):
        return ship_to([Loader(store, settings), Loader(second, settings)], paths, advance)


def ship_to(sinks: Sequence[Sink], paths: Iterable[str | Path], advance: Callable[[int], None]) -> Tally:
    total, barren = Tally(), 0
    files = files_under(paths, lambda error: total.failures.append(failure(error.filename, error)))
    for source in shipped(sinks, (Source(source_name(path), read_blocks(path, advance)) for path in files)):
        total.add(source.tally)
        if not (source.tally.events or source.tally.failures) and (barren := barren + 1) <= _MOST_ADVISED:
            total.advice += sinks[0].why_no_events(source.name, source.sample)
    if barren > _MOST_ADVISED and total.advice:
        total.advice.append(f"{plural(barren - _MOST_ADVISED, 'more file')} gave no events.")
    return total


def load(store: Store, settings: Ingest, data: bytes, source: str) -> Tally:
    """Load bytes in any format that `ship` reads, short of gzip. Loading them again stores nothing twice."""
    [tally] = load_many(store, settings, [(data, source)])
    if tally.failures:
        raise StorageError(tally.failures[0])
    return tally


def load_many(
    store: Store, settings: Ingest, bodies: Iterable[tuple[bytes, str] | tuple[bytes, str, str]]
) -> list[Tally]:
    """Load (data, source) or (data, source, shipper) in one commit, and count each by itself."""
    sources = (Source(body[1], _blocks_of(body[0]), "".join(body[2:])) for body in bodies)
    return [source.tally for source in shipped([Loader(store, settings)], sources)]


def _blocks_of(data: bytes) -> Iterator[Block]:
    splitter = Splitter()
    for start in range(0, len(data), READ_SIZE):
        yield from splitter.feed(data[start : start + READ_SIZE], last=start + READ_SIZE >= len(data))
