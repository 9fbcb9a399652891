import numpy as np
import pytest

from lexitag.classic.hmm.identifinder import BackoffLevel, backed_off


def test_come_hither():
    hither, here = 1, 2
    come = BackoffLevel([np.array([0, 0])], np.array([hither, here]), np.array([1, 3])).estimate(
        [np.array([0])], np.array([hither])
    )
    assert backed_off([come], 0) == pytest.approx(2 / 3 * 1 / 4)
    assert backed_off([come], 1) - backed_off([come], 0) == pytest.approx(1 / 3)
