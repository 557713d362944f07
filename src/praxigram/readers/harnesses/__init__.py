"""Logs of agent benchmarks: scores, status and cost, and the names of the tools that were called.

Transcripts are untrusted and may hold secrets. No message, argument, answer or error text is kept.
"""

from praxigram.readers.harnesses import inspect_ai, lm_eval, spans, swe_agent, transcripts
from praxigram.readers.harnesses.runs import Harness

# Plain chats are last, since the others hold chats too.
HARNESSES = {
    "inspect": Harness(inspect_ai.recognises, inspect_ai.load, inspect_ai.NOTE),
    "tau-bench": Harness(transcripts.is_tau_bench, transcripts.tau_bench, transcripts.TAU_NOTE),
    "agentdojo": Harness(
        transcripts.is_agentdojo, transcripts.agentdojo, transcripts.DOJO_NOTE, "attack_success"
    ),
    "lm-eval": Harness(lm_eval.recognises, lm_eval.load, lm_eval.NOTE, join=lm_eval.join),
    "swe-agent": Harness(swe_agent.recognises, swe_agent.load, swe_agent.NOTE, join=swe_agent.join),
    "otel": Harness(spans.recognises, spans.load, spans.NOTE),
    "chat": Harness(transcripts.is_chat, transcripts.chats, transcripts.CHAT_NOTE),
}
