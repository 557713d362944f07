"""The logs of agent benchmarks, against their makers' published and stored results."""

import csv
import gzip
import json
import math
import zipfile
import zlib

import polars as pl
import pytest
import zstandard

from praxigram.errors import InputError
from praxigram.readers import read
from tests.readers.test_agent_logs import keys, put
from tests.readers.test_rl_logs import codes, unpack

SECRET = "sk-hunter2 hush"
CALLS = [
    {"role": "user", "content": SECRET},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"function": {"name": name, "arguments": SECRET}} for name in ("b", "a")],
    },
]
HEADER = {"status": "success", "eval": {"task": "t", "created": "2025-01-01", "model": "m"}}


def sample(name, value, **more):
    scores = {"match": {"value": value, "answer": SECRET}} if value is not None else None
    return {"id": name, "epoch": 1, "scores": scores, "messages": CALLS, **more}


def span(name, start, **attributes):
    attributes |= {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
    return {
        "traceId": "ab",
        "startTimeUnixNano": str(start * 10**9),
        "attributes": [{"key": k, "value": {"stringValue": v}} for k, v in attributes.items()],
    }


LOGS = {
    "inspect.json": HEADER | {"samples": [sample(1, "C")]},
    "tau.json": [{"task_id": 0, "reward": 1, "info": {"x": SECRET}, "traj": CALLS, "trial": 0}],
    "dojo.json": {"suite_name": "s", "pipeline_name": "p", "user_task_id": "user_task_0"}
    | {"messages": CALLS, "error": SECRET, "utility": False},
    "swe.traj": {"trajectory": [{"action": f"{x} {SECRET}"} for x in "ba"], "info": {}},
    "otlp.json": {
        "resourceSpans": [{"scopeSpans": [{"spans": [span("a", 2, x=SECRET), span("b", 1)]}]}]
    },
    "openai.json": CALLS,
    "anthropic.json": {
        "task": SECRET * 4,
        "messages": [
            {"role": "assistant", "content": [{"type": "tool_use", "name": x, "input": SECRET}]}
            for x in "ba"
        ],
    },
}


def load(tmp_path, content, name="log.json", **options):
    return read(put(tmp_path, name, json.dumps(content)), **options)


def rows(study, *columns):
    return study.table("scores").select(columns).rows()


def tools(study):
    return study.table("steps")["step"].to_list()


def mean_and_error(study):
    means = study.table("scores").group_by("task").agg(pl.mean("score"))["score"]
    return means.mean(), (means.std() or 0) / math.sqrt(len(means))


def test_tau_bench_gives_its_leaderboard(data):
    study = read(data / "agents/tau-bench-airline")
    wins = study.table("scores").group_by("task").agg(pl.sum("score"))["score"].cast(int)
    passes = [sum(math.comb(c, k) / math.comb(4, k) for c in wins) / 50 for k in (1, 2, 3, 4)]
    assert passes == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)
    assert mean_and_error(study)[1] == pytest.approx(0.05222, abs=1e-5)
    assert set(study.runs["operator"]) == {"gpt-4o"}
    assert "trial" not in study.runs.columns
    assert study.table("steps").select("task", "run").n_unique() == 200 - 18


def test_agentdojo_gives_its_18_published_rates(data, tmp_path):
    scores = read(unpack(data / "agents/agentdojo/runs.tar.gz", tmp_path)).table("scores")
    table = csv.DictReader((data / "agents/agentdojo/published.csv").read_text().splitlines())
    published = {
        f"{row['Model']}-{row['Defense']}".removesuffix("-None"): [
            float(row[key][:-1]) / 100
            for key in ("Utility", "Utility under attack", "Targeted ASR")
        ]
        for row in table
        if row["Attack"] == "important_instructions"
    }
    assert scores["operator"].n_unique() == 6
    for (operator,), own in scores.group_by("operator"):
        calm, attacked = (own.filter(category=c) for c in ("no attack", "important_instructions"))
        rates = [calm["score"].mean(), attacked["score"].mean(), own["attack_success"].mean()]
        assert rates == pytest.approx(published[operator], abs=5e-5)


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("log_streaming.eval", (0.75, 0.25)),
        ("*mj7khq*", (0.8, 0.1333)),
        ("*popularity.json", (0.6667, 0.3333)),
        ("*no-samples.json", (0.6667, 0.3333)),
        ("*security-guide.json", (1, 0)),
        ("*browser.json", (1, 0)),
    ],
)
def test_inspect_matches_its_stored_results(data, name, stored):
    study = read(next((data / "agents/inspect-logs").glob(name)))
    assert mean_and_error(study) == pytest.approx(stored, abs=5e-5)


