"""Evidence with sub-agents, segments and awkward text, for the pages that show them."""

from datetime import timedelta

from django.utils import timezone

from tests import world

AWKWARD_ID = "<b>é/../?a=1&b #2"


def bundle():
    """Every gate passes, and SCALE is withheld: the first task spends $0.50 through an undeclared `scraper`."""
    files = world.bundle(
        manifest={"declared_delegations": ["research"]}, policy={"segments": ["region"], "max_calls_per_task": 9}
    )
    day = timezone.localdate() - timedelta(days=2)
    events = [
        "plan,,model,plan,0.01",
        "research,plan,delegation,research,",
        "read,research,model,read,0.20",
        "scraper,research,delegation,scraper,",
        "scrape,scraper,model,<i>scrape</i>,0.50",
    ]
    lines = [f"{AWKWARD_ID},{day}T09:00:0{second}Z,{event}" for second, event in enumerate(events)]
    header = "task_id,timestamp,event_id,parent_event_id,event_type,name,direct_cost_usd"
    files["delegated.csv"] = "\n".join([header, *lines, ""]).encode()
    header, *rows = [*files["outcomes.csv"].decode().splitlines(), f"{AWKWARD_ID},true,8,6,0,0"]
    regions = [f"{row},{'north' if number < 30 else 'south'}" for number, row in enumerate(rows)]
    files["outcomes.csv"] = "\n".join([f"{header},region", *regions, ""]).encode()
    return files


def cheaper(acceptable=36, **documents):
    """The same tasks as `world.bundle()`, with people's time cut from 5 minutes a failure to 1."""
    files = world.bundle(acceptable, **documents)
    return files | {"outcomes.csv": files["outcomes.csv"].replace(b",8,5,", b",8,1,")}


def labels(both=45, neither=45, wrongly_yes=5, wrongly_no=5):
    """As it stands, raw agreement is 0.9 and chance agreement 0.5, so kappa is 0.8."""
    pairs = ["yes,yes"] * both + ["no,no"] * neither + ["yes,no"] * wrongly_yes + ["no,yes"] * wrongly_no
    return "\n".join(["task_id,label,reference", *(f"t{n},{pair}" for n, pair in enumerate(pairs)), ""]).encode()
