"""JSON and YAML documents, parsed without loss and checked against their models."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, TypeVar, get_args

from pydantic import BaseModel, RootModel, ValidationError

from assurance.errors import Problem, Refusal, quoted
from assurance.reading.files import EvidenceFile
from assurance.reading.limits import DEFAULT_LIMITS, Limits
from assurance.reading.spelling import tidy

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

Model = TypeVar("Model", bound=BaseModel)

MAX_DOCUMENT_BYTES = 16 * 1024**2
MAX_YAML_VALUES = 200_000  # Aliases let a small file stand for any number of values.
YAML_NULLS = ("", "~", "null", "Null", "NULL")


def read_document(file: EvidenceFile, limits: Limits = DEFAULT_LIMITS) -> Any:
    """The file's content. Numbers, and YAML's other scalars, stay text until a model says what they are."""
    if file.size > MAX_DOCUMENT_BYTES:
        message = f"A document can have at most {MAX_DOCUMENT_BYTES:,} bytes."
        raise Refusal(Problem(message, file.name, code="over_limit"))
    if not (data := file.utf8()).strip():
        raise Refusal(Problem("This file is empty. Save it again, or remove it.", file.name, code="empty_file"))
    if file.suffix == ".json" or (file.suffix not in (".yaml", ".yml") and data.lstrip().startswith((b"{", b"["))):
        return tidied(_parse_json(data, file.name, limits), file.name)
    return tidied(_parse_yaml(data, file.name, limits), file.name)


def tidied(content: Any, file: str) -> Any:
    if isinstance(content, dict):
        return _unique_keys([(tidy(key), tidied(value, file)) for key, value in content.items()], file)
    if isinstance(content, list):
        return [tidied(item, file) for item in content]
    return tidy(content) if isinstance(content, str) else content


def check_depth(data: bytes, limits: Limits, file: str | None) -> None:
    """Refuse JSON, or JSON Lines, that is nested past the limit."""
    if b"\\" in data:
        data = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = data.translate(bytes.maketrans(b"{}", b"[]"), bytes(set(range(256)) - set(b'"[]{}')))
    brackets = b"".join(marks.replace(b'""', b"").split(b'"')[::2])
    if b"[" * (limits.max_json_depth + 1) in brackets:
        raise limits.refusal("max_json_depth", file)
    # Each pass removes the innermost level.
    for _ in range(limits.max_json_depth):
        if b"[]" not in brackets:
            return
        brackets = brackets.replace(b"[]", b"")
    if b"[]" in brackets:
        raise limits.refusal("max_json_depth", file)


def _unique_keys(pairs: list[tuple[str, Any]], file: str) -> dict[str, Any]:
    if len(content := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise Refusal(Problem(f"The key {quoted(key)} is given twice. Keep one.", file, code="repeated_key"))
    return content


def _parse_json(data: bytes, file: str, limits: Limits) -> Any:
    check_depth(data, limits, file)
    try:
        return json.loads(
            data.decode(),
            parse_float=str,
            parse_int=str,
            parse_constant=str,
            object_pairs_hook=lambda pairs: _unique_keys(pairs, file),
        )
    except json.JSONDecodeError as error:
        message = f"This is not valid JSON: {error.msg.removesuffix(' at')} at character {error.colno} of the line."
        raise Refusal(Problem(message, file, error.lineno, code="unreadable_file")) from error


def _parse_yaml(data: bytes, file: str, limits: Limits) -> Any:
    import yaml

    values = 0

    def content(node: yaml.Node, depth: int) -> Any:
        nonlocal values
        if (values := values + 1) > MAX_YAML_VALUES:
            raise Refusal(Problem(f"This has more than {MAX_YAML_VALUES:,} values.", file, code="over_limit"))
        if isinstance(node, yaml.ScalarNode):
            return None if node.style is None and node.value in YAML_NULLS else node.value
        limits.check("max_json_depth", depth, file)
        if isinstance(node, yaml.SequenceNode):
            return [content(item, depth + 1) for item in node.value]
        own = _unique_keys([(str(content(key, depth + 1)), content(item, depth + 1)) for key, item in node.value], file)
        bases = own.pop("<<", [])
        for base in bases if isinstance(bases, list) else [bases]:
            own = {**base, **own} if isinstance(base, dict) else {"<<": base, **own}
        return own

    try:
        root = yaml.compose(data.decode().replace("\u00a0", " "), yaml.BaseLoader)
        return root and content(root, 1)
    except RecursionError as error:
        raise limits.refusal("max_json_depth", file) from error
    except yaml.YAMLError as error:
        mark, reason = getattr(error, "problem_mark", None), getattr(error, "problem", "it has a control character")
        problem = Problem(f"This is not valid YAML: {reason}.", file, mark and mark.line + 1, code="unreadable_file")
        raise Refusal(problem) from error


def validate(model: type[Model], content: Any, file: str | None = None) -> Model:
    try:
        return model.model_validate(content)
    except ValidationError as error:
        details = error.errors(include_url=False)
        raise Refusal(_problem(model, detail, file) for detail in details) from error


def _problem(model: type[BaseModel], error: "ErrorDetails", file: str | None) -> Problem:
    path, value = error["loc"], error["input"]
    key = ".".join(quoted(part).strip("`") for part in path) or None
    if error["type"] == "extra_forbidden":
        from difflib import get_close_matches

        known = _keys_at(model, path[:-1])
        nearest = get_close_matches(str(path[-1])[:200].lower(), known, n=1, cutoff=0)
        advice = f" The nearest known key is `{nearest[0]}`." if nearest else ""
        return Problem(f"This key is not known.{advice}", file, column=key, code="unknown_key")
    if error["type"] == "missing":
        return Problem("This key is missing. Add it.", file, column=key, code="missing_key")
    reason = error["msg"].removeprefix("Value error, ").replace("Input should", "It should")
    if error["type"] in ("model_type", "dict_type"):
        reason = "It should be an object of keys and values"
    elif error["type"] in ("decimal_type", "decimal_parsing"):
        reason = "It should be a plain number, such as 1250.5"
    elif error["type"] in ("int_type", "int_parsing"):
        reason = "It should be a whole number"
    elif error["type"] == "tuple_type":
        reason = "It should be a list"
    elif error["type"].startswith("date_"):
        reason = "Write a date as year-month-day, such as 2026-07-31"
    elif error["type"] == "less_than_equal" and error["ctx"]["le"] == 1:
        reason = "It should be between 0 and 1: write 80% as 0.8"
    shown = (
        ""
        if isinstance(value, dict | list | BaseModel)
        else f"{quoted('null' if value is None else value)} cannot be used. "
    )
    return Problem(f"{shown}{reason}.", file, column=key, code="bad_value")


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, RootModel):
        yield from _models_in(annotation.model_fields["root"].annotation)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _keys_at(model: type[BaseModel], path: tuple[int | str, ...]) -> list[str]:
    model = next(_models_in(model))
    for part in path:
        if field := model.model_fields.get(str(part)):
            model = next(_models_in(field.annotation), model)
    return list(model.model_fields)
