import pytest

from agent import ask


def test_applies_a_coupon(reprise):
    assert ask("Apply coupon SAVE10") == "You get 10% off."

    [call] = reprise.trajectory()["calls"]
    assert call["name"] == "lookup_coupon"
    assert call["arguments"] == {"code": "SAVE10"}
    assert call["result"] == '{"percent": 10}'


@pytest.mark.parametrize("code", ["free", "old5"])
def test_refuses(reprise, code):
    assert ask(f"Apply coupon {code}") == "That coupon is not valid."
