import io

import numpy as np
import pytest
import soundfile

from studio.server.mp3 import mp3_url
from studio.server.visitors.access import VISITOR_COOKIE, Caller


def test_a_visitor_gets_their_own_take_as_an_mp3_and_nobody_else_does(server, browse, engine):
    app = server.app
    browser = browse(server)
    caller = Caller(app.visits.get(browser.cookies[VISITOR_COOKIE]), "", owner=False)
    take = engine.speak("Hello there.")
    address = mp3_url(app.publish(caller, take, "雨-take.wav"))
    response = browser.get(address)
    assert response.headers["content-disposition"].endswith("%E9%9B%A8-take.mp3")
    assert soundfile.info(io.BytesIO(response.content)).format == "MP3"
    heard, _ = soundfile.read(io.BytesIO(response.content))
    assert np.corrcoef(heard, take.audio)[0, 1] == pytest.approx(1, abs=0.02)

    assert browse(server).get(address).status_code == 404
    assert browser.get("mp3").status_code == 404
    assert browser.get(mp3_url(app.publish(caller, b"not sound", "broken.wav"))).status_code == 400
