import random
from typing import Annotated, Literal

import pytest
import yaml
from pydantic import BaseModel, Field

from studio.core.errors import StudioError
from studio.core.validation import validated
from studio.core.yamlfile import read_yaml


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("conditions:\r\n  - name: a\r\n    folder: a\r\n    name: b\r\n", "line 4 repeats `name` from line 2"),
        ("kind: mos\n\n'kind': ab", "line 3 repeats `kind` from line 1"),
        ("files: {a: 1.wav, a: 2.wav}", "line 1 repeats `a`"),
        ("kind: mos\n---\nkind: ab", "line 2"),
        ("[a]: b", "not valid YAML"),
        ("kind: mos\ntitle: Test: one # draft", "line 2, “title: Test: one # draft”.*Put quotes round"),
        ("kind: mos\ntitle: 'Open\nmore: x\n", "quoted scalar from line 2"),
        ("pages:\n\t- compare", "line 2.*Indent with spaces"),
        ("title: 日本語\n\nkind: \x07", "line 3: control characters"),
        pytest.param("a: " + "[" * 900, "too deeply nested", id="deep"),
        ("kind: mos\ntitle:\xa0Mine\nseed: 1", "from line 2.*a plain space"),
        ("Only words.", "such as `kind: mos`"),
    ],
)
def test_a_fault_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "a.yaml").write_bytes(text.encode())
    with pytest.raises(StudioError, match=message):
        read_yaml(tmp_path / "a.yaml", "kind: mos")


def test_values_arrive_as_typed(tmp_path):
    (tmp_path / "a.yaml").write_text("code: 0123\nanswer: No\nempty:\ntitle: 'Codecs: a test'\nlist: [{a: 1}, {a: 2}]")
    expected = {"code": "0123", "answer": "No", "title": "Codecs: a test", "list": [{"a": "1"}, {"a": "2"}]}
    assert read_yaml(tmp_path / "a.yaml", "") == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('title: "Test: one" # draft', {"title": "Test: one"}),
        ("consent: |\r\n  name: Note: this  \r\n  # stays\r\n", {"consent": "name: Note: this  \n# stays\n"}),
        ("title:\tTabs\t\nkind: mos\t# one\n", {"title": "Tabs", "kind": "mos"}),
        ("a: null\nb: ~\nc: 'null'\nd: ''\ne: [null]", {"c": "null", "e": ["null"]}),
        (
            "a: {python: my.py:speak, url: http://host:80/v1}",
            {"a": {"python": "my.py:speak", "url": "http://host:80/v1"}},
        ),
        ("# Nothing yet.\n", {}),
        ("---\n# Nothing yet.\n", {}),
        ("", {}),
    ],
)
def test_the_text_is_parsed_as_it_stands(tmp_path, text, expected):
    (tmp_path / "a.yaml").write_bytes(text.encode())
    assert read_yaml(tmp_path / "a.yaml", "") == expected


def test_whatever_is_written_as_yaml_is_read_back(tmp_path):
    draw = random.Random(0)
    pieces = ["title: ", "name: a: b", " # c", "'", '"', "\n", "  ", "\t", "null", "~", "- ", "é", "\u3000", "|"]
    for _ in range(300):
        settings = {key: "".join(draw.choices(pieces, k=draw.randint(1, 5))) for key in ("title", "content")}
        style = draw.choice([None, "|", ">", '"'])
        (tmp_path / "a.yaml").write_text(yaml.safe_dump(settings, default_style=style, allow_unicode=True), "utf-8")
        assert read_yaml(tmp_path / "a.yaml", "") == settings


class Form(BaseModel):
    count: Annotated[int, Field(ge=1)] = 1
    lines: Annotated[tuple[str, ...], Field(max_length=2)] = ()
    side: Literal["left", "right"] = "left"
    tick: bool = True


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"count": "ten"}, "How many: it must be a whole number, not “ten”."),
        ({"count": "0"}, "How many: it must be at least 1, not “0”."),
        ({"lines": ["a"] * 3}, "lines: there is room for 2. Leave some out."),
        ({"lines": "a"}, "lines: it must be a list. Start each entry with a dash."),
        ({"side": "up"}, "side: it must be 'left' or 'right', not “up”."),
        ({"tick": ["{x}"]}, "tick: it must be true or false, not a list."),
    ],
)
def test_faults_are_put_in_plain_words(settings, message):
    with pytest.raises(StudioError) as raised:
        validated(Form, settings, {"count": "How many"})
    assert str(raised.value) == message
