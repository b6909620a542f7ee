"""Gives rejected lines another try, under the config as it is now."""

from itertools import groupby

from cronledger.config.ingest import Ingest
from cronledger.ingest.lines import Block
from cronledger.ingest.loader import Loader, Piece
from cronledger.ingest.mending import TOO_LONG
from cronledger.ingest.rejects import UNFINISHED, Reject, withdraw_rejects
from cronledger.ingest.tally import Tally
from cronledger.sqlfiles import read_sql
from cronledger.store import Store


def retry_rejects(store: Store, settings: Ingest) -> Tally:
    """A line stays a reject until it is stored, so this is safe to interrupt."""
    total, loader, after = Tally(), Loader(store, settings), [0, 0]
    # Only the start of a line that was too long, or half written, is kept.
    while rows := store.rows(read_sql("ingest/rejects_after"), after=after, hopeless=[TOO_LONG, UNFINISHED]):
        after = [rows[-1]["position"], rows[-1]["line_hash"]]
        rejects = [Reject(row["source"], row["position"], row["reason"], row["line"]) for row in rows]
        rejects.sort(key=lambda reject: reject.source)
        pieces = [
            Piece(source, [Block(reject.position, f"{reject.line}\n".encode()) for reject in group])
            for source, group in groupby(rejects, lambda reject: reject.source)
        ]
        loader.load(pieces)
        withdraw_rejects(store, rejects, [reject for piece in pieces for reject in piece.rejects])
        for piece in pieces:
            total.add(piece.tally)
    return total
