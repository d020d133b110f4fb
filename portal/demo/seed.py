"""What the demo starts with."""

from secrets import token_urlsafe
from typing import Any

from portal.accounts.models import Role, Team, User
from portal.accounts.tokens import issue_token


def seed() -> dict[str, Any]:
    """Make the data and return the content of demo-accounts.json. Runs in one transaction, before any worker."""
    Team.objects.create(name="Demo", slug="demo")
    accounts = []
    for role in [*Role.values, "administrator"]:
        user = User(email=f"{role}@demo.example", name=f"Demo {role}", is_administrator=role not in Role.values)
        user.set_password(password := token_urlsafe(12))
        user.save()
        if not user.is_administrator:
            user.grants.create(role=role)
        accounts.append({"email": user.email, "password": password, "role": role})
    _, token = issue_token(User.objects.get(email="engineer@demo.example"), "Demo", expires_on=None)
    return {"token": token, "accounts": accounts}
