import pytest
from openai import OpenAI


@pytest.fixture(params=[("oslo", "Norway."), ("lima", "Peru.")], ids=["oslo", "lima"])
def case(request):
    """A question and its answer. Each client is used by two tests."""
    city, answer = request.param
    return f"Where is {city.title()}?", answer


@pytest.fixture(scope="session")
def session_client():
    return OpenAI()
