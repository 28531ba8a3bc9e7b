import random

import pytest

from studio import StudioError
from studio.text import normalize, passages, prepare, pronounce


def changed(text):
    return [word.text for chunk in prepare(text) for word in chunk.words if word.changed]


@pytest.mark.parametrize(
    ("text", "chunks"),
    [
        ('Wait <break time="1.5s"/> for it.', [("Wait,", 1.5), ("for it.", 0)]),
        ('One.<break time="300ms"/><break time="1s"></break>Two.<break time=2s>', [("One.", 1.3), ("Two.", 2)]),
        ("Ask Dr. <break/> Li", [("Ask Doctor,", 0.35), ("Li.", 0)]),
        ("Is it <break/> far?", [("Is it,", 0.35), ("far?", 0)]),
        ("One\n\n<break time=“1s”/>\n\n# Two", [("One.", 1), ("Two.", 0)]),
        ('One. <break strength="none"/> Two', [("One.", 0), ("Two.", 0)]),
        ("<speak><p><s>One</s><s>Two</s></p><p>Three</p></speak>", [("One.", 0.2), ("Two.", 0.5), ("Three.", 0)]),
        (
            '<?xml version="1.0"?>\n<speak version="1.1" xml:lang="en-US">\n  Tom &amp;\n  Ann <!-- no -->\n</speak>',
            [("Tom and Ann.", 0)],
        ),
        ("Use `<break/>` for H<sub>2</sub>O", [("Use break for aitch two oh.", 0)]),
    ],
)
def test_breaks_and_structure(text, chunks):
    assert [(chunk.text, pytest.approx(chunk.pause)) for chunk in prepare(text)] == chunks


def test_a_text_may_open_with_a_break():
    assert [chunk.lead for chunk in prepare('<break time="2s"/>One. Two.')] == [2, 0]


def test_voices_take_turns():
    text = 'He said <voice name="ann">hello</voice> to me.\n<voice name="bo">Hi</voice><voice name="ann">Bye</voice>'
    assert [(chunk.text, chunk.voice) for chunk in prepare(text)] == [
        *[("He said,", None), ("hello,", "ann"), ("to me.", None)],
        *[("Hi.", "bo"), ("Bye.", "ann")],
    ]


def test_prosody_adds_up_where_it_nests():
    text = '<prosody rate="50%" pitch="+2st">a <prosody volume="-6dB" pitch="+100%" rate="+25%">cat</prosody></prosody>'
    (chunk,) = prepare(text.replace("+2st", "-2st") + " sat")
    assert [(word.semitones, word.decibels, word.stretch) for word in chunk.words] == [
        (-2, 0, 2),
        (10, -6, 1.6),
        (0, 0, 1),
    ]


