from studio.server.jobs.watermark import NOTE
from tests.fake_engine import HEARD

SCRIPT = "Anna: Did you hear that?\nBen: Keep your voice down."


def test_a_visitors_dialogue_is_watermarked_if_a_clone_is_in_its_cast(hosted, engine):
    (visitor,) = hosted(engine, ["visitor"])
    clone = engine.adapt([engine.speak(HEARD * 3)])
    assert NOTE not in visitor.speak(SCRIPT, cast={"Anna": "bella", "Ben": "puck"}).notes
    assert NOTE in visitor.speak(SCRIPT, cast={"Anna": "bella", "Ben": clone}).notes
    assert NOTE in list(visitor.stream(SCRIPT, cast={"Ben": clone}))[-1].notes


def test_the_api_takes_a_cast(server, connect):
    take = connect(server).predict(SCRIPT, cast={"Anna": "bella", "Ben": "puck"}, api_name="/speak")
    assert (take["voice"], take["spoken"]) == ("bella, puck", "Did you hear that? Keep your voice down.")
