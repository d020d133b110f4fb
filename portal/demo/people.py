"""The demo's invented people and teams."""

from dataclasses import dataclass
from enum import Enum

from portal.accounts.models import Role, User

TEAMS = {"support": "Customer support", "operations": "Finance operations", "platform": "Engineering and sales"}


@dataclass(frozen=True)
class Part:
    person: str
    title: str
    role: Role | None  # None is the administrator.
    team: str | None = None  # None is every team.


class Cast(Enum):
    ENGINEER = Part("Noor Haddad", "Engineer", Role.ENGINEER)
    ENGINEERING = Part("Tomás Ferreira", "Engineering reviewer", Role.ENGINEERING)
    FINANCE = Part("Ingrid Solberg", "Finance", Role.FINANCE)
    ANALYST = Part("Wei Chen", "Finance analyst", Role.FINANCE)
    RISK = Part("Amara Okafor", "Risk", Role.RISK)
    CHAIR = Part("Ruth Lindqvist", "Chair", Role.CHAIR)
    AUDITOR = Part("Dev Raman", "Auditor", Role.AUDITOR)
    VIEWER = Part("Jo Marsh", "Viewer", Role.VIEWER, "support")
    ADMINISTRATOR = Part("Sam Kowalski", "Administrator", None)

    @property
    def email(self) -> str:
        return f"{self.name.lower()}@demo.example"

    @property
    def user(self) -> User:
        return User.objects.get(email=self.email)
