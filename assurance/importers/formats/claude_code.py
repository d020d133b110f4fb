"""Claude Code's session transcripts. A reply spans several lines, and a session several files."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath

from assurance.importers.formats.claude_code_agents import SubAgents
from assurance.importers.formats.claude_code_lines import Line, Message
from assurance.importers.source import Source, Unreadable
from assurance.importers.spans import Span, whole_trace
from assurance.importers.tree import DELEGATING_TOOLS
from assurance.importers.usage import counts_in, stated_cost, usage_of

SCOPE = "claude-code"
# What Claude Code itself writes in the user's turn.
NOT_TYPED = ("[Request interrupted", "<local-command-", "<task-notification>", "<bash-std", "<system-reminder>")


def read(source: Source) -> Iterator[Line]:
    source.rolls_up = False
    name = PurePosixPath(source.file.name).name.partition(".")[0]
    agent = name.removeprefix("agent-") if name.startswith("agent-") else None
    for line in source.records(Line):
        line.place = source.place
        if line.is_sidechain or line.type is None:
            line.agent_id = line.agent_id or agent
        if line.type == "assistant":
            message = line.message
            if not isinstance(message, Message) or not line.session_id or not (message.id or line.uuid):
                raise Unreadable("An assistant line has no `sessionId`, no `message` or no id.")
            line.usage = usage_of(counts_in(message.usage), stated_cost(line.cost), cache_inside=False)
        elif line.type is None and not (line.agent_type or line.tool_use_id):
            raise Unreadable("A line has no `type`.")
        yield line


def link(lines: list[Line]) -> list[Span]:
    transcript = Transcript(lines)
    for line in _first_session_first(lines):
        transcript.take(line)
    transcript.agents.attach()
    sessions = {line.session_id: line.place for line in lines if line.type == "user" and not line.is_sidechain}
    return [*transcript.spans.values(), *(whole_trace(place, name) for name, place in sessions.items() if name)]


def _first_session_first(lines: list[Line]) -> Iterator[Line]:
    """A resumed session starts with the lines of the one that it resumes, and so ends later."""
    sessions = defaultdict(list)
    for line in lines:
        sessions[line.session_id or ""].append(line)

    def period(session: str) -> tuple[str, str, str]:
        times = [line.timestamp for line in sessions[session] if line.timestamp]
        return min(times, default=""), max(times, default=""), session

    for session in sorted(sessions, key=period):
        yield from sessions[session]


class Transcript:
    def __init__(self, lines: list[Line]) -> None:
        self.spans: dict[str, Span] = {}
        self.agents = SubAgents()
        self.main_replies = {
            line.message.id for line in lines if isinstance(line.message, Message) and not line.is_sidechain
        } - {None}
        self.first_requests: dict[str, str] = {}
        self.prompts: dict[str | None, str | None] = {}  # The latest of each session.

    def take(self, line: Line) -> None:
        agent = self.agents.owner_of(line)
        message = line.message
        if not isinstance(message, Message):
            return
        if line.type == "assistant":
            replayed = line.is_sidechain and message.id in self.main_replies
            if not replayed and message.model != "<synthetic>":
                self._reply(line, message, agent)
        elif line.type == "user":
            self._user_turn(line, message)

    def _reply(self, line: Line, message: Message, agent: str | None) -> None:
        reply = message.id or line.uuid or ""
        # Some gateways give every reply the same id, and only the request tells them apart.
        if line.request_id and self.first_requests.setdefault(reply, line.request_id) != line.request_id:
            reply = f"{reply}/{line.request_id}"
        span = self.spans.get(reply) or self._add(line, reply, agent)
        span.kind, span.model = "model", message.model
        if line.usage and (not span.usage or line.usage.tokens >= span.usage.tokens):
            span.usage = line.usage
        for index, block in enumerate(message.blocks):
            if block.type == "tool_use" and (call := block.id or f"{line.uuid}/{index}") not in self.spans:
                tool = self._add(line, call, agent)
                tool.kind, tool.name, tool.arguments = "tool", block.name, block.input or None
                if block.name in DELEGATING_TOOLS:
                    self.agents.called(tool)

    def _user_turn(self, line: Line, message: Message) -> None:
        results = [block for block in message.blocks if block.type == "tool_result"]
        for result in results:
            if tool := self.spans.get(result.tool_use_id or ""):
                tool.failed = bool(result.is_error)
                if tool.name in DELEGATING_TOOLS:
                    self.agents.returned(tool, line, result)
        if not results and not line.is_sidechain and not line.is_meta:
            typed = not line.is_compact_summary and not message.text.lstrip().startswith(NOT_TYPED)
            if typed or line.session_id not in self.prompts:
                self.prompts[line.session_id] = line.uuid

    def _add(self, line: Line, event: str, agent: str | None) -> Span:
        span = self.spans[event] = Span(line.place, line.session_id, event, time=line.timestamp, scope=SCOPE)
        if (source := line.place[0]).wants_fields:
            own = {"gitBranch": line.git_branch, "cwd": line.cwd, "slug": line.slug, "sessionId": line.session_id}
            prompt = None if agent else self.prompts.get(line.session_id)
            span.fields = source.fields({"prompt": prompt}, own, session=line.session_id)
        self.agents.saw(span, agent)
        return span