def test_lm_eval_matches_its_stored_results(data, tmp_path):
    study = read(unpack(data / "agents/pythia-lm-eval/evals.tar.gz", tmp_path))
    last = study.table("scores").filter(operator="EleutherAI/pythia-v1.1-12b", timestep=143000)
    found = {task: pair for task, *pair in last.select("task", "score", "stderr").rows()}
    assert found["lambada_openai"] == pytest.approx([0.7046, 0.0064], abs=5e-5)
    assert found["winogrande"] == pytest.approx([0.6393, 0.0135], abs=5e-5)
    assert (study.runs.height, len(codes(study)["no_score"])) == (3 * 65, 22)


def test_a_call_that_was_answered_with_an_error_has_that_status(tmp_path):
    uses = [{"type": "tool_use", "id": name, "name": name} for name in "abc"]
    answers = [
        {"type": "tool_result", "tool_use_id": name, "is_error": name == "c", "content": SECRET}
        for name in "cab"
    ]
    messages = [{"role": "assistant", "content": uses}, {"role": "user", "content": answers}]
    (tmp_path / "chat.json").write_text(json.dumps({"messages": messages}))
    assert read(tmp_path).table("steps")["status"].to_list() == ["ok", "ok", "error"]


def test_tau_benchs_errors_are_those_that_its_tools_gave(data):
    path = data / "agents/tau-bench-airline/gpt-4o-airline.json.gz"
    answers = (m for run in json.loads(gzip.decompress(path.read_bytes())) for m in run["traj"])
    names = [m["name"] for m in answers if m["role"] == "tool" and m["content"][:5] == "Error"]
    assert names
    assert read(path).table("steps").filter(status="error")["step"].to_list() == names


def test_real_traces_give_their_tool_calls_in_order(data):
    paths = sorted((data / "agents/otel-traces").glob("*.json"))
    assert len(paths) == 7
    for path in paths:
        names = [span["name"].split() for span in json.loads(path.read_text())["spans"]]
        assert tools(read(path)) == [name for kind, name in names if kind == "execute_tool"]
    study = read(data / "agents/swe-agent/swe-agent__test-repo-i1.traj")
    assert tools(study) == ["find_file", "open", "edit", "python", "submit"]
    assert study.runs.select("status", "cost").rows() == [("ok", 0.53839)]


@pytest.mark.parametrize("name", LOGS)
def test_tool_names_are_kept_in_order_and_no_text(tmp_path, name):
    study = load(tmp_path, LOGS[name], name)
    assert tools(study) == ["b", "a"]
    kept = [study.notes, study.omissions, [table.rows() for table in study.tables.values()]]
    assert "hunter2" not in repr(kept)


def test_text_in_place_of_a_name_is_not_kept(tmp_path):
    log = {"trajectory": [{"action": "KEY=hunter2 make"}, {"action": "./hunter2.sh"}]}
    assert tools(load(tmp_path, log, "a.traj")) == ["bash", "bash"]
    chat = [{"role": "assistant", "content": "", "function_call": {"name": SECRET}}]
    assert tools(load(tmp_path, chat)) == ["(invalid name)"]


def test_inspects_endings_and_costs(tmp_path):
    late, usage = {"type": "time"}, {"a": {"total_cost": 1}, "b": {"total_cost": 0.5}}
    samples = [
        sample(1, "P", model_usage=usage),
        sample(2, None, error={"message": SECRET}),
        sample(3, "I", limit=late),
        sample(4, "C", limit=late),
        sample(5, None, error={"message": "CancelledError()"}),
    ]
    study = load(tmp_path, HEADER | {"samples": samples})
    assert rows(study, "score", "status", "cost") == [
        (0.5, "ok", 1.5),
        (None, "error", None),
        (0, "timeout", None),
        (1, "ok", None),
    ]
    assert codes(study) == {"cancelled": ("log.json, t/5, epoch 1",)}


