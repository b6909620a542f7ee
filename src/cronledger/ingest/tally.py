"""What became of the lines of a load."""

from dataclasses import dataclass, field, fields

from cronledger.text import plural

MOST_TOLD = 3


@dataclass
class Tally:
    stored: int = 0
    already_stored: int = 0
    skipped: int = 0
    rejected: int = 0
    #: Of the lines stored now or before: events, as opposed to context.
    events: int = 0
    zoneless: int = 0
    bad_slots: int = 0
    #: The first few rejects, each with its place and cause.
    rejections: list[str] = field(default_factory=list)
    #: Why a source gave no events.
    advice: list[str] = field(default_factory=list)
    #: Sources that could not be read to their end.
    failures: list[str] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        for name in (item.name for item in fields(self)):
            vars(self)[name] += vars(other)[name]
        del self.rejections[MOST_TOLD:]

    def summary(self) -> str:
        again = f", {self.already_stored:,} already stored" if self.already_stored else ""
        others = f"{self.skipped:,} skipped, {self.rejected:,} rejected"
        return f"{plural(self.stored, 'line')} stored{again}, {others}"

    def notes(self) -> list[str]:
        """What the user should know beyond the counts. They quote logs: print them through `printable`."""
        notes = [*self.failures, *self.rejections]
        if self.rejections and self.rejected > len(self.rejections):
            notes.append(f"{plural(self.rejected - len(self.rejections), 'more line')} rejected.")
        if self.zoneless:
            notes.append(
                f"{plural(self.zoneless, 'time')} had no zone, read as UTC."
                ' If that is wrong, set [ingest] timezone = "Europe/Berlin" or the like.'
            )
        if self.bad_slots:
            notes.append(
                f"{plural(self.bad_slots, 'line')} had a scheduled_for that is no clear time; it was ignored."
            )
        return notes + self.advice
