"""A call, and the choice among calls that overlap."""

from dataclasses import dataclass, replace

from foldkin.homology.annotation.windows import Span, shared, width

#: A call may lose this share of itself to better calls.
_MOST_TRIMMED = 0.25


@dataclass(frozen=True)
class Call:
    """A stretch, the class that it is most like, and the domain of that class that aligns best."""

    span: Span
    label: int
    domain: int
    score: float


def without_overlaps(calls: list[Call]) -> list[Call]:
    """Keep the best calls, trimming each by those before it."""
    kept: list[Call] = []
    for call in sorted(calls, key=lambda call: -call.score):
        start, end = call.span
        for better in (other.span for other in kept if shared(other.span, call.span)):
            start, end = max((start, min(end, better[0])), (max(start, better[1]), end), key=width)
        if end - start >= (1 - _MOST_TRIMMED) * width(call.span):
            kept.append(replace(call, span=(start, end)))
    return kept
