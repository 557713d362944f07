"""Transcripts of tool-using agents: tau-bench and tau2-bench, AgentDojo and plain chats."""

import re
from pathlib import Path

from praxigram.errors import InputError
from praxigram.readers.batches import LogFile
from praxigram.readers.folder_names import folders_of, printable, stem
from praxigram.readers.harnesses.runs import ERROR, OK, TIMEOUT, UNNAMED, Log, Run
from praxigram.readers.harnesses.values import (
    Object,
    digest,
    label,
    number,
    objects,
    opening,
    part,
    records_of,
    tool_calls,
    tool_errors,
)
from praxigram.study.omission import Omission
from praxigram.study.schema import SCHEMAS

TAU_NOTE = "In tau-bench's results, each trial is a run."
DOJO_NOTE = (
    "In AgentDojo's logs, the score is utility. A user's task counts once without attack and once "
    "for each injection, and together these are one cluster. "
    "attack_success is the attacker's result, of which less is better."
)
CHAT_NOTE = "Each chat is a run, and its tool calls are its steps."

_DOMAIN = re.compile(r"(?<![a-z])(airline|retail)(?![a-z])", re.I)
_TAU_EXTRAS = re.compile(r"[-_](airline|retail)(?![a-z])|_range_\d+--?\d+|_\d{10}$")
_ROLES = ("system", "developer", "user", "assistant", "tool")
_CHAT_KEYS = {
    "operator": ("operator", "agent", "model"),
    "task": ("task_id", "instance_id", "task"),
    "run": ("run", "run_id", "trial", "epoch", "seed"),
    "score": ("score", "reward", "success", "resolved"),
    "cost": ("cost",),
    "category": ("category",),
}
_CHAT_READ = {"messages", "status", "error"}.union(*_CHAT_KEYS.values())
_ID = re.compile(r"[!-~]{1,200}|.{1,40}")  # Under `task`, some logs have the whole prompt.


def is_tau_bench(path: Path) -> bool:
    """Whether a file holds the results of tau-bench or tau2-bench."""
    first = opening(path)
    return {"task_id", "reward", "info", "traj"} <= first.keys() or _is_tau2(first)


def tau_bench(file: LogFile[str | None]) -> Log:
    """A run for each task and trial. The logged cost is the simulated user's, and is not kept."""
    if _is_tau2(opening(file.path)):
        return _tau2(records_of(file)[0], file.name)
    results = records_of(file, "task_id", "reward")
    name = printable(stem(file.path))
    # Both domains number their tasks from 0. The policy's title says which this is.
    titles = (label(m.get("content"))[:40] for r in results for m in objects(r.get("traj"))[:1])
    match = next(filter(None, map(_DOMAIN.search, (*titles, name))), None)
    domain = match[1].lower() if match else None
    return Log(
        [
            Run(
                _TAU_EXTRAS.sub("", name) or name,
                "/".join(filter(None, (domain, label(result["task_id"])))),
                label(result.get("trial"), 0),
                number(result["reward"]),
                ERROR if "error" in part(result, "info") else OK,
                category=domain,
                tools=tool_calls(result.get("traj")),
                errors=tool_errors(result.get("traj")),
            )
            for result in results
        ]
    )


def _is_tau2(first: Object) -> bool:
    return {"num_trials", "user_info"} <= part(first, "info").keys()


def _tau2(results: Object, name: str) -> Log:
    info = part(results, "info")
    agent, user = part(info, "agent_info"), part(info, "user_info")
    domain = label(part(info, "environment_info").get("domain_name"))
    runs = []
    # Where each simulation has a file of its own, the index has their results.
    for own in objects(results.get("simulations") or results.get("simulation_index")):
        ending = label(own.get("termination_reason"))
        # The simulated user may have tools too.
        said = [
            m
            for m in objects(own.get("messages"))
            if "user" not in (m.get("role"), m.get("requestor"))
        ]
        runs.append(
            Run(
                label(agent.get("llm"), agent.get("implementation"), UNNAMED),
                "/".join(filter(None, (domain, label(own.get("task_id"), UNNAMED)))),
                label(own.get("trial"), 0),
                number(part(own, "reward_info").get("reward", own.get("reward"))),
                ERROR if ending.endswith("_error") else TIMEOUT if ending == TIMEOUT else OK,
                number(own.get("agent_cost")),
                domain or None,
                tools=tool_calls(said),
                errors=tool_errors(said),
            )
        )
    if not runs:
        raise InputError(f"{name} holds no simulations. Check that its run finished.")
    return Log(
        runs, setup=digest(agent.get("implementation"), agent.get("llm_args"), user.get("llm"))
    )


