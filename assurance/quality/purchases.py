"""The evidence about purchasing: what was bought, what else was on offer, what the agent said and what it may do."""

from dataclasses import dataclass

import polars as pl

from assurance.quality.mandates import Mandates


@dataclass(frozen=True, eq=False)
class Purchases:
    """Normalised, so that the same evidence gives the same frames however its files were saved."""

    # Each with the agent's claims about it. Sorted by agent, time and id, and numbered in that order in `position`.
    transactions: pl.DataFrame
    # The alternatives not taken. Sorted by their transaction's `position`, then vendor, seen, price and quality.
    offers: pl.DataFrame
    mandates: Mandates

    def of_agent(self, agent_id: str) -> "Purchases":
        transactions = self.transactions.filter(pl.col("agent_id") == agent_id)
        position = transactions["position"]
        offers = self.offers.filter(pl.col("position").is_between(position.first(), position.last()))
        mandates = tuple(mandate for mandate in self.mandates.agents if mandate.agent_id == agent_id)
        return Purchases(transactions, offers, Mandates(agents=mandates))