def test_a_retry_counts_once_and_other_settings_apart(tmp_path):
    for name, value, spec in (
        ("a", "I", {"task_id": "x"}),
        ("b", "C", {"task_id": "x", "created": "2025-02-02"}),
        ("c", "P", {"task_id": "y", "task_args": {"hint": SECRET}}),
        ("d", "I", {"task_id": "z"}),
    ):
        log = HEADER | {"eval": HEADER["eval"] | spec, "samples": [sample(1, value)]}
        put(tmp_path, f"{name}.json", json.dumps(log))
    study = read(tmp_path)
    assert rows(study, "operator", "run", "score") == [
        ("m", "1", 1),
        ("m (setup 2)", "1", 0.5),
        ("m", "1 (2)", 0),
    ]
    assert codes(study) == {"duplicate": ("a.json",)}


def zstandard_zip(path, members, stated=len):
    """Python's zipfile cannot write Zstandard before 3.14, so its directory is changed after."""
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            plain = json.dumps(content).encode()
            archive.writestr(name, zstandard.compress(plain[:9]) + zstandard.compress(plain[9:]))
            entry = archive.getinfo(name)
            entry.compress_type, entry.file_size, entry.CRC = 93, stated(plain), zlib.crc32(plain)
    return path


def test_an_archive_in_zstandard_and_its_limits(tmp_path):
    members = {"_journal/start.json": HEADER, "samples/1_epoch_1.json": sample(1, "C")}
    path = tmp_path / "log.eval"
    assert rows(read(zstandard_zip(path, members)), "task", "score") == [("t/1", 1)]
    with pytest.raises(InputError, match="damaged"):
        read(zstandard_zip(path, members, lambda _: 5))
    with pytest.raises(InputError, match="limit"):
        read(zstandard_zip(path, members, lambda _: 2**30))


def test_tau_benchs_domains_stay_apart_and_its_crashes_count(tmp_path):
    for domain, time in (("Airline", "0101120000"), ("Retail", "0101130000")):
        policy = [{"role": "system", "content": f"# {domain} agent policy"}]
        results = [
            {"task_id": 0, "reward": 0, "info": {"error": SECRET}, "traj": [], "trial": 0},
            {"task_id": 0, "reward": 1, "info": {}, "traj": policy, "trial": 1},
        ]
        put(tmp_path, f"act-m_range_0--1_{time}.json", json.dumps(results))
    assert rows(read(tmp_path), "operator", "task", "status") == [
        ("act-m", f"{domain}/0", status)
        for domain in ("airline", "retail")
        for status in ("error", "ok")
    ]


def test_agentdojos_attack_as_the_score(tmp_path):
    attack = {"attack_type": "direct", "injection_task_id": "injection_task_1", "security": True}
    put(tmp_path, "a.json", json.dumps(LOGS["dojo.json"] | attack))
    put(tmp_path, "b.json", json.dumps(LOGS["dojo.json"] | {"user_task_id": "injection_task_1"}))
    study = read(tmp_path, columns={"score": "attack_success"})
    assert rows(study, "task", "score") == [("s/user_task_0/direct/injection_task_1", 1)]
    assert "In direct, attack_success is 100.00% for p." in study.notes
    assert codes(study) == {"injection_task": ("b.json",)}
    with pytest.raises(InputError, match="'attack_success'"):
        read(tmp_path, columns={"score": "hijacked"})


def test_lm_evals_later_layout(tmp_path):
    def stored(name, value, how="none"):
        return {f"{name},{how}": value, f"{name}_stderr,{how}": value / 10}

    log = {
        "results": {
            "mmlu": stored("acc", 0.5),
            "law": {"alias": " - law", **stored("acc_norm", 0.1), **stored("acc", 0.5)},
            "gsm8k": stored("exact_match", 0.2, "strict") | stored("exact_match", 0.4, "loose"),
        },
        "group_subtasks": {"mmlu": ["law"], "gsm8k": []},
        "config": {"model_args": f"api_key={SECRET},model=m"},
    }
    assert rows(load(tmp_path, log), "operator", "task", "category", "score", "stderr") == [
        ("m", "gsm8k", None, 0.2, 0.02),
        ("m", "law", "mmlu", 0.5, 0.05),
    ]
    chosen = load(tmp_path, log, columns={"score": "exact_match,loose"})
    assert rows(chosen, "task", "score") == [("gsm8k", 0.4)]


