"""What speaks for and against a call, and how it adds up to a score."""

from typing import NamedTuple

#: The rivals' crowd is this many of their nearest domains.
CROWD = 10


class Evidence(NamedTuple):
    """A call's rivals are the classes of other folds."""

    #: The margin of the class's SVM, and its best alignment.
    svm: float
    alignment: float
    #: The best of each among the rivals.
    rival_svm: float
    rival_alignment: float
    #: The mean cosine with the rivals' crowd. Where domains crowd, a lead is harder to come by.
    crowd: float
    #: The cosine with the nearest shuffled domain.
    shuffle: float
    #: The absolute logarithm of the stretch's length over that of the domain that aligns best.
    misfit: float
    #: How alike the residues themselves are along that alignment.
    similarity: float

    def score(self, weights: "Evidence") -> float:
        return float(sum(weight * value for weight, value in zip(weights, self, strict=True)))


#: From a logistic regression on a tuning set (docs/methods.md). A library's E-values rest on
#: these, so it keeps its own copy.
WEIGHTS = Evidence(
    svm=3.2, alignment=1.25, rival_svm=-2.0, rival_alignment=-0.4,
    crowd=6.4, shuffle=-7.5, misfit=-1.9, similarity=0.26,
)  # fmt: skip
