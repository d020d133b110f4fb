import pytest

from tests import world


@pytest.mark.parametrize(
    ("body", "detail"),
    [
        (r'{"mail": "\ud800"}', "`mail` holds U+D800"),
        (r'{"mail": [{"a\u0000": 1}]}', "`mail.0` holds U+0000"),
        ("[" * 40 + "]" * 40, "The JSON is nested more than 32 deep"),
        ("[" * 100_000, "The JSON is nested more than 32 deep"),
    ],
    ids=["surrogate", "NUL in a key", "deep", "endless"],
)
def test_json_that_nothing_could_store_is_refused_with_its_place(finance, body, detail):
    answer = world.api_client(finance).put("/api/v1/notifications/preferences/", body, content_type="application/json")

    assert (answer.status_code, answer.json()["code"]) == (400, "parse_error")
    assert answer.json()["detail"].startswith(detail)
