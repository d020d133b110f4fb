"""Seeded exports of any size in every format, with distinct ids, times, counts, prompts and argument values."""

import json
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import Any
from uuid import UUID

START = 1_782_864_000  # 2026-07-01, in Unix seconds.
MODELS = ("atlas-large-2026-05-01", "atlas-small-2026-03-12", "borealis-3")
TOOLS = {"search": ("query", "limit"), "read_file": ("path",), "refund": ("order", "amount", "reason")}
Record = dict[str, Any]


@dataclass(frozen=True)
class Step:
    """One model call, and the tool call that it asks for."""

    id: str
    tool_id: str
    at: float
    model: str
    fresh: int
    cached: int
    output: int
    prompt: str
    reply: str
    tool: str
    arguments: Record
    result: str

    @property
    def input(self) -> int:
        return self.fresh + self.cached

    @property
    def total(self) -> int:
        return self.input + self.output

    @property
    def cost(self) -> float:
        return self.fresh * 3e-6 + self.cached * 3e-7 + self.output * 15e-6

    @property
    def time(self) -> str:
        return datetime.fromtimestamp(self.at, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    @property
    def messages(self) -> list[Record]:
        return [{"role": "user", "content": self.prompt}]


@dataclass(frozen=True)
class Run:
    id: str
    root: str
    steps: list[Step]
    passed: bool


def runs(seed: int = 1) -> Iterator[Run]:
    chance = random.Random(seed)
    words = ["".join(chance.choices("etaoinshrdlucmfw", k=chance.randint(2, 9))) for _ in range(5000)]
    prose = " ".join(chance.choices([*words, *['"so"', "\n", "x[0]", "{a}", "café", "→"] * 20], k=200_000))

    def text(typical: int) -> str:
        start = chance.randrange(len(prose) // 2)
        return prose[start : start + 20 + int(chance.expovariate(1 / typical))]

    def step(at: float) -> Step:
        tool = chance.choice(list(TOOLS))
        return Step(
            id=chance.randbytes(8).hex(),
            tool_id=chance.randbytes(8).hex(),
            at=at + chance.random(),
            model=chance.choice(MODELS),
            fresh=chance.randint(20, 4000),
            cached=chance.choice((0, chance.randint(1000, 60_000))),
            output=chance.randint(5, 1500),
            prompt=text(2000),
            reply=text(400),
            tool=tool,
            arguments={key: chance.randint(1, 500) if key in ("limit", "amount") else text(30) for key in TOOLS[tool]},
            result=text(1000),
        )

    for number in count():
        steps = [step(START + 40 * number + 3 * turn) for turn in range(chance.randint(1, 9))]
        yield Run(chance.randbytes(16).hex(), chance.randbytes(8).hex(), steps, chance.random() < 0.85)


def _uuid(short: str) -> str:
    return str(UUID((short * 2)[:32]))


def otel_genai(run: Run) -> Iterator[Record]:
    def span(span_id: str, parent: str, step: Step, name: str, attributes: Record) -> Record:
        typed = {
            key: {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value}
            for key, value in {"operation.name": name.split()[0], "conversation.id": run.root, **attributes}.items()
        }
        return {
            "traceId": run.id,
            "spanId": span_id,
            "parentSpanId": parent,
            "name": name,
            "kind": 3,
            "startTimeUnixNano": str(int(step.at * 1e9)),
            "endTimeUnixNano": str(int(step.at * 1e9) + 900_000_000),
            "attributes": [{"key": f"gen_ai.{key}", "value": value} for key, value in typed.items()],
            "status": {},
        }

    spans = [span(run.root, "", run.steps[0], "invoke_agent support", {"agent.name": "support"})]
    for step in run.steps:
        call = {
            "provider.name": "atlas",
            "request.model": step.model,
            "request.max_tokens": 4096,
            "response.model": step.model,
            "response.id": f"reply-{step.id}",
            "usage.input_tokens": step.input,
            "usage.cache_read.input_tokens": step.cached,
            "usage.output_tokens": step.output,
            "input.messages": json.dumps(step.messages),
            "output.messages": json.dumps([{"role": "assistant", "content": step.reply}]),
        }
        tool = {
            "tool.name": step.tool,
            "tool.call.id": step.tool_id,
            "tool.call.arguments": json.dumps(step.arguments),
            "tool.call.result": step.result,
        }
        spans.append(span(step.id, run.root, step, f"chat {step.model}", call))
        spans.append(span(step.tool_id, run.root, step, f"execute_tool {step.tool}", tool))
    resource = {"attributes": [{"key": "service.name", "value": {"stringValue": "support"}}]}
    yield {"resourceSpans": [{"resource": resource, "scopeSpans": [{"scope": {"name": "agent"}, "spans": spans}]}]}


def openinference(run: Run) -> Iterator[Record]:
    def span(span_id: str, parent: str | None, step: Step, kind: str, attributes: Record) -> Record:
        return {
            "trace_id": run.id,
            "span_id": span_id,
            "parent_span_id": parent,
            "name": kind.title(),
            "start_time": int(step.at * 1e9),
            "end_time": int(step.at * 1e9) + 900_000_000,
            "attributes": {"openinference.span.kind": kind, "session.id": run.root, **attributes},
            "scope": {"name": "openinference.instrumentation.agent", "version": "0.1.20"},
            "status": {"code": "OK"},
        }

    yield span(run.root, None, run.steps[0], "AGENT", {"llm.token_count.total": sum(s.total for s in run.steps)})
    for step in run.steps:
        call = {
            "llm.model_name": step.model,
            "llm.invocation_parameters": '{"max_tokens": 4096}',
            "llm.token_count.prompt": step.input,
            "llm.token_count.prompt_details.cache_read": step.cached,
            "llm.token_count.completion": step.output,
            "llm.token_count.total": step.total,
            "input.value": json.dumps(step.messages),
            "input.mime_type": "application/json",
            "llm.input_messages.0.message.role": "user",
            "llm.input_messages.0.message.content": step.prompt,
            "llm.output_messages.0.message.role": "assistant",
            "llm.output_messages.0.message.content": step.reply,
        }
        tool = {"tool.name": step.tool, "input.value": json.dumps(step.arguments), "output.value": step.result}
        yield span(step.id, run.root, step, "LLM", call)
        yield span(step.tool_id, run.root, step, "TOOL", tool)


def langfuse(run: Run) -> Iterator[Record]:
    def observation(own_id: str, parent: str | None, step: Step, kind: str, **stated: Any) -> Record:
        return {
            "id": own_id,
            "traceId": run.id,
            "projectId": "support",
            "parentObservationId": parent,
            "type": kind,
            **dict.fromkeys(("startTime", "endTime", "createdAt", "updatedAt"), step.time),
            **dict.fromkeys(("statusMessage", "version", "promptId", "promptName", "completionStartTime", "model")),
            "environment": "production",
            "level": "DEFAULT",
            "metadata": {"thread_id": run.root, "scope": {"name": "langfuse-sdk", "version": "3.3.0"}},
            "usageDetails": {},
            "costDetails": {},
            "totalCost": 0,
        } | stated

    yield observation(run.root, None, run.steps[0], "AGENT", name="support")
    for step in run.steps:
        usage = {"input": step.fresh, "input_cache_read": step.cached, "output": step.output, "total": step.total}
        costs = {"input": step.fresh * 3e-6, "output": step.output * 15e-6, "total": step.cost}
        call = {"model": step.model, "usageDetails": usage, "costDetails": costs, "totalCost": step.cost}
        yield observation(step.id, run.root, step, "GENERATION", input=step.messages, output=step.reply, **call)
        yield observation(
            step.tool_id, run.root, step, "TOOL", name=step.tool, input=step.arguments, output=step.result
        )


def langsmith(run: Run) -> Iterator[Record]:
    def record(own_id: str, parent: str | None, step: Step, kind: str, **stated: Any) -> Record:
        return {
            "id": _uuid(own_id),
            "trace_id": _uuid(run.root),
            "parent_run_id": parent and _uuid(parent),
            "dotted_order": f"{step.time}{_uuid(run.root)}.{step.time}{_uuid(own_id)}",
            "run_type": kind,
            "start_time": step.time,
            "end_time": step.time,
            "error": None,
            "events": [{"name": "start", "time": step.time}, {"name": "end", "time": step.time}],
            "extra": {
                "metadata": {"thread_id": run.id, "ls_model_name": step.model, "ls_run_depth": 1},
                "runtime": {"library": "langchain-core", "runtime": "python", "sdk": "langsmith-py"},
            },
            "tags": [],
        } | stated

    yield record(run.root, None, run.steps[0], "chain", name="support")
    for step in run.steps:
        usage = {
            "input_tokens": step.input,
            "output_tokens": step.output,
            "total_tokens": step.total,
            "input_token_details": {"audio": 0, "cache_read": step.cached},
        }
        message = {"content": step.reply, "usage_metadata": usage, "response_metadata": {"model_name": step.model}}
        outputs = {"generations": [[{"text": step.reply, "message": {"lc": 1, "kwargs": message}}]]}
        yield record(step.id, run.root, step, "llm", name="Chat", inputs={"messages": step.messages}, outputs=outputs)
        result = {"output": step.result}
        yield record(step.tool_id, run.root, step, "tool", name=step.tool, inputs=step.arguments, outputs=result)


def claude_code(run: Run) -> Iterator[Record]:
    def line(own_id: str, step: Step, role: str, message: Record, **stated: Any) -> Record:
        return {
            "parentUuid": _uuid(run.root),
            "isSidechain": False,
            "userType": "external",
            "cwd": "/srv/support",
            "sessionId": _uuid(run.id),
            "version": "2.1.20",
            "gitBranch": "main",
            "type": role,
            "message": {"role": role} | message,
            "uuid": _uuid(own_id),
            "timestamp": step.time,
        } | stated

    yield line(run.root, run.steps[0], "user", {"content": run.steps[0].prompt})
    for step in run.steps:
        call = {"type": "tool_use", "id": f"toolu_{step.tool_id}", "name": step.tool, "input": step.arguments}
        for part, (block, output) in enumerate((({"type": "text", "text": step.reply}, 1), (call, step.output))):
            usage = {
                "input_tokens": step.fresh,
                "cache_creation_input_tokens": 0,
                "cache_read_input_tokens": step.cached,
                "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0},
                "output_tokens": output,
                "service_tier": "standard",
            }
            reply = {"id": f"msg_{step.id}", "type": "message", "model": step.model, "content": [block], "usage": usage}
            yield line(f"{part}{step.id}", step, "assistant", reply, requestId=f"req_{step.id}")
        result = {"type": "tool_result", "tool_use_id": call["id"], "content": step.result}
        yield line(step.tool_id, step, "user", {"content": [result]}, toolUseResult={"stdout": step.result})


def litellm(run: Run) -> Iterator[Record]:
    for step in run.steps:
        counts = {"prompt_tokens": step.input, "completion_tokens": step.output, "total_tokens": step.total}
        usage = counts | {"prompt_tokens_details": {"audio_tokens": None, "cached_tokens": step.cached}}
        yield counts | {
            "request_id": f"chatcmpl-{_uuid(step.id)}",
            "session_id": _uuid(run.id),
            "call_type": "acompletion",
            "api_key": run.id * 2,
            "cache_hit": "None",
            **dict.fromkeys(("startTime", "endTime", "completionStartTime"), step.time),
            "model": step.model,
            "spend": step.cost,
            "metadata": json.dumps({"user_api_key_alias": "support", "applied_guardrails": [], "usage_object": usage}),
            "request_tags": "[]",
            "custom_llm_provider": "atlas",
            "messages": step.messages,
            "response": {"choices": [{"message": {"role": "assistant", "content": step.reply}}], "usage": usage},
            "status": "success",
        }


def inspect(run: Run) -> Iterator[Record]:
    events: list[Record] = []
    for step in run.steps:
        usage = {
            "input_tokens": step.fresh,
            "input_tokens_cache_read": step.cached,
            "output_tokens": step.output,
            "total_tokens": step.total,
        }
        output = {"model": step.model, "choices": [{"message": {"content": step.reply}}], "usage": usage}
        common = {"timestamp": step.time, "working_start": step.at % 40, "span_id": step.tool_id}
        call = {"model": f"atlas/{step.model}", "input": step.messages, "tools": [], "config": {}, "output": output}
        tool = {"id": step.tool_id, "function": step.tool, "arguments": step.arguments, "result": step.result}
        events += [
            common | {"event": "model", "uuid": step.id, "span_id": run.root} | call,
            common | {"event": "span_begin", "id": step.tool_id, "parent_id": run.root, "type": "tool"},
            common | {"event": "tool", "uuid": step.tool_id, "type": "function", "events": []} | tool,
            common | {"event": "span_end", "id": step.tool_id},
        ]
    messages = [message for step in run.steps for message in step.messages]
    scores = {"match": {"value": "C" if run.passed else "I"}}
    yield {"id": run.id, "epoch": 1, "messages": messages, "scores": scores, "metadata": {}, "events": events}


def agent_economics_lab(run: Run) -> Iterator[Record]:
    for step in run.steps:
        common = {"task_id": f"task-{run.id * 2}", "timestamp": step.time, "status": "ok"}
        usage = {"input_tokens": step.fresh, "output_tokens": step.output, "cache_read_input_tokens": step.cached}
        yield common | {
            "event_id": f"model-{step.id * 4}",
            "event_type": "model",
            "name": "support.model",
            "model": step.model,
            "input_tokens": step.input,
            "output_tokens": step.output,
            "direct_cost_usd": step.cost,
            "arguments": {"price_card_id": "list@2026-07-01", "usage": usage},
        }
        yield common | {
            "event_id": f"tool-{step.tool_id * 4}",
            "event_type": "tool",
            "name": step.tool,
            "model": "",
            "input_tokens": 0,
            "output_tokens": 0,
            "direct_cost_usd": 0.002,
            "arguments": step.arguments,
        }


# The records of a run; and what opens and closes the one document around them, or None for JSON Lines.
FORMATS: dict[str, tuple[Callable[[Run], Iterator[Record]], tuple[str, str] | None]] = {
    "otel-genai": (otel_genai, None),
    "openinference": (openinference, ("[", "]")),
    "langfuse": (langfuse, ('{"data": [', "]}")),
    "langsmith": (langsmith, None),
    "claude-code": (claude_code, None),
    "litellm": (litellm, ("[", "]")),
    "inspect": (inspect, ('{"version": 2, "status": "success", "eval": {"run_id": "r"}, "samples": [', "]}")),
    "agent-economics-lab": (agent_economics_lab, ('{"policy": {}, "outcomes": [], "events": [', "]}")),
}


def write_export(folder: Path, name: str, size: int, seed: int = 1) -> tuple[Path, list[Run]]:
    """A file of at least `size` bytes, and the runs that it holds."""
    records_of, document = FORMATS[name]
    records: list[bytes] = []
    held = []
    for run in runs(seed):
        held.append(run)
        added = [json.dumps(record, ensure_ascii=False).encode() for record in records_of(run)]
        records += added
        if (size := size - sum(map(len, added))) <= 0:
            break
    path = folder / f"{name}.json{'' if document else 'l'}"
    opening, closing = document or ("", "\n")
    path.write_bytes(opening.encode() + (b",\n" if document else b"\n").join(records) + closing.encode())
    return path, held
