from agent import ask


def test_shipping():
    assert "two days" in ask("When do you ship?")


def test_payment():
    assert "cards" in ask("Can I pay by card?")
