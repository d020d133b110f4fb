import pytest

from portal.accounts.models import Role
from portal.reviews import threads
from portal.reviews.anchors import with_values_now
from portal.reviews.models import Anchor, Thread
from portal.trail.models import Event
from tests.world import bundle, holder, person, publish, refused


@pytest.mark.parametrize(
    ("anchor", "key", "then", "now"),
    [
        (Anchor.CASE, "", "SCALE", "ASSIST"),
        (Anchor.FIGURE, "acceptable_rate", "90", "75"),
        (Anchor.GATE, "gate.acceptable-rate", "Passed", "Failed"),
        (Anchor.TASK, "a033", "Acceptable, at a full cost of $0.02", "Not acceptable, at a full cost of $5.02"),
        (Anchor.ASSUMPTION, "baseline", "version 1", "version 2"),
    ],
)
def test_an_open_thread_carries_over_with_its_value_then_and_now(workload, version, finance, anchor, key, then, now):
    threads.open_thread(version, finance, anchor, key, "Why?")
    latest = publish(workload, bundle(acceptable=30, baseline={"cost_per_attempt_usd": 6}))

    [(thread, value_now)] = with_values_now(Thread.objects.on(latest), latest)

    assert then in thread.value_then
    assert now in value_now


def test_a_task_that_later_evidence_lacks_says_so(workload, version, finance):
    threads.open_thread(version, finance, Anchor.TASK, "a001", "Why?")
    latest = publish(workload, bundle(batch="b"))
    assert with_values_now(Thread.objects.on(latest), latest)[0][1] == "Not in this version"


def test_a_resolved_thread_stays_with_its_version(workload, version, finance):
    threads.resolve(threads.open_thread(version, finance, Anchor.CASE, "", "Fine?"), finance)
    latest = publish(workload, bundle(batch="b"))
    assert (Thread.objects.on(version).count(), Thread.objects.on(latest).count()) == (1, 0)


@pytest.mark.parametrize("anchor", [Anchor.GATE, Anchor.FIGURE, Anchor.TASK, Anchor.ASSUMPTION])
def test_a_thread_needs_a_subject_that_exists(version, finance, anchor):
    with refused("no_such_anchor"):
        threads.open_thread(version, finance, anchor, "nothing", "Why?")


def test_any_holder_of_the_blocking_role_resolves_and_nobody_else(version, team, finance, risk):
    thread = threads.open_thread(version, finance, Anchor.CASE, "", "Source?", Role.FINANCE)
    with refused("role_required"):
        threads.resolve(thread, risk)

    threads.resolve(thread, person("Deputy", team, Role.FINANCE))
    assert not Thread.objects.blocking().exists()


def test_a_viewer_comments_but_cannot_block(version, team):
    viewer = holder(team, Role.VIEWER)
    thread = threads.open_thread(version, viewer, Anchor.CASE, "", "When can we launch?")
    with refused("role_required"):
        threads.block(thread, viewer, Role.RISK)


def test_only_its_author_edits_a_comment_and_the_old_text_stays(version, finance, risk):
    comment = threads.open_thread(version, finance, Anchor.CASE, "", "$60 an hour").comments.get()
    with refused("not_the_author"):
        threads.edit_comment(comment, risk, "$6 an hour")

    threads.edit_comment(comment, finance, "$65 an hour")
    assert (comment.body, comment.edits.get().body) == ("$65 an hour", "$60 an hour")


def test_a_mention_reaches_only_people_who_see_the_workload(version, finance, risk, outsider):
    threads.open_thread(version, finance, Anchor.CASE, "", f"@{threads.handle(risk)}, and @{outsider.email}.")
    assert Event.objects.get(action="thread.opened").data["mentioned"] == [risk.pk]
