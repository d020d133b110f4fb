import pytest
from django.db import transaction

from portal.trail import chain
from portal.trail.models import Event


@pytest.fixture
def events(engineer):
    return [chain.append("thing.done", engineer, number=number, text="é\u2028") for number in range(4)]


def test_an_untouched_chain_has_no_fault(events):
    assert [event.sequence for event in events] == [1, 2, 3, 4]
    assert list(chain.faults()) == []


@pytest.mark.parametrize("edit", [{"data": {"number": 9}}, {"actor_name": "Someone"}, {"action": "thing.undone"}])
def test_an_edited_event_is_named(events, edit):
    Event.objects.filter(sequence=2).update(**edit)
    [fault] = chain.faults()
    assert fault.startswith("Trail event 2 ")


@pytest.mark.parametrize("sequence", [2, 4])
def test_a_rehashed_event_is_found(events, sequence):
    event = events[sequence - 1]
    event.data = {}
    event.hash = event.compute_hash()
    event.save()
    assert len(list(chain.faults())) == 1


@pytest.mark.parametrize("sequence", [1, 3, 4])
def test_a_deleted_event_is_named(events, sequence):
    Event.objects.filter(sequence=sequence).delete()
    assert list(chain.faults()) == [f"Trail events {sequence} to {sequence} are missing."]


def test_a_change_that_is_rolled_back_leaves_no_event(events, engineer):
    with transaction.atomic():
        chain.append("thing.done", engineer)
        transaction.set_rollback(True)
    assert chain.append("thing.done", engineer).sequence == 5
