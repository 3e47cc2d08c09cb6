import pixelgate
from pixelgate.components.model.signatures import exported_weights
from tests.support import quick_config, write_folders


def test_a_workdir_inside_the_data_and_names_with_spaces_brackets_and_accents(tmp_path):
    classes = ["007", "NA [x] ", "crème*"]
    data = write_folders(tmp_path / "Mes données [2024]", classes)
    config = quick_config(data, data / "work (é) [1]")
    first, second = pixelgate.run(config), pixelgate.run(config)
    assert (first.outcome, first.classes) == ("pushed", classes)
    assert first.accuracy > 0.9
    assert exported_weights(first.model_dir)
    assert (second.outcome, second.classes) == ("unchanged", classes)
