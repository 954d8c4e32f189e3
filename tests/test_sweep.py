import numpy as np
import pytest

from lab import sweep


def test_rows_come_in_order_and_only_unfinished_settings_run_again(tmp_path):
    calls = []

    def inverse(x, scale=1):
        calls.append(x)
        return {"y": np.float64(scale / x)}

    first = sweep.run(inverse, [{"x": 2, "scale": 1}, {"x": 0}], out=tmp_path, workers=1)
    assert first["y"][0] == 0.5 and first["error"][1] == "ZeroDivisionError: division by zero"
    second = sweep.run(inverse, [{"x": 4}, {"scale": 1, "x": 2}, {"x": 0}], out=tmp_path, workers=1)
    assert second["y"].tolist()[:2] == [0.25, 0.5] and calls == [2, 0, 4, 0]


def test_workers_give_the_same_table(tmp_path):
    table = sweep.run(lambda x: {"y": x * x}, ({"x": x} for x in range(9)), out=tmp_path, workers=2)
    assert table["y"].tolist() == [x * x for x in range(9)]


def test_a_setting_that_cannot_be_stored_is_refused(tmp_path):
    with pytest.raises(ValueError, match="got object"):
        sweep.run(dict, [{"x": object()}], out=tmp_path)
