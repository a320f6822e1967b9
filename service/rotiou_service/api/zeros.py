"""Writes a matrix of mostly zeros, as that of a scene is, byte for byte as orjson would and several times faster."""

import numpy as np
import orjson

_LONGEST_RUN = 1024
# What comes before a value: the end of the last one, or of its row, and a run of zeros.
_LEADS = np.array([end + b"0.0," * run for end in (b",", b"],[") for run in range(_LONGEST_RUN)], object)
# A value that is written costs as much as some ten zeros do in orjson.
_CELLS_FOR_A_VALUE = 12


def mostly_zero_rows(matrix: np.ndarray, before: bytes) -> bytes | None:
    """`before`, then the rows as JSON lists with commas between them, or None if orjson would be as quick."""
    if matrix.ndim != 2 or matrix.dtype != np.float64 or matrix.shape[1] < _CELLS_FOR_A_VALUE:
        return None
    # By its bits, so that -0.0 is written too. So is the end of each row and of each longest run.
    written = matrix.view(np.int64) != 0
    written[:, -1] = written[:, _LONGEST_RUN - 1 :: _LONGEST_RUN] = True
    if np.count_nonzero(written) * _CELLS_FOR_A_VALUE > matrix.size:
        return None
    cells = np.flatnonzero(written)
    run_starts = np.concatenate(([0], cells[:-1] + 1))
    leads = _LEADS[cells - run_starts + _LONGEST_RUN * (run_starts % matrix.shape[1] == 0)].tolist()
    leads[0] = before + leads[0].removeprefix(b"],")
    values = orjson.dumps(matrix.ravel()[cells], option=orjson.OPT_SERIALIZE_NUMPY)
    return (b"%b" + values[1:].replace(b",", b"%b")) % tuple(leads)