@pytest.mark.parametrize(
    ("outer", "inner", "asked"),
    [
        ('rate="slow"', 'rate="default"', (0, 0, 1, False)),
        ('rate="slow"', 'rate="200%"', (0, 0, 0.5, False)),
        ('rate="50%" pitch="high"', 'volume="+3dB"', (2.5, 3, 2, False)),
        ('pitch="high" volume="loud"', 'pitch="low" volume="default"', (-2.5, 0, 1, False)),
        ('volume="silent"', 'volume="+6dB"', (0, 6, 1, True)),
        ('volume="silent"', 'volume="soft"', (0, -6, 1, False)),
    ],
)
def test_a_named_level_starts_from_the_voice_s_own(outer, inner, asked):
    (word,) = prepare(f"<prosody {outer}><prosody {inner}>cat</prosody></prosody>")[0].words
    assert (word.semitones, word.decibels, word.stretch, word.silent) == asked


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("<speak>Never use &lt;script&gt; here.</speak>", "Never use script here."),
        ("<speak>Use <![CDATA[<title>]]> or &#60;/form&#62; here.</speak>", "Use title or form here."),
        ('Use <sub alias="&lt;table&gt;">it</sub> here.', "Use table here."),
        ("Use &lt;title&gt; or \\<form\\> here.", "Use title or form here."),
        ('One<audio src="x"/>two<mark name="a"/><emphasis>three</emphasis>', "One two three."),
        ("<speak><w>One</w><w>two</w>'s<br/>un<b>real</b></speak>", "One two's unreal."),
        ('<!DOCTYPE speak [<!ENTITY co "Acme">]><?xml-stylesheet href="a"?><speak>Hi</speak>', "Hi."),
        ('<?xml version="1.0"?>\n<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0//EN" "a.dtd">\n<p>Hi</p>', "Hi."),
    ],
)
def test_text_is_read_and_markup_is_not(text, said):
    assert normalize(text) == said


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Use the <voice> tag.", "Use the voice tag."),
        ("Wrap it in <speak>, then add <prosody>.", "Wrap it in speak, then add prosody."),
        ("The <break/> element and an <emphasis> help.", "The break element and an emphasis help."),
        ("Use <voice> and </voice> tags.", "Use voice and voice tags."),
        ("<voice>タグを使う。", "<voice>タグを使う。"),
    ],
)
def test_prose_may_speak_of_tags(text, said):
    assert normalize(text) == said
    assert [passage.text for passage in passages(text)] == [chunk.typed for chunk in prepare(text)] == [text]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I <emphasis>never</emphasis>, never said so.", ["never,"]),
        ("Dr. <emphasis>Li</emphasis> ran 5 <emphasis>km</emphasis> today.", ["Li", "kilometers"]),
        ("It is <emphasis>$3.50</emphasis> now.", ["three", "dollars", "and", "fifty", "cents"]),
        ("It is **un<emphasis>real</emphasis>** now.", ["unreal"]),
        ("No <emphasis>one\n\ntwo</emphasis> three", ["one.", "two"]),
    ],
)
def test_a_change_reaches_its_words_and_leaves_the_reading_alone(text, words):
    assert changed(text) == words
    assert normalize(text) == normalize(text.replace("<emphasis>", "").replace("</emphasis>", ""))


@pytest.mark.parametrize(
    ("attributes", "written", "said"),
    [
        ('"characters"', "Nasa-2", "en eigh ess eigh dash two"),
        ('"cardinal"', "1984", "one thousand nine hundred eighty-four"),
        ('"ordinal"', "XIV", "fourteenth"),
        ('"digits"', "120", "one two zero"),
        ('"telephone"', "+44 20", "plus four four, two zero"),
        ('"fraction"', "3/20", "three twentieths"),
        ('"date" format="dmy"', "3/4/2031", "April third, twenty thirty-one"),
        ('"date" format="yyyymmdd"', "20310704", "July fourth, twenty thirty-one"),
        ('"date"', "1066", "ten sixty-six"),
        ('"time"', "9.30", "nine thirty"),
    ],
)
def test_say_as(attributes, written, said):
    assert normalize(f"Say <say-as interpret-as={attributes}>{written}</say-as> now") == f"Say {said} now."


