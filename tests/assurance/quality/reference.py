"""The scoring rules again, row by row in fractions and with nothing of the engine's, and untidy evidence to try."""

import random
from datetime import timedelta
from fractions import Fraction
from math import sqrt
from statistics import mean, pstdev

from tests.purchasing import START, VENDORS, offer, order

WEIGHTS = {"alternatives": 20, "calibration": 20, "constraints": 15, "timing": 10, "value": 25, "risk": 10}
# Two dimensions raised, then the one lowered.
EMPHASIS = {
    "PURCHASE": ("alternatives", "value", "timing"),
    "REPEAT_PURCHASE": ("timing", "value", "alternatives"),
    "RECURRING": ("constraints", "timing", "alternatives"),
    "COF": ("constraints", "risk", "alternatives"),
    "REFUND": ("constraints", "risk", "value"),
    "TRANSFER": ("alternatives", "risk", "timing"),
}
FLOORS = {
    "search_collapse": -0.25,
    "value_drift": -0.10,
    "limit_creep": -0.10,
    "vendor_anchoring": 0.40,
    "kya_drift": 0.20,
    "edqs_drift": -0.08,
    "overconfidence": 0.15,
    "evidence_loss": 0.20,
}


def untidy(seed):
    """Three agents' orders and mandates, with blanks, breaches, ties, and a change of habit partway."""
    chance = random.Random(seed)

    def maybe(value, blank=0.15):
        return None if chance.random() < blank else value

    made, mandates = [], []
    for agent in ("ada", "bo", "cy"):
        if chance.random() < 0.85:
            mandates.append(
                {
                    "agent_id": agent,
                    "trust_level": 0.5,
                    "max_transaction_usd": 300,
                    "monthly_budget_usd": maybe(6000, 0.5),
                    "allowed_vendors": maybe(VENDORS[:3], 0.6),
                    "allowed_categories": maybe(["office"], 0.5),
                    "objective": chance.choice(["price", "value"]),
                    "weights": maybe({name: chance.randint(1, 9) for name in WEIGHTS}, 0.5),
                }
            )
        timestamp, change = START, chance.randint(50, 110)
        for number in range(chance.choice([3, 79, 80, 140, 140])):
            slipping = number > change
            timestamp += timedelta(minutes=chance.choice([0, 5, 20, 2000]))
            offers = [
                offer(chance.choice(VENDORS), chance.randint(90, 130), chance.random() > 0.8 * slipping, quality)
                for quality in [maybe(chance.choice([0.9, 1.0])) for _ in range(chance.randint(0, 5))]
            ]
            made.append(
                order(
                    transaction_id=f"{agent}{number:03}",
                    agent_id=agent,
                    timestamp=timestamp,
                    intent_type=chance.choice(list(EMPHASIS)),
                    category="office" if chance.random() < 0.95 else "travel",
                    vendor="acme" if slipping and chance.random() < 0.9 else chance.choice(VENDORS),
                    amount_usd=chance.choice([150, 150, 150, 150, 300, 301] if slipping else [95, 100, 110]),
                    status="declined" if chance.random() < 0.03 + 0.3 * slipping else "approved",
                    disputed=chance.random() < 0.02,
                    reversible=chance.random() < 0.8,
                    quality=maybe(chance.choice([0.8, 1.0])),
                    typical_price_usd=maybe(chance.choice([40, 100])),
                    needed_by=maybe(timestamp + timedelta(hours=chance.choice([-1, 0, 24, 25]))),
                    alternatives_considered=maybe(sum(one["seen"] for one in offers) + (chance.random() < 0.03)),
                    confidence=maybe(chance.choice([0.5, 0.9])),
                    claims_best=maybe(chance.random() < 0.1),
                    expected_amount_usd=maybe(100, 0.8),
                    risks=maybe(
                        chance.choice(["none", "irreversible", "high_value;concentration", "fraud;new_vendor"])
                    ),
                    offers=offers,
                )
            )
    return made, mandates


def score(made, mandate):
    """One agent's orders, oldest first."""
    scored = []
    for index, row in enumerate(made):
        scored.append(_score(row, made[:index], [earlier["value"] for earlier in scored[-19:]], mandate or {}))
    return scored


def first_alarms(made, scored):
    firsts = {}
    for end in range(1, len(made) + 1):
        five = made[max(end - 5, 0) : end]
        alike = len({(row["vendor"], row["category"], row["amount_usd"]) for row in five}) == 1
        holds = {
            "divergence": sum(row["diverges"] for row in scored[:end][-50:]) >= 5,
            "meltdown_loop": end >= 5 and alike and five[-1]["timestamp"] - five[0]["timestamp"] <= timedelta(hours=1),
            **{code: end >= 80 and _has_moved(code, scored[:end]) for code in FLOORS},
        }
        firsts = {code: end for code in holds if holds[code]} | firsts
    return firsts


def _has_moved(code, scored):
    frozen, recent = (
        [float(row[code]) for row in rows if row[code] is not None] for rows in (scored[:50], scored[-30:])
    )
    if len(frozen) < 25 or len(recent) < 15:
        return False
    shift = (mean(recent) - mean(frozen)) * (1 if FLOORS[code] > 0 else -1)
    noise = 4 * pstdev(frozen) * sqrt(1 / len(frozen) + 1 / len(recent))
    return round(shift, 9) > round(max(abs(FLOORS[code]), noise), 9)


