"""The logs of lmms-eval, Inspect and OpenAI's batches, as plain rows.

A harness's own scores and cleaned answers are ignored: the reply is read as the model wrote it.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from stepcot.core.errors import StepcotError
from stepcot.data.columns import Columns
from stepcot.data.conversations import read_conversation
from stepcot.data.layouts import label
from stepcot.data.options import ReadOptions
from stepcot.data.records import Record, read_records

Fields = dict[str, Any]

_ATTACHMENT = "attachment://"
_REMOVED = "<base64-data-removed>"


def read_log(path: Path, options: ReadOptions) -> Iterator[Record]:
    """The records of any data file. Those of a harness get the columns that stepcot reads."""
    records = read_records(path, options, "image" if options.question else "question")
    head = list(itertools.islice(records, 20))
    records = itertools.chain(head, records)
    if any("custom_id" in one.fields and "body" in one.fields for one in head):
        raise StepcotError(
            f"{path} holds a batch's requests: give its output, and this file as --requests."
        )
    if any(_is_batch_output(one.fields) for one in head):
        records = _batch(path, records, options)
    truths = _truths(options.truths) if options.truths else {}
    columns, matched = Columns(options.columns), False
    for record in map(_plain, records):
        if truths and (truth := truths.get(label(columns.value(record.fields, "id")))):
            record, matched = replace(record, fields=record.fields | truth), True
        if options.question and not record.error and not columns.find(record.fields, "question")[0]:
            asked = {columns.names["question"][0]: options.question}
            record = replace(record, fields=record.fields | asked)
        yield record
    if truths and not matched:
        raise StepcotError(f"No id of {options.truths} is that of a row of {path}.")


def _plain(record: Record) -> Record:
    fields = record.fields
    try:
        if "doc_id" in fields and fields.keys() & {"resps", "filtered_resps"}:
            return replace(record, fields=fields | _lmms_eval(fields))
        if fields.keys() >= {"id", "epoch", "input", "target"}:
            return replace(record, fields=_inspect(fields))
    except StepcotError as error:
        return Record(record.row, {}, str(error))
    except (LookupError, TypeError, AttributeError):
        return Record(record.row, {}, "It is not laid out as its harness writes a sample.")
    return record


def _lmms_eval(fields: Fields) -> Fields:
    """`resps` keeps the thinking, and is left out where `filtered_resps` is the same."""
    reply, doc = fields.get("resps") or fields.get("filtered_resps") or "", fields.get("doc") or {}
    while isinstance(reply, list):
        reply = reply[0] if reply else ""
    if not isinstance(reply, str):
        raise StepcotError("Its task compares likelihoods, so the model wrote no reply.")
    columns = Columns({})
    row = {field: columns.value(doc, field) for field in ("question", "choices", "type")}
    row |= {"question": fields["input"]} if fields.get("input") else {}
    row |= {"image": fields["input_media"]} if fields.get("input_media") else {}
    return row | {"id": fields["doc_id"], "answer": fields.get("target"), "reasoning": reply}


def _inspect(fields: Fields) -> Fields:
    if error := fields.get("error"):
        raise StepcotError(f"The harness failed on it: {str(error['message'])[:200]}")
    attachments = fields.get("attachments") or {}
    asked, turns, output = (
        _attached(fields.get(key), attachments) for key in ("input", "messages", "output")
    )
    asked = [{"role": "user", "content": asked}] if isinstance(asked, str) else asked
    if not (turns and turns[-1]["role"] == "assistant"):
        turns = [*(turns or asked), *(choice["message"] for choice in output["choices"][:1])]
    row = chat_row(turns)
    row |= {key: value for key, value in chat_row(asked).items() if key != "reasoning" and value}
    row |= {"answer": fields["target"], "model": output.get("model")}
    return row | {key: fields.get(key) for key in ("id", "choices", "metadata")}


def _attached(value: Any, attachments: Mapping[str, str]) -> Any:
    if isinstance(value, dict):
        return {key: _attached(inner, attachments) for key, inner in value.items()}
    if isinstance(value, list):
        return [_attached(inner, attachments) for inner in value]
    if isinstance(value, str) and value.startswith(_ATTACHMENT):
        return attachments.get(value.removeprefix(_ATTACHMENT), _REMOVED)
    return value


def chat_row(turns: Any) -> Fields:
    """Its last question with the reply. Those before it are examples, and so are their images."""
    if (chat := read_conversation(turns)) is None:
        raise StepcotError("It has no question.")
    last = chat[0][-1]
    images = [image for image in last.images or chat[1] if _REMOVED not in str(image)[:200]]
    row = {"question": last.question, "reasoning": last.reply}
    return row | {"image": images} if images else row


def _is_batch_output(fields: Fields) -> bool:
    return fields.keys() >= {"custom_id", "response"} and not isinstance(fields["response"], str)


def _batch(path: Path, outputs: Iterable[Record], options: ReadOptions) -> Iterator[Record]:
    """The replies are held, and the requests, which have the images, are read one at a time."""
    if options.requests is None:
        raise StepcotError(
            f"{path} is a batch's output, without questions: give its input as --requests FILE."
        )
    replies: dict[str, Record] = {}
    for record in outputs:
        if record.error:
            yield record
        else:
            replies[str(record.fields.get("custom_id"))] = _batch_reply(record)
    for request in read_records(options.requests.expanduser()):
        name, body = str(request.fields.get("custom_id")), request.fields.get("body")
        reply = replies.pop(name, None)
        if reply is None or not isinstance(body, dict):
            cause = request.error or f"The request {name[:60]!r} has no reply in the output."
            yield Record(request.row, {}, f"{options.requests.name}: {cause}")
        elif reply.error:
            yield reply
        else:
            try:
                row = chat_row([*body.get("messages", ()), reply.fields["message"]])
                yield Record(reply.row, row | {"id": name, "model": reply.fields["model"]})
            except (StepcotError, TypeError):
                yield Record(reply.row, {}, "Its request is not one for a chat completion.")
    for name, reply in replies.items():
        yield Record(reply.row, {}, f"{options.requests.name} has no request {name[:60]!r}.")


def _batch_reply(record: Record) -> Record:
    try:
        body = (record.fields["response"] or {}).get("body") or {}
        if error := record.fields.get("error") or body.get("error"):
            cause = error.get("message", error) if isinstance(error, dict) else error
            return Record(record.row, {}, f"Its request failed: {str(cause)[:200]}")
        message = body["choices"][0]["message"] | {"role": "assistant"}
        return Record(record.row, {"message": message, "model": body.get("model")})
    except (LookupError, TypeError, AttributeError):
        return Record(record.row, {}, "It holds no chat completion.")


def _truths(file: Path) -> dict[str, Fields]:
    columns, found = Columns({}), {}
    for record in read_records(file.expanduser(), needed="answer"):
        if record.error:
            raise StepcotError(f"{file}, row {record.row}: {record.error}")
        name, (column, truth) = (
            columns.value(record.fields, "id"),
            columns.find(record.fields, "answer"),
        )
        if column:
            found[label(name)] = {"answer": None, column: truth}
    if not found:
        raise StepcotError(f"{file} has no true answers: it needs the columns id and answer.")
    return found