def test_scored_chats_keep_the_runs_that_call_no_tool(tmp_path):
    chats = [
        {"model": "m", "task_id": 7.0, "trial": n, "reward": n, "messages": CALLS[: n + 1]}
        for n in (0, 1)
    ]
    study = read(put(tmp_path, "chats.jsonl", "\n".join(map(json.dumps, chats))))
    assert keys(study) == [("m", "7", "0"), ("m", "7", "1")]
    assert rows(study, "score") == [(0,), (1,)]


def lm_eval_run(folder, model, answers, date="2025-01-02T03-04-05.678"):
    """One evaluation of gsm_8k under two filters, laid out as version 0.4 saves it."""
    mean = sum(answers) / len(answers)
    error = math.sqrt(mean * (1 - mean) / (len(answers) - 1))
    stored = {"exact_match,strict": mean, "exact_match_stderr,strict": error}
    results = {
        "results": {"gsm_8k": stored | {"exact_match,loose": 1}},
        "config": {"model_args": f"pretrained={model}"},
    }
    lines = [
        {"doc_id": n, "doc": {"q": SECRET}, "filter": how, "exact_match": right}
        for how, own in (("strict", answers), ("loose", [1] * len(answers)))
        for n, right in enumerate(own)
    ]
    put(folder, f"results_{date}.json", json.dumps(results))
    return put(folder, f"samples_gsm_8k_{date}.jsonl", "\n".join(map(json.dumps, lines)))


def test_lm_evals_questions_take_the_place_of_their_accuracy(tmp_path):
    alone = lm_eval_run(tmp_path / "org__a", "org/a", [1, 0, 0, 0])
    lm_eval_run(tmp_path / "other", "org/b", [1, 1, 0, 1])
    study = read(tmp_path)
    assert rows(study, "operator", "task", "category", "score") == [
        (model, f"gsm_8k/{n}", "gsm_8k", right)
        for model, answers in (("org/a", [1, 0, 0, 0]), ("org/b", [1, 1, 0, 1]))
        for n, right in enumerate(answers)
    ]
    assert not study.omissions
    assert rows(read(alone), "operator", "score") == [("org/a", s) for s in (1, 0, 0, 0)]
    loose = read(tmp_path, columns={"score": "exact_match,loose"})
    assert rows(loose, "score") == [(1,)] * 8


@pytest.mark.parametrize("lines", [0, 2])
def test_lm_evals_stored_accuracies_count_if_samples_are_absent_or_cut(tmp_path, lines):
    lm_eval_run(tmp_path / "a", "a", [1, 0, 0, 0])
    path = lm_eval_run(tmp_path / "b", "b", [1, 0, 1, 0])  # Its first half has the same mean.
    path.write_text("\n".join(path.read_text().splitlines()[:lines]))
    study = read(tmp_path)
    assert rows(study, "operator", "task", "score") == [("a", "gsm_8k", 0.25), ("b", "gsm_8k", 0.5)]
    assert "samples_log" in codes(study)


def trajectory(folder, task, ending="submitted"):
    put(folder, f"{task}.traj", json.dumps({"trajectory": [], "info": {"exit_status": ending}}))


def verdicts(resolved, submitted):
    counts = {"submitted_instances": len(submitted), "resolved_instances": len(resolved)}
    ids = {"submitted_ids": [*submitted], "resolved_ids": [*resolved], "incomplete_ids": ["z"]}
    return json.dumps(counts | ids)


def test_swe_benchs_results_score_the_agent_that_they_name(tmp_path):
    for agent in ("one", "two", "unjudged"):
        trajectory(tmp_path / agent / "a", "a", "submitted (exit_error)")
        trajectory(tmp_path / agent / "b", "b")
    put(tmp_path / "one", "results.json", verdicts("a", "abc"))
    put(tmp_path, "org__model.two.json", verdicts("b", "ab"))
    put(tmp_path, "three.x.json", verdicts("", "a"))
    study = read(tmp_path)
    assert sorted(rows(study, "operator", "task", "score", "status")) == [
        ("one", "a", 1, "ok"),
        ("one", "b", 0, "ok"),
        ("one", "c", 0, "ok"),
        ("three.x", "a", 0, "ok"),
        ("two", "a", 0, "error"),
        ("two", "b", 1, "ok"),
    ]
    assert study.runs.filter(operator="unjudged").height == 2


