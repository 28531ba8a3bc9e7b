from studio.audio.take import Understood
from studio.ui.views import _TEMPLATES, render
from studio.ui.widgets.cards import Card


def test_backticks_become_code_and_all_else_stays_text():
    html = render("status", message="Run `a <b>` on <i>x</i>.", running=False, failed=True)
    assert "Run <code>a &lt;b&gt;</code> on &lt;i&gt;x&lt;/i&gt;." in html


def test_a_style_has_a_row_for_each_emotion_that_it_holds_and_no_other():
    understood = _TEMPLATES.get_template("style.html").module.understood
    html = understood(Card("", style={"pitch": Understood("high", 1, 0.5), "angry": Understood("angry", 1, 0.6)}), 0)
    assert html.count("<dt>Emotion</dt>") == 1 and "<b>angry</b>" in html
