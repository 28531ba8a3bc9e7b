import pickle

import pytest

from studio import StudioError
from studio.text import Lexicon, normalize, passages, prepare, pronounce
from studio.text.english.pronounce.ipa import from_ipa

ENTRIES = {"Nike": "nigh-kee", "São Paulo": "sown pow-loo"}


def test_entries_match_whole_words_and_the_longest_wins():
    lexicon = {"Nike": "NIGH-kee", "new": "noo", "New York": "the city", "US": "America", "C++": "see two", "can": "x"}
    text = "NIKE’s news from New York can't tell us of new US C++."
    assert normalize(text, lexicon=lexicon) == "nigh-kee's news from the city can't tell us of noo America see two."


def test_ipa_gives_the_sounds_and_keeps_the_text_and_its_context():
    lexicon = {"Nguyen": "/wɪn/", "Sao Paulo": "saʊ ˈpaʊlu"}
    assert pronounce("Dr. Nguyen's Sao Paulo-born cat", lexicon=lexicon)[:4] == [
        *[("Doctor", "dˈɑktəɹ"), ("Nguyen's", "wˈɪnz")],
        *[("Sao", "sW"), ("Paulo-born", "pˈWlubˈɔɹn")],
    ]
    assert [word.given for word in prepare("Hi Nguyen", lexicon=lexicon)[0].words] == [False, True]


def test_entries_match_whatever_the_spaces_and_the_width():
    lexicon = {"New York": "the city", "Ｎｉｋｅ": "nigh-kee"}
    assert normalize("New  York, New\tYork, Ｎew\xa0York, Nike™", lexicon=lexicon) == "the city, " * 3 + "nigh-kee."
    assert passages("It’s New\nYork", lexicon)[0].text == "It’s the city"


def test_japanese_entries_match_whole_words():
    lexicon = Lexicon.parse("中 = アタリ\nｶﾞｽ＝ギャス\nNike、ナイキ\n匹：ピキ\n母 = カカ")
    assert normalize("中学生の中さんも中は、工事中。", lexicon=lexicon) == "中学生のアタリさんもアタリは、工事中。"
    assert normalize("中は中が好き", lexicon=lexicon) == "アタリはアタリが好き"
    assert normalize("ガスとｶﾞｽとＮｉｋｅを母さんと3匹", lexicon=lexicon) == "ギャスとギャスとナイキを母さんと3ピキ"


def test_a_hash_within_an_entry_is_no_comment():
    entries = {"C#": "see sharp", "#1": "first", "Big Room #5": "five", "Big C #": "sharp", "<3": "heart"}
    assert Lexicon.parse("\n".join(f"{word} = {said} # so" for word, said in entries.items())).entries == entries


def test_pls_gives_each_spelling_its_sounds():
    lexeme = "<lexeme><grapheme>Nguyen</grapheme><grapheme>Ngyuen</grapheme><phoneme>win</phoneme></lexeme>"
    assert Lexicon.parse(f'<lexicon alphabet="ipa">{lexeme}</lexicon>').entries == {
        "Nguyen": "/win/",
        "Ngyuen": "/win/",
    }


def test_markup_outranks_the_list():
    assert normalize('<sub alias="Nike">N</sub> Nike', lexicon=ENTRIES) == "Nike nigh-kee."


@pytest.mark.parametrize(
    ("ipa", "symbols"),
    [("/ˈnaɪ.kiː/", "nˈIki"), ("təˈmeɪɾoʊ", "təmˈATO"), ("[ˈt͡ʃɝtʃ]", "ʧˈɜɹʧ"), ("'bɒtl̩", "bˈɑtᵊl"), ("ɹˈɛd", "ɹˈɛd")],
)
def test_ipa_in_the_models_symbols(ipa, symbols):
    assert from_ipa(ipa) == symbols


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# Brands\nNike = nigh-kee\n\nSão Paulo = sown pow-loo", "utf-8"),
        ('Word,Pronunciation\r\n"Nike","nigh-kee"\r\nSão Paulo,sown pow-loo\r\n,\r\n', "utf-8-sig"),
        ("Brands\n\nRespelling,By,Word\nnigh-kee,Jo,Nike\nsown pow-loo,,São Paulo", "utf-8"),
        ("sep=;\r\nNike;nigh-kee;\r\nSão Paulo;sown pow-loo;", "cp1252"),
        ("Nike\tnigh-kee\r\nSa\u0303o Paulo\tsown pow-loo", "utf-16"),
        ("---\nNike: 'nigh-kee'\nSão Paulo: sown pow-loo", "utf-8"),
        ('{"Nike": "nigh-kee",\n "São Paulo": "sown pow-loo"}', "utf-8"),
        ("Nike = nigh-kee # the brand, a = b\nSão Paulo\tsown pow-loo\t#city", "utf-8"),
        ("// Names\nNike nigh-kee # the brand\nSão Paulo,sown pow-loo,# city", "utf-8"),
        ("word,say\nNike,nigh-kee # the brand\nSão Paulo,sown pow-loo", "utf-8"),
        ("Ｎｉｋｅ＝nigh-kee\nSão  Paulo：sown pow-loo\u3000＃ city", "utf-8"),
        ('[["Nike", "nigh-kee"], {"Word": "São Paulo", "Pronunciation": "sown pow-loo", "By": 1}]', "utf-8"),
        (
            '<?xml version="1.0" encoding="UTF-16"?><lexicon xmlns="http://www.w3.org/2005/01/pronunciation-lexicon">'
            "<lexeme><grapheme>Nike</grapheme><alias>nyke</alias><alias prefer='true'>nigh-kee</alias></lexeme>"
            "<lexeme><grapheme>São Paulo</grapheme><alias>sown pow-loo</alias></lexeme></lexicon>",
            "utf-16",
        ),
    ],
)
def test_files_as_people_save_them(tmp_path, text, encoding):
    (tmp_path / "list").write_bytes(text.encode(encoding))
    assert Lexicon.of(tmp_path / "list").entries == ENTRIES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = b\nNike", "Line 2 .* Nike = nigh-kee"),
        ("New York new yawk", "Line 1"),
        ("a = b\na = c", "Line 2 .* second way"),
        ("Nike = /na1ki/", "holds 1"),
        ('{"Nike": 3}', "both as text"),
        ('{"Nike"', "JSON"),
        ('{"a": "b", "a": "c"}', "Entry 2 .* second way"),
        ('["Nike", "nigh-kee"]', "Entry 1"),
        ('[{"name": "Nike", "reading": "nigh-kee"}]', "Entry 1"),
        ('<words><word say="nigh-kee">Nike</word></words>', "not a PLS"),
        ("<lexicon><lexeme>", "not valid XML"),
        (
            '<lexicon alphabet="x-sampa"><lexeme><grapheme>a</grapheme><phoneme>A</phoneme></lexeme></lexicon>',
            "x-sampa",
        ),
    ],
)
def test_a_bad_list_names_the_fault(text, message):
    with pytest.raises(StudioError, match=message):
        Lexicon.parse(text)


def test_a_visitor_s_list_lies_over_the_owner_s():
    merged = pickle.loads(pickle.dumps(Lexicon(ENTRIES) | Lexicon({"nike": "nyke"})))
    assert normalize("Nike in São Paulo", lexicon=merged) == "nyke in sown pow-loo."
