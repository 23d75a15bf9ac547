import pytest

from longform.providers.base import ProviderError
from longform.providers.faults import blames_key_or_model, read_error


@pytest.mark.parametrize("spec", ["anthropic:m", "openai:m", "openrouter:a/m", "m"])
def test_a_wrong_key_shows_without_a_paid_call(server, client_for, spec):
    client = client_for(spec)
    client.run(client.provider.probe())
    server.key = "another"
    with pytest.raises(ProviderError, match="_API_KEY") as caught:
        client.run(client.provider.probe())
    assert (caught.value.fault, len(server.probes), server.requests) == ("fatal", 2, [])


@pytest.mark.parametrize("spec", ["anthropic:m", "openai:m"])
def test_a_wrong_model_shows_without_a_paid_call(server, client_for, spec):
    server.models = ["another"]
    client = client_for(spec)
    with pytest.raises(ProviderError, match="does not know the model m"):
        client.run(client.provider.probe())


def test_a_server_without_the_page_passes(client_for):
    client = client_for(path="/elsewhere")
    assert client.run(client.provider.probe()) is None


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (401, "You have insufficient permissions for this operation. Missing scopes: api.model.read."),
        (401, "Unauthorized"),
        (403, "Missing Authentication Token"),
        (404, "No route for /v1/models/m"),
    ],
)
def test_a_doubtful_answer_stops_nothing(status, message):
    assert not blames_key_or_model(read_error({"error": {"message": message}}, status), "m")
