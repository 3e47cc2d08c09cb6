from pixelgate.components.example_gen.decoding import DecodedChunk
from pixelgate.components.example_gen.sources.item import Place
from pixelgate.components.images.shape import ImageShape
from tests.example_gen.files import PNG, write


def test_a_png_that_is_cut_inside_its_header_is_skipped(tmp_path):
    files = {f"{length}.png": PNG[:length] for length in (len(PNG), 4, 16, 24)}
    write(tmp_path, files)
    places = [Place(str(tmp_path / name)) for name in files]
    assert sorted(DecodedChunk(places, ImageShape(8, 8, 1), None).problems) == [1, 2, 3]
