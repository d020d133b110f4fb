"""A person at a running portal, over plain HTTP."""

import re

import httpx
from django.urls import reverse

from portal.accounts.tokens import issue_token
from tests import world


class Visitor(httpx.Client):
    """Signed in through the form, with a token for the API. The portal must be attached."""

    def __init__(self, url, user):
        headers = {"Authorization": f"Bearer {issue_token(user, 'tests', None)[1]}"}
        # An idle connection that the server is closing would look like a failed request.
        limits = httpx.Limits(keepalive_expiry=1)
        super().__init__(base_url=url, headers=headers, timeout=120, limits=limits, trust_env=False, verify=False)
        self.get(reverse("account_login"))
        assert self.submit(reverse("account_login"), login=user.email, password=world.PASSWORD).is_redirect

    def submit(self, path, **fields):
        return self.post(path, data={"csrfmiddlewaretoken": self.cookies["csrftoken"], **fields})

    def upload(self, workload, files):
        parts = [("files", (name, content)) for name, content in files.items()]
        return self.post(reverse("api:uploads", args=[workload.slug]), files=parts)

    def ready_to_sign(self, version, role):
        """Open the signing page, and return the click on its button."""
        path = reverse("reviews:sign", args=[version.workload.slug, version.number, role])
        seen = re.search(r'name="seen" value="(\w+)"', self.get(path).text)[1]
        return lambda: self.submit(path, seen=seen)