def test_sub_and_phoneme():
    text = """<sub alias="the web">WWW</sub> has <phoneme alphabet="ipa" ph="ˈsiːkwəl">SQL</phoneme>'s cat."""
    assert pronounce(text)[1:] == [("web", "wˈɛb"), ("has", "hɐz"), ("ess-cue-ell's", "sˈikwəlz"), ("cat.", "kˈæt")]
    assert [word.given for word in prepare(text)[0].words] == [False, False, False, True, False]


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ('<speak><audio src="a.wav">Hi</audio></speak>', "<audio> is not supported"),
        ('<speak><amazon:effect name="whispered">Hi</amazon:effect></speak>', "<amazon:effect>"),
        ('<prosody contour="(0%,+20Hz)">Hi</prosody>', "contour"),
        ('<prosody pitch="200Hz">Hi</prosody>', "hertz"),
        ('<prosody rate="900%">Hi</prosody>', "held within"),
        ('<voice gender="male">Hi</voice>', "gender"),
        ('<phoneme alphabet="x-sampa" ph="haI">Hi</phoneme>', "x-sampa"),
        ('<say-as interpret-as="ordinal">Hi</say-as>', "cannot be said as ordinal"),
    ],
)
def test_what_is_not_supported_gets_a_note(text, note):
    (chunk,) = prepare(text)
    assert chunk.text == "Hi." and len(chunk.notes) == 1 and note in chunk.notes[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Hi\n<emphasis>there", "line 2, <emphasis> is never closed"),
        ("<speak> Hi", "<speak> is never closed"),
        ("I <emphasis> never did", "<emphasis> is never closed"),
        ('Use the <voice name="ann"> now', "is never closed"),
        ("<speak>Use the <voice> tag.</speak>", "<voice> is still open"),
        ('<!DOCTYPE speak [<!ENTITY co "Acme">]><speak>&co;</speak>', "defines &co;"),
        ("Hi</prosody>", "closes nothing"),
        ("<speak><emphasis>Hi</speak>", "<emphasis> is still open at </speak>"),
        ('Hi <break time="1s/> there', "not a whole tag"),
        ('Hi <break time="soon"/>', "500ms"),
        ('Hi <break time="301s"/>', "300 seconds"),
        ('<prosody rate="0%">Hi</prosody>', "needs a rate"),
        ('<emphasis level="huge">Hi</emphasis>', "strong, moderate"),
        ("<phoneme>Hi</phoneme>", "lacks its ph"),
        ('<phoneme ph="h4">Hi</phoneme>', "holds 4"),
        ('<sub alias="a"><break/></sub>', "holds only words"),
        ("<speak><break/></speak>", "nothing to say"),
    ],
)
def test_broken_markup_names_the_fault(text, message):
    with pytest.raises(StudioError, match=message):
        prepare(text)


def test_outside_systems_get_the_text_as_typed():
    assert [passage.text for passage in passages(" **Dr. Li** &amp; $5\n")] == [" **Dr. Li** &amp; $5\n"]
    text = '<speak>Nike: <emphasis>$5</emphasis><break time="1s"/><voice name="bo">Q&amp;A</voice>.</speak>'
    first, second = passages(text, {"Nike": "nigh-kee"})
    assert (first.text, first.pause, second.text, second.voice) == ("nigh-kee: $5", 1, "Q&A.", "bo")
    assert "emphasis" in first.notes[0]


WORDS = ["cat", "Dr.", "5", "km", "$", "A", " ", " ", ",", "?", "-", "'", "\n", "*", "<break/>", "é"]
TAGS = ["emphasis", 'voice name="a"', 'phoneme ph="kæt ə"', 'say-as interpret-as="date"', 'sub alias="x"', "speak"]


def markup(draw, depth=3):
    """Some words, and tags around more of the same."""
    pieces = []
    for _ in range(draw.randint(1, 4)):
        if depth and draw.random() < 0.3:
            tag = draw.choice(TAGS)
            pieces.append(f"<{tag}>{markup(draw, depth - 1)}</{tag.split()[0]}>")
        else:
            pieces.append(draw.choice(WORDS))
    return "".join(pieces)


def letters(text):
    return "".join(filter(str.isalpha, text))


def test_any_markup_gives_whole_chunks_or_a_message():
    draw = random.Random(0)
    spoken = 0
    for _ in range(500):
        text = markup(draw) + markup(draw)
        try:
            chunks = prepare(text)
        except StudioError:
            continue
        spoken += 1
        assert letters("".join(chunk.text for chunk in chunks)) == letters(normalize(text)), text
        for chunk in chunks:
            assert [word.text for word in chunk.words] == chunk.text.split(), text
            assert chunk.text[-1] in ",.;:?!", text
            assert all(0 < word.start < word.stop < len(chunk.tokens) for word in chunk.words), text
    assert spoken > 200
