import numpy as np
import pytest

from minpath.models.predictors.calibration import Calibration
from minpath.models.scoring.scores import ShownBlocks, calibration_for


def blocks_of(*groups):
    """Each group is a chance, a trail's length, and how many blocks were and were not tapped."""
    lines = [
        (chance, tapped, pages)
        for chance, pages, used, unused in groups
        for tapped in [1] * used + [0] * unused
    ]
    return ShownBlocks(len(lines), *np.array(lines, dtype=float).reshape(-1, 3).T)


def test_with_no_blocks_the_tables_chances_stand():
    assert calibration_for(blocks_of()) == Calibration()
    assert Calibration().chance(0.2, 7) == pytest.approx(0.2)


def test_chances_that_run_high_late_in_a_trail_are_brought_down_there():
    calibration = calibration_for(blocks_of((0.2, 1, 1000, 4000), (0.2, 5, 500, 4500)))
    assert calibration.chance(0.2, 1) == pytest.approx(0.2, abs=0.01)
    assert calibration.chance(0.2, 5) == pytest.approx(0.1, abs=0.01)


def test_a_replay_in_which_every_block_failed_does_not_silence_the_model():
    assert calibration_for(blocks_of((0.9, 1, 0, 5000))).chance(0.5, 1) > 0.25
