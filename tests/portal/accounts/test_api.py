from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone
from rest_framework.test import APIClient

from portal.accounts.models import ApiToken, Invitation, Role, User
from portal.trail.models import Event
from tests import world
from tests.portal.accounts.helpers import shown_secret, sign_in, words

ME = reverse("api:me")


def bearing(secret):
    return APIClient(headers={"Authorization": f"Bearer {secret}"})


def in_days(days):
    return str(timezone.localdate() + timedelta(days=days))


def make_token(person, days=1):
    return sign_in(person).post(reverse("accounts:new-token"), {"name": "pipeline", "expires_on": in_days(days)})


@pytest.fixture
def api(administrator):
    return world.api_client(administrator)


def test_a_token_is_stored_hashed_and_works_through_its_last_day(engineer, time_machine):
    secret = shown_secret(make_token(engineer))
    assert secret[12:-4] not in str([*ApiToken.objects.values(), *Event.objects.values()])

    time_machine.shift(timedelta(days=1))
    assert bearing(secret).get(ME).json()["email"] == engineer.email
    time_machine.shift(timedelta(days=1))
    assert bearing(secret).get(ME).json()["code"] == "bad_token"


@pytest.mark.parametrize("days", [-1, 367])
def test_an_expiry_out_of_range_is_refused(engineer, days):
    assert "Choose an expiry date" in words(make_token(engineer, days))


def test_a_token_made_by_a_token_cannot_outlive_it(engineer):
    parent = bearing(shown_secret(make_token(engineer, 10)))
    assert parent.post(reverse("api:tokens"), {"name": "child", "expires_on": in_days(11)}).status_code == 400
    child = bearing(parent.post(reverse("api:tokens"), {"name": "child", "expires_on": in_days(10)}).json()["secret"])
    assert child.get(ME).status_code == 200

    sign_in(engineer).post(reverse("accounts:revoke-token", args=[ApiToken.objects.get(name="pipeline").pk]))

    assert child.get(ME).status_code == 401


def test_only_its_owner_or_an_administrator_sees_a_token(api, engineer, finance):
    world.api_client(engineer)
    url = reverse("api:token", args=[engineer.tokens.get().pk])

    assert world.api_client(finance).delete(url).status_code == 404
    assert api.delete(url).status_code == 204
    assert engineer.tokens.get().state == "revoked"


def test_bad_tokens_are_throttled_and_good_ones_are_not(api):
    statuses = [bearing("stale").get(ME).status_code for _ in range(31)]

    assert statuses == [401] * 30 + [429]
    assert api.get(ME).status_code == 200


def test_a_script_takes_someone_from_invitation_to_leaving(api, client):
    assert api.post(reverse("api:teams"), {"name": "Claims"}).json() == {"name": "Claims", "slug": "claims"}
    offer = {"name": "New", "email": "new@example.com", "roles": ["engineer"], "team": "claims"}
    link = api.post(reverse("api:invitations"), offer).json()["link"]
    client.post(link, {"password1": world.PASSWORD, "password2": world.PASSWORD})
    (person,) = api.get(reverse("api:people"), {"team": "claims"}).json()["results"]

    cover = {"role": "chair", "team": None, "ends_on": in_days(7)}
    assert api.post(reverse("api:roles", args=[person["id"]]), cover).status_code == 201
    assert api.delete(reverse("api:role", args=[person["id"], person["roles"][0]["id"]])).status_code == 204
    assert api.patch(reverse("api:person", args=[person["id"]]), {"name": "Newer"}).status_code == 200
    members = api.get(reverse("api:members", args=["claims"])).json()["results"]
    assert [(member["name"], member["role"]) for member in members] == [("Newer", "chair")]

    assert api.post(reverse("api:deactivate", args=[person["id"]])).status_code == 204
    assert api.get(reverse("api:people"), {"active": "false"}).json()["count"] == 1


@pytest.mark.parametrize("team_given", [{}, {"team": ""}, {"team": "unknown"}, {"team": ["support"]}])
def test_a_missing_team_never_means_all_teams(api, engineer, team_given):
    answer = api.post(reverse("api:roles", args=[engineer.pk]), {"role": "auditor", **team_given})

    assert (answer.status_code, list(answer.json()["fields"])) == (400, ["team"])


def test_a_token_cannot_make_a_signer(api, engineer, team):
    person = reverse("api:person", args=[engineer.pk])
    answers = [
        api.post(reverse("api:roles", args=[engineer.pk]), {"role": "risk", "team": "support"}),
        api.post(reverse("api:invitations"), {"name": "N", "email": "n@example.com", "roles": ["risk"], "team": None}),
        api.patch(person, {"is_administrator": True}),
        api.patch(person, {"may_combine_roles": True}),
    ]

    assert {answer.json()["code"] for answer in answers} == {"reauthentication_required"}
    assert not Invitation.objects.exists()
    assert not User.objects.holding(team, Role.RISK).exists()


def test_no_role_opens_administration(outsider, engineer):
    api = world.api_client(outsider)
    posts = [reverse(f"api:{name}", args=[engineer.pk]) for name in ("roles", "deactivate", "reactivate")]

    assert {api.post(url).status_code for url in [*posts, reverse("api:teams"), reverse("api:invitations")]} == {403}
    assert {api.get(reverse(f"api:{name}")).status_code for name in ("people", "invitations")} == {403}
    assert api.get(reverse("api:members", args=["support"])).status_code == 404
