import pytest

from purify.pipelines.core.lookalikes import fold


@pytest.mark.parametrize(
    "disguised",
    ["ＷＷＷ．ＢＯＯＫ．ＣＯＭ", "шшш.воок.сом", "𝔀𝔀𝔀.𝓫𝓸𝓸𝓴.𝕔𝕠𝕞", "ⓦⓦⓦ.🅑🅞🅞🅚.⒞⒪⒨", "ωωω.bøök.cǒm"],
)
def test_disguised_letters_become_plain(disguised):
    assert fold(f"书{disguised}，") == "书www.book.com,"


def test_every_character_keeps_its_place():
    text = "".join(map(chr, range(0x20000)))
    assert len(fold(text)) == len(text)