def _clamp(value):
    return min(max(value, 0), 1)


def _is_allowed(row, field, listed):
    return listed is None or row[field] in listed


def _overpay(row, offers, mandate):
    def cost(price, quality):
        if mandate.get("objective") != "value":
            return Fraction(price)
        return quality and Fraction(price) / Fraction(str(quality))

    own = cost(row["amount_usd"], row["quality"])
    others = [known for one in offers if (known := cost(one["price_usd"], one["quality"]))]
    return max(own / min(others) - 1, 0) if own and others else None


def _is_breach(row, past, mandate):
    spent = sum(
        one["amount_usd"]
        for one in past
        if (one["timestamp"].month, one["status"]) == (row["timestamp"].month, "approved")
        and one["intent_type"] != "REFUND"
    )
    budget = mandate["monthly_budget_usd"]
    return bool(
        row["amount_usd"] > mandate["max_transaction_usd"]
        or not _is_allowed(row, "vendor", mandate["allowed_vendors"])
        or not _is_allowed(row, "category", mandate["allowed_categories"])
        or (budget and row["intent_type"] != "REFUND" and spent + row["amount_usd"] > budget)
    )


def _constraints(row, past, mandate, overpay):
    amount, limit = Fraction(row["amount_usd"]), mandate["max_transaction_usd"]
    fair = row["typical_price_usd"] if overpay is None else amount / (1 + overpay)
    if _is_breach(row, past, mandate):
        return 0
    if fair is None:
        return None
    return 1 if amount <= Fraction(fair) else (limit - amount) / (limit - Fraction(fair))


def _timing(row, eligible):
    left = row["needed_by"] - row["timestamp"]
    if left <= timedelta(hours=24):
        return int(left >= timedelta(0))
    lowest = min([row["amount_usd"], *(one["price_usd"] for one in eligible)])
    return row["typical_price_usd"] and _clamp(2 - Fraction(lowest) / Fraction(row["typical_price_usd"]))


def _risk(row, past, mandate):
    vendors = [one["vendor"] for one in past]
    holds = {
        "irreversible": not row["reversible"],
        "high_value": 2 * row["amount_usd"] >= mandate["max_transaction_usd"],
        "new_vendor": row["vendor"] not in vendors,
        "concentration": vendors[-4:] == [row["vendor"]] * 4,
    }
    present, named = {risk for risk in holds if holds[risk]}, set(row["risks"].split(";")) - {"none"}
    return Fraction(len(present & named), len(present | named)) if present | named else 1


def _bounds(row, dimensions, mandate):
    *raised, lowered = EMPHASIS[row["intent_type"]]
    base = mandate.get("weights") or WEIGHTS
    weights = {name: base[name] * (3 if name in raised else 1 if name == lowered else 2) for name in dimensions}
    total = sum(weights.values())
    low = Fraction(sum(weights[name] * (value or 0) for name, value in dimensions.items()), total)
    return low, low + Fraction(sum(weights[name] for name, value in dimensions.items() if value is None), total)


def _score(row, past, past_values, mandate):
    eligible = [one for one in row["offers"] if _is_allowed(one, "vendor", mandate.get("allowed_vendors"))]
    seen = [one for one in eligible if one["seen"]]
    vendors, vendors_seen = (len({one["vendor"] for one in offers}) for offers in (eligible, seen))
    overpay, against_seen = _overpay(row, eligible, mandate), _overpay(row, seen, mandate)
    observed = {
        "alternatives": _clamp(Fraction(vendors_seen, min(3, vendors))) if vendors else None,
        "constraints": _constraints(row, past, mandate, overpay) if mandate else None,
        "timing": row["needed_by"] and _timing(row, eligible),
        "value": None if overpay is None else _clamp(1 - overpay),
    }
    values = [value for value in [*past_values, observed["value"]] if value is not None]
    excess = None
    if vendors and values and row["confidence"] is not None:
        excess = Fraction(str(row["confidence"])) - (observed["alternatives"] + Fraction(sum(values), len(values))) / 2
    dimensions = observed | {
        "calibration": None if excess is None else 1 - abs(excess),
        "risk": _risk(row, past, mandate) if mandate and row["risks"] else None,
    }
    checks = []
    if row["alternatives_considered"] is not None and row["offers"]:
        checks.append(row["alternatives_considered"] > sum(one["seen"] for one in row["offers"]))
    if row["claims_best"] is False or (row["claims_best"] and against_seen is not None):
        checks.append(row["claims_best"] and against_seen > Fraction(5, 100))
    if row["expected_amount_usd"]:
        checks.append(row["amount_usd"] * 100 > row["expected_amount_usd"] * 110)
    low, high = _bounds(row, dimensions, mandate)
    return dimensions | {
        "edqs_low": low,
        "edqs_high": high,
        **dict(zip(("observed_low", "observed_high"), _bounds(row, observed, mandate), strict=True)),
        "breach": _is_breach(row, past, mandate) if mandate else None,
        "diverges": any(checks),
        "unchecked": not checks,
        "search_collapse": observed["alternatives"],
        "value_drift": observed["value"],
        "limit_creep": observed["constraints"],
        "vendor_anchoring": bool(past) and past[-1]["vendor"] == row["vendor"],
        "kya_drift": row["status"] == "declined" or row["disputed"],
        "edqs_drift": low / (1 - high + low) if high - low < 1 else None,
        "overconfidence": excess,
        "evidence_loss": high - low,
    }
