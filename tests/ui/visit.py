"""The studio in one browser tab, with the few moves that every test makes."""

import numpy as np
import soundfile
from playwright.sync_api import expect

from studio.audio.files import to_pcm16

_REWIND = """player => {
    player.pause();
    player.audio.currentTime = 0;
    player.sounded = false;
    player.audio.addEventListener("timeupdate", () => (player.sounded ||= player.audio.currentTime > 0.05));
}"""

_TWO_FRAMES = "() => new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))"


class Visit:
    def __init__(self, page):
        self.page = page

    def open(self, tab):
        self.page.get_by_role("tab", name=tab, exact=True).click()
        expect(self.page.get_by_role("tab", name=tab, exact=True)).to_have_attribute("aria-selected", "true")
        self._let_fields_settle()

    def field(self, label):
        return self.page.get_by_label(label).locator("visible=true").first

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def pick(self, label, option):
        """Returns once the list has closed, since until then it covers other controls and offers its options."""
        self.field(label).click()
        choices = self.page.get_by_role("listbox")
        choices.get_by_role("option", name=option).first.click()
        expect(choices.get_by_role("option")).to_have_count(0)

    def unfold(self, title):
        self.page.get_by_text(title, exact=True).locator("visible=true").first.click()

    def open_form(self, title):
        """Unfolds one of Gradio's accordions."""
        header = self.page.get_by_role("button", name=title)
        header.click()
        expect(header.locator("..").locator("input").first).to_be_visible()
        self._let_fields_settle()

    def _let_fields_settle(self):
        """A frame after Gradio first draws a field, it sets its value again. Only a test can type sooner than that."""
        self.page.evaluate(_TWO_FRAMES)

    def only(self, *titles):
        """Ticks these systems, and no others. It leaves their form open."""
        self.open_form("More settings")
        for box in self.page.get_by_role("checkbox").all():
            box.set_checked(box.evaluate("box => box.labels[0].textContent.trim()") in titles)

    def upload(self, files):
        self.page.locator(".upload:visible input[type=file]").set_input_files(files)

    def wait_until_idle(self):
        """Call it once a task has shown something. Until that task ends, it may still redraw and move the page."""
        expect(self.page.locator(".status progress")).to_have_count(0)

    def card(self, title):
        return self.page.get_by_role("article", name=title, exact=True)

    def download(self, title, link="Download"):
        with self.page.expect_download() as download:
            self.card(title).get_by_role("link", name=link).click()
        return download.value.path()

    def sounds_like(self, title, take):
        heard, _ = soundfile.read(self.download(title), dtype="int16")
        return np.array_equal(heard, to_pcm16(take.audio))

    def plays(self, where):
        """Presses Play, and waits until the browser has played some of it."""
        player = where.locator("studio-player").first
        player.evaluate(_REWIND)
        player.get_by_role("button").click()
        self.page.wait_for_function("player => player.sounded", arg=player.element_handle())