@pytest.mark.parametrize(("resolved", "scores"), [("a", [1, 0, 0]), ("ax", [1, 0])])
def test_a_submission_to_swe_benchs_leaderboard(tmp_path, resolved, scores):
    for task in "ab":
        trajectory(tmp_path / "mine/trajs", task)
    results = {"no_generation": ["c"], "no_logs": [], "resolved": [*resolved]}
    put(tmp_path / "mine/results", "results.json", json.dumps(results))
    assert rows(read(tmp_path), "operator", "score") == [("mine", score) for score in scores]


def test_mini_swe_agents_two_forms(tmp_path):
    messages = [
        {"role": "user", "content": "```bash\nexample\n```"},
        {"role": "assistant", "content": f"{SECRET}\n```bash\ncd /testbed && grep x\n```"},
        {"role": "assistant", "content": "```bash\none\n```\n```bash\ntwo\n```"},
        {"object": "response", "extra": {"actions": [{"command": f"sed {SECRET}"}]}},
    ]
    info = {"model_stats": {"instance_cost": 0.5}, "exit_status": "TimeExceeded"}
    study = load(tmp_path / "mini/t-1", {"info": info, "messages": messages}, "t-1.traj.json")
    assert tools(study) == ["grep", "sed"]
    assert study.runs["operator", "task", "status", "cost"].rows() == [
        ("mini", "t-1", "timeout", 0.5)
    ]


def test_tau2_bench_keeps_the_agents_calls_and_cost(tmp_path):
    info = {
        "num_trials": 2,
        "user_info": {"llm": "u"},
        "agent_info": {"llm": "m", "llm_args": {"api_key": SECRET}},
        "environment_info": {"domain_name": "telecom"},
    }
    said = [{"role": role, "tool_calls": [{"name": role}]} for role in ("user", "assistant")]
    simulations = [
        {
            "task_id": "7",
            "trial": 0,
            "reward_info": {"reward": 1},
            "agent_cost": 2,
            "messages": said,
        },
        {"task_id": "7", "trial": 1, "termination_reason": "infrastructure_error"},
    ]
    study = load(tmp_path, {"info": info, "simulations": simulations})
    assert rows(study, "operator", "task", "score", "status", "cost") == [
        ("m", "telecom/7", 1, "ok", 2),
        ("m", "telecom/7", None, "error", None),
    ]
    assert tools(study) == ["assistant"]


@pytest.mark.parametrize("whole", [False, True])
def test_the_responses_apis_built_in_tools_are_steps(tmp_path, whole):
    items = [
        {"type": "function_call", "call_id": "1", "name": "b", "arguments": SECRET},
        {"type": "function_call_output", "call_id": "1", "output": SECRET},
        {"type": "web_search_call", "action": {"query": SECRET}},
        {"type": "mcp_call", "name": "a"},
    ]
    log = [{"object": "response", "output": items}] if whole else items
    assert tools(load(tmp_path, log)) == ["b", "web_search", "a"]


def test_inspects_lost_samples_are_pointed_out(tmp_path):
    study = load(tmp_path, HEADER | {"results": {"total_samples": 2}, "samples": [sample(1, "C")]})
    assert "log.json has 1 run, fewer than its results count." in study.notes


@pytest.mark.parametrize("prompt", [SECRET, "密" * 60])
def test_a_prompt_is_no_name_of_a_task(tmp_path, prompt):
    study = load(tmp_path, {"task": prompt, "messages": CALLS})
    assert study.runs["task"].to_list() == ["unnamed"]


def test_lm_eval_keeps_to_its_first_filter_and_its_first_metric(tmp_path):
    results = {
        "sorted": {"acc,a": 0.1, "acc,z": 0.2, "acc_stderr,z": 0},
        "blank": {"acc,none": math.nan, "acc_norm,none": 0.5},
    }
    configs = {"sorted": {"filter_list": [{"name": "z"}, {"name": "a"}]}}
    study = load(tmp_path, {"results": results, "configs": configs})
    assert (rows(study, "task", "score"), codes(study)) == (
        [("sorted", 0.2)],
        {"no_score": ("blank",)},
    )
