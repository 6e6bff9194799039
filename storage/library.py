"""``library.h5``: all that annotation needs of a training, as arrays and JSON."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import TypeAdapter

from foldkin.homology.alphabet import UNKNOWN
from foldkin.homology.annotation.atlas import Atlas
from foldkin.homology.annotation.evalue import Calibration
from foldkin.homology.annotation.evidence import Evidence
from foldkin.homology.annotation.scan import Scanner
from foldkin.homology.errors import InputError
from foldkin.storage import features, hdf5
from foldkin.storage.formats import DamagedFileError
from foldkin.storage.parameters import Parameters

_PARAMETERS = TypeAdapter(Parameters)
_EVIDENCE_OF_VERSION_1 = Evidence(
    svm=2.7, alignment=1.25, rival_svm=-2.3, rival_alignment=-0.8,
    crowd=7.6, shuffle=-3.9, misfit=-1.8, similarity=0,
)  # fmt: skip


@dataclass(frozen=True)
class Catalogue:
    """How a library was trained; each class's label and name; and each domain's id."""

    parameters: Parameters
    labels: list[str]
    names: list[str]
    domains: list[str]

    @classmethod
    def read(cls, path: Path) -> "Catalogue":
        try:
            with hdf5.reading(path, "library") as file:
                texts = (hdf5.get_text(file, name) for name in ("labels", "names", "domains"))
                return cls(_PARAMETERS.validate_json(file.attrs["parameters"]), *texts)
        except DamagedFileError as error:
            raise InputError(
                f"{error}. Give --library the library.h5 of `foldkin train`."
            ) from None


def write_library(
    path: Path, catalogue: Catalogue, scanner: Scanner, calibration: Calibration
) -> None:
    parameters = _PARAMETERS.dump_json(catalogue.parameters).decode()
    with hdf5.creating(path, "library", parameters=parameters) as file:
        for name in ("labels", "names", "domains"):
            hdf5.put_text(file, name, getattr(catalogue, name))
        hdf5.put(file, {"folds": scanner.folds})
        hdf5.put(file.create_group("atlas"), hdf5.fields_of(scanner.atlas))
        hdf5.put(file.create_group("weights"), features.to_arrays(scanner.weights))
        evidence = {name: np.array(weight) for name, weight in scanner.evidence._asdict().items()}
        hdf5.put(file.create_group("evidence"), evidence)
        hdf5.put(file.create_group("calibration"), hdf5.fields_of(calibration))


def read_scanner(path: Path) -> tuple[Scanner, Calibration]:
    with hdf5.reading(path, "library") as file:
        atlas = hdf5.get(file["atlas"])
        if file.attrs["format_version"] == 1:
            atlas, evidence = _atlas_from_version_1(atlas), _EVIDENCE_OF_VERSION_1
        else:
            evidence = Evidence(**{k: float(v) for k, v in hdf5.get(file["evidence"]).items()})
        weights = features.from_arrays(hdf5.get(file["weights"]))
        scanner = Scanner(Atlas(**atlas), weights, file["folds"][()], evidence)
        return scanner, Calibration(**hdf5.get(file["calibration"]))


def _atlas_from_version_1(arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """It has no sequences, which its score does not use."""
    examples = np.vstack([arrays.pop("vectors"), arrays.pop("shuffles")])
    codes = np.full(len(arrays["residues"]), UNKNOWN, dtype=np.uint8)
    return arrays | {"examples": examples, "codes": codes}
