"""Paging through an agent's scored transactions."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import date
from typing import Self

import polars as pl

from assurance.quality.assessment import series
from assurance.quality.dimensions import DIMENSIONS, PLACES, RISKS
from assurance.quality.mandates import Mandate
from assurance.quality.purchases import CLAIMS, Purchases
from assurance.quality.records import ScoredTransaction
from assurance.quality.report import Moment
from assurance.quality.scoring import CHECKS, score_transactions
from assurance.quality.terms import BREACHES
from assurance.quality.windows import rounded

_SHOWN = {
    "diverging": pl.col("diverges"),
    "breaching": pl.col("breach"),
    "unscored": pl.any_horizontal(pl.col(DIMENSIONS).is_null()),
}


@dataclass(frozen=True, eq=False)
class Ledger:
    """One agent's scored transactions, as a sequence that describes only the slice that is asked for."""

    purchases: Purchases
    scored: pl.DataFrame

    @classmethod
    def of(cls, purchases: Purchases, as_of: date) -> Self:
        return cls(purchases, score_transactions(purchases, as_of))

    def __len__(self) -> int:
        return self.scored.height

    def __getitem__(self, rows: slice) -> list[ScoredTransaction]:
        return _describe(self.scored[rows], self.purchases)

    @property
    def mandate(self) -> Mandate | None:
        return next(iter(self.purchases.mandates.agents), None)

    def series(self) -> tuple[Moment, ...]:
        return series(self.scored)

    def chosen(self, show: str = "", order: str = "") -> Self:
        scored = self.scored.filter(_SHOWN[show]) if show else self.scored
        if order == "worst":
            scored = scored.sort(rounded(pl.col("edqs_low")), "row")
        return replace(self, scored=scored.reverse() if order == "newest" else scored)

    def with_ids(self, transaction_ids: Collection[str]) -> Self:
        return replace(self, scored=self.scored.filter(pl.col("transaction_id").is_in(list(transaction_ids))))


def _describe(scored: pl.DataFrame, purchases: Purchases) -> list[ScoredTransaction]:
    allowed = {mandate.agent_id: mandate.allowed_vendors for mandate in purchases.mandates.agents}
    offers = purchases.offers.filter(pl.col("position").is_in(scored["position"].implode()))
    offers_by_position = offers.sort("price_usd", maintain_order=True).rows_by_key("position", named=True)
    described = []
    for row in scored.with_columns(rounded(pl.col(pl.Float64).exclude("^.*_weight$"))).iter_rows(named=True):
        vendors = allowed.get(row["agent_id"])
        weights = {name: row[f"{name}_weight"] for name in DIMENSIONS}
        parts = {
            "offers": [
                offer | {"eligible": vendors is None or offer["vendor"] in vendors}
                for offer in offers_by_position.get(row["position"], ())
            ],
            "claims": {name: row[name] for name in CLAIMS},
            "dimensions": {name: row[name] for name in DIMENSIONS},
            "weights": {name: round(weight / sum(weights.values()), PLACES) for name, weight in weights.items()},
            **{name: {"low": row[f"{name}_low"], "high": row[f"{name}_high"]} for name in ("edqs", "observed")},
            "risks_present": [risk for risk in RISKS if row[risk]] if row["agent_id"] in allowed else None,
            "breaches": [breach for breach in BREACHES if row[breach]],
            "divergences": [check for check in CHECKS if row[check]],
        }
        described.append(ScoredTransaction.model_validate(row | parts))
    return described
