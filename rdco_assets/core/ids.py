"""Content hashes that stay the same across machines and Python versions."""

import hashlib
import json

import numpy as np

from rdco_assets.core.units import Dates, Floats

ID_LENGTH = 12


def canonical_json(value: object) -> str:
    """Serialise a value for hashing, as JSON with sorted keys, no spaces and only ASCII."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"), allow_nan=False)


def content_id(*parts: object) -> str:
    """A short id of JSON values."""
    return hashlib.sha256(canonical_json(parts).encode()).hexdigest()[:ID_LENGTH]


def array_id(*arrays: Floats | Dates) -> str:
    """A short id of arrays' shapes and values. Every NaN counts as the same value."""
    digest = hashlib.sha256()
    for array in arrays:
        numbers = array.astype("<f8", order="C")
        np.copyto(numbers, np.inf, where=np.isnan(numbers))
        digest.update(repr(array.shape).encode())
        digest.update(numbers.ravel().data)
    return digest.hexdigest()[:ID_LENGTH]
