import json

import pytest

from lexitag.data.text.conventions import Conventions


def test_conventions_come_back_from_json():
    conventions = Conventions(clitics=("'s",), ordinals=False)
    assert json.loads(json.dumps(conventions.to_values())) == conventions.to_values()
    assert Conventions.from_values(conventions.to_values()) == conventions


@pytest.mark.parametrize("values", [{"ordinals": 1}, {"clitics": ["'s", 1]}, {"clitics": "'s"}, {"unknown": True}])
def test_a_wrong_name_or_type_is_refused(values):
    with pytest.raises(TypeError):
        Conventions.from_values(values)
