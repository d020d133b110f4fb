"""Schemathesis over the whole API, in this process. FUZZ_EXAMPLES=30 searches harder, and at random.

Each request is rolled back and no worker runs, so nothing that it queues is ever sent anywhere.
"""

import os
from dataclasses import dataclass, field

import pytest
import schemathesis
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, transaction
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from portal.accounts.models import Grant, Role, User
from portal.accounts.tokens import issue_token
from portal.drafts.models import Draft
from portal.wsgi import application
from tests.portal.access import scene

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 0))
SEARCH = settings(
    max_examples=EXAMPLES or 2,
    derandomize=not EXAMPLES,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
AWKWARD = ["a\0b", 10**30, -1, "NaN", "1e999999", "1e-999999", "0001-01-01", "9999-12-31", "²", " ", "x" * 5000]
AWKWARD_IN_JSON = [*AWKWARD, "\ud800", None, True, 1e308, [], ["a\0b"], [None], {"a\0b": "\ud800"}, {"a": [{}]}]


# Where a parameter's name alone does not say which of the scene's things it means.
MEANINGS = {"/assumptions/{": {"number": "revision_number"}, "/agent-tokens/": {"token_id": "agent_token_id"}}


@pytest.fixture
def fuzzer(db):
    """It may do anything, and knows what exists: without that, nearly every answer is a 404."""
    built, owner = scene.build(), User.objects.get(name="Owner")
    Grant.objects.bulk_create(Grant(user=owner, role=role) for role in Role)
    User.objects.filter(pk=owner.pk).update(is_administrator=True)
    Draft.objects.update(author=owner)
    real = built.query | built.fields | built.arguments
    real |= {"team": "zebra", "owner": owner.email, "version": real["number"], "candidates": ["zebra:1"]}
    return Fuzzer(real, {"Authorization": f"Bearer {issue_token(owner, 'fuzz', None)[1]}"})


@pytest.fixture
def connection_kept_open():
    """As Django's own test client does, since the test's data is in this connection's transaction."""
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


@dataclass
class Fuzzer:
    real: dict
    headers: dict
    faults: list = field(default_factory=list)
    accepted: dict = field(default_factory=dict)  # By operation and field, a request with that field that succeeded.

    def send(self, case):
        with transaction.atomic():
            status = case.call(headers=self.headers).status_code
            transaction.set_rollback(True)
        if status >= 500:
            self.faults.append(f"{case.operation.label} {[*parts(case)]!a:.400}")
        return status

    def search(self, operation):
        real = self.real.copy()
        for fragment, names in MEANINGS.items():
            if fragment in operation.path:
                real |= {name: real[meant] for name, meant in names.items()}
        cases = st.one_of(*(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode))

        @settings(SEARCH)
        @given(cases, st.data())
        def generate(case, data):
            for part in parts(case):
                for name in sorted(real.keys() & part.keys()):
                    if data.draw(st.integers(0, 7)) < 7:
                        part[name] = real[name]
            if self.send(case) < 300:
                self.accepted |= {(operation.label, name): case for part in parts(case) for name in part}
                self.accepted[operation.label, None] = case

        generate()

    def spoil(self, case, name):
        """One awkward value in a request that is otherwise good gets further than a generated request does."""
        for part in parts(case):
            if name in part:
                is_json = part is case.body and case.media_type == "application/json"
                good, values = part[name], AWKWARD_IN_JSON if is_json else AWKWARD
                for part[name] in values if EXAMPLES else values[:2]:
                    self.send(case)
                part[name] = good


def parts(case):
    return [part for part in (case.path_parameters, case.query, case.body) if isinstance(part, dict)]


@pytest.mark.usefixtures("connection_kept_open")
def test_no_input_causes_a_server_error(fuzzer):
    schema = schemathesis.openapi.from_wsgi("/api/v1/openapi.json", application, headers=fuzzer.headers)
    operations = [result.ok() for result in schema.get_all_operations()]

    for operation in operations:
        fuzzer.search(operation)
    for (_, name), case in fuzzer.accepted.items():
        fuzzer.spoil(case, name)

    assert not fuzzer.faults, "\n".join(fuzzer.faults)
    never_accepted = [each.label for each in operations if (each.label, None) not in fuzzer.accepted]
    print(*never_accepted, sep="\n")
    assert len(never_accepted) < len(operations) / 2, "Too few requests got past the look-ups and the validation."
