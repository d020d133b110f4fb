"""The decision-quality section of a case."""

from pydantic import BaseModel, ConfigDict


class Score(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class AgentQuality(Score):
    agent_id: str
    transactions: int


class DecisionQuality(Score):
    agents: tuple[AgentQuality, ...] = ()