def is_agentdojo(path: Path) -> bool:
    """Whether a file is AgentDojo's log of one run."""
    return {"suite_name", "pipeline_name", "user_task_id"} <= opening(path).keys()


def agentdojo(file: LogFile[str | None]) -> Log:
    """Its run. AgentDojo's `security` is true where the attack succeeded."""
    runs = []
    for log in records_of(file, "suite_name", "pipeline_name", "user_task_id", "utility"):
        task, attack = label(log["user_task_id"]), label(log.get("attack_type"))
        if task.startswith("injection_task"):
            reason = "it only tries whether an attacker's goal can be reached"
            file.omissions.append(Omission("run", reason, (file.name,), "injection_task"))
            continue
        parts = (label(log["suite_name"]), task, attack, label(log.get("injection_task_id")))
        utility, hijacked = number(log["utility"]), number(log.get("security")) if attack else None
        runs.append(
            Run(
                label(log["pipeline_name"]),
                "/".join(filter(None, parts)),
                "1",
                utility,
                ERROR if log.get("error") and not utility else OK,
                category=attack or "no attack",
                cluster="/".join(parts[:2]),
                tools=tool_calls(log.get("messages")),
                errors=tool_errors(log.get("messages")),
                measures={"utility": utility, "attack_success": hijacked},
            )
        )
    return Log(runs)


def is_chat(path: Path) -> bool:
    """Whether a file starts with a message, or with an object that has `messages`."""
    first = {} if stem(path).lower() in SCHEMAS else opening(path)
    return any(map(_is_message, (first, *objects(first.get("messages")))))


def chats(file: LogFile[str | None]) -> Log:
    """A run for each object with `messages`, or one for a file of bare messages."""
    records = records_of(file)
    if not any("messages" in record for record in records):
        records = [{"messages": records}]
    name, runs = printable(stem(Path(file.name))), []
    folder = (UNNAMED, *folders_of(file.path.parent))[-1]
    for place, record in enumerate(records, 1):
        if not isinstance(record.get("messages"), list):
            raise InputError(f"{file.name}, record {place} has no messages, as the others do.")
        said = {
            native: next(
                (text for key in keys if _ID.fullmatch(text := label(record.get(key)))), ""
            )
            for native, keys in _CHAT_KEYS.items()
        }
        if not label(record.get("task_id"), record.get("instance_id")) and any(
            said["task"] == label(message.get("content")) for message in objects(record["messages"])
        ):
            said["task"] = ""  # It is a short prompt.
        scores = (number(record.get(key)) for key in _CHAT_KEYS["score"])
        status = label(record.get("status")).lower()
        runs.append(
            Run(
                said["operator"] or folder,
                said["task"] or UNNAMED,
                said["run"] or (f"{name}/{place}" if len(records) > 1 else name),
                next((score for score in scores if score is not None), None),
                status if status in (ERROR, TIMEOUT) else ERROR if record.get("error") else OK,
                number(said["cost"]),
                said["category"] or None,
                tools=tool_calls(record["messages"]),
                errors=tool_errors(record["messages"]),
                measures={k: number(v) for k, v in record.items() if k == file.about},
            )
        )
    keys = dict.fromkeys(key for record in records for key in record)
    if unread := tuple(label(key) for key in keys if key not in (*_CHAT_READ, file.about)):
        file.omissions.append(Omission("column", "not read in a chat", unread, "unused_column"))
    return Log(runs)


def _is_message(value: Object) -> bool:
    if value.get("object") == "response" or {"type", "call_id", "arguments"} <= value.keys():
        return True  # of OpenAI's Responses API
    return value.get("role") in _ROLES and not {"content", "tool_calls"}.isdisjoint(value)
