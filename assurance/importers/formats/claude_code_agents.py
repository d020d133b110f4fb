"""Which `Task` or `Agent` call started each Claude Code sub-agent."""

from bisect import bisect_right
from collections import defaultdict

from msgspec import Raw, Struct

from assurance.importers.formats.claude_code_lines import Block, Line, Message
from assurance.importers.source import parsed
from assurance.importers.spans import Span


class Request(Struct):
    prompt: str | None = None


class Result(Struct):
    agentId: str | None = None


class SubAgents:
    def __init__(self) -> None:
        self.calls: dict[str, Span] = {}
        self.refused: set[str] = set()
        self.events: dict[str, list[Span]] = defaultdict(list)
        self.main_events: dict[str | None, list[Span]] = defaultdict(list)
        self.owners: dict[str | None, str] = {}  # By line.
        # The three links, from the surest down. An agent that was resumed has several calls.
        self.named_by_results: dict[str, list[str]] = defaultdict(list)
        self.named_by_meta: dict[str, str] = {}
        self.first_prompts: dict[str, tuple[str | None, str]] = {}

    def owner_of(self, line: Line) -> str | None:
        """The sub-agent that wrote a line. Old logs do not name it, so the first line of its chain stands in."""
        if line.type is None and line.agent_id and line.tool_use_id:
            self.named_by_meta[line.agent_id] = line.tool_use_id
        if not line.is_sidechain:
            return None
        agent = line.agent_id or self.owners.get(line.parent_uuid) or line.uuid or "unknown"
        if line.uuid:
            self.owners[line.uuid] = agent
        if agent not in self.first_prompts and line.type == "user" and isinstance(line.message, Message):
            self.first_prompts[agent] = (line.session_id, line.message.text.strip())
        return agent

    def saw(self, event: Span, agent: str | None) -> None:
        (self.events[agent] if agent else self.main_events[event.trace]).append(event)

    def called(self, call: Span) -> None:
        self.calls[call.id] = call

    def returned(self, call: Span, line: Line, block: Block) -> None:
        if (result := parsed(line.tool_use_result, Result)) and result.agentId:
            self.named_by_results[result.agentId].append(call.id)
        elif block.is_error and b"interrupted" not in bytes(block.content).lower():
            self.refused.add(call.id)

    def attach(self) -> None:
        links = {agent: [call] for agent, call in self.named_by_meta.items()} | self.named_by_results
        self._link_by_prompt(links)
        started: set[str] = set()
        for agent, events in self.events.items():
            calls = sorted((self.calls[call] for call in links.get(agent, ()) if call in self.calls), key=_time)
            started.update(call.id for call in calls)
            for event in events:
                if calls:
                    call = _latest(calls, event)
                    # The delegation decides the task, even where the sub-agent has a session id of its own.
                    event.parent, event.trace, event.fields = call.id, None, None
                elif event.fields is not None and (main := self.main_events.get(event.trace)):
                    # Warm-up and compaction agents are started by no call, and belong to the prompt of their time.
                    event.fields |= _latest(main, event).fields or {}
        for call_id in self.refused - started:
            self.calls[call_id].kind = "other"

    def _link_by_prompt(self, links: dict[str, list[str]]) -> None:
        taken = {call for agent, calls in links.items() if agent in self.events for call in calls}
        waiting = defaultdict(list)
        # The same prompt is often sent again after a refusal.
        for call in sorted(self.calls.values(), key=lambda call: call.id in self.refused):
            request = parsed(Raw(call.arguments or b""), Request)
            if request and request.prompt and call.id not in taken:
                waiting[call.trace, request.prompt.strip()].append(call.id)
        for agent, prompt in self.first_prompts.items():
            if agent not in links and waiting.get(prompt):
                links[agent] = [waiting[prompt].pop(0)]


def _time(span: Span) -> str:
    return str(span.time or "")


def _latest(earlier: list[Span], event: Span) -> Span:
    """The last of `earlier` that began no later than `event`, or failing that the first."""
    return earlier[max(bisect_right(earlier, _time(event), key=_time) - 1, 0)]
