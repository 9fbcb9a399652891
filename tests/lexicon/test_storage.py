import pytest

from lexitag.errors import LexitagError
from lexitag.lexicon.lexicon import Lexicon
from lexitag.lexicon.storage import load_lexicon, save_lexicon
from lexitag.tagger.crf.settings import CrfSettings
from lexitag.tagger.crf.training import train_tagger
from lexitag.tagger.features.pool import Pool
from lexitag.tagger.model import Model
from tests import samples


def test_a_lexicon_comes_from_its_folder_a_workspace_or_a_model_that_has_one(tmp_path):
    data, lexicon = samples.dataset(5), Lexicon(["met", "the"], [5, 3])
    save_lexicon(lexicon, tmp_path / "work/lexicon")
    for name, given in (("with", lexicon), ("without", None)):
        Model(train_tagger("crf", data, Pool.of(data, given), CrfSettings()), data.scheme).save(tmp_path / name)
    for name in ("work/lexicon", "work", "with"):
        assert load_lexicon(tmp_path / name).entry("the")["count"] == 3
    with pytest.raises(LexitagError, match="has no lexicon"):
        load_lexicon(tmp_path / "without")
