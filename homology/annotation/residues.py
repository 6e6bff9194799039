"""What a method says of each residue, and of a stretch of residues."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from foldkin.homology.alphabet import encode
from foldkin.homology.esm.model import Model
from foldkin.homology.moments import moments
from foldkin.homology.profile import Profile
from foldkin.homology.top_n_gram import TopNGram

#: Names cached features. Stored libraries rest on them too, so a change needs a new library format.
REVISION = 1

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Residues:
    """A protein's rows: the `pooled` are summed over stretches, and the `aligned` are aligned."""

    codes: NDArray[np.uint8]
    pooled: Floats
    aligned: Floats

    def __len__(self) -> int:
        return len(self.pooled)

    def moments(self, start: int = 0, end: int | None = None) -> Floats:
        return moments(self.pooled[start:end])


def from_esm(model: Model, sequences: Sequence[str]) -> Iterator[Residues]:
    """Take two of the upper layers. The last ones know more of the residue than of the fold."""
    embedded = model.normalised_states(sequences, (7 / 12, 10 / 12))
    for sequence, states in zip(sequences, embedded, strict=True):
        yield Residues(encode(sequence), states.reshape(len(states), -1), states[:, -1])


def from_profile(profile: Profile) -> Residues:
    """Mark each position's Top-1-gram and Top-2-gram, so that sums are the paper's counts."""
    counter = TopNGram()
    marks = np.zeros((len(profile.frequencies), counter.vocabulary), dtype=np.float32)
    np.put_along_axis(marks, counter.words(profile), 1, axis=1)
    return Residues(encode(profile.sequence), marks, np.log(profile.frequencies))
