"""tau2-bench, by its own agent, simulated user, tools and reward. Tools are called in text, so any model can play."""

import json
import os
import re
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

DOMAINS = ("airline", "retail", "telecom")
USUAL_CALLS = 25  # of the agent and the user together
TOOLS = (
    '\n\nTo use a tool, reply with nothing but <tool_call>{{"name": ..., "arguments": {{...}}}}</tool_call>. '
    "Its result will come in <tool_response>. The tools:\n{}"
)
CALL = re.compile(r"<tool_call>(.*?)(?:</tool_call>|\Z)", re.DOTALL)


class Adapter:
    patience = 60

    def __init__(self, parts: list[str]) -> None:
        os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or importing it downloads a price list
        from tau2 import runner

        if len(parts) > 1 or (domain := parts[0] if parts else DOMAINS[0]) not in DOMAINS:
            raise ValueError(f"name one of its domains: {', '.join(DOMAINS)}")
        self._domain, self._environment = domain, runner.build_environment(domain)
        self._tasks = {f"{domain}/{task.id}": task for task in runner.get_tasks(domain, "base") if _checkable(task)}

    def describe(self) -> dict[str, Any]:
        import tau2
        from tau2.utils import DATA_DIR

        tasks = [(id, f"Serve a customer of the {self._domain} company.", USUAL_CALLS) for id in self._tasks]
        rules = (
            f"An answer is an agent's dialogue with a customer, under this policy:\n{self._environment.get_policy()}"
        )
        folders = [str(Path(tau2.__file__).parent), str(DATA_DIR)]
        return {
            "tasks": tasks,
            "rules": rules,
            "version": version("tau2"),
            "folders": folders,
            "traits": ["calls", "tool_errors"],
        }

    def prepare(self, task: str) -> None:
        """The environment is built once, as each play changes only its own fork's."""

    def play(self, task: str, say: Callable[..., str]) -> dict[str, Any]:
        from tau2 import config, runner
        from tau2.agent import llm_agent
        from tau2.orchestrator.orchestrator import Orchestrator
        from tau2.user import user_simulator

        llm_agent.generate, user_simulator.generate = _generator(say, "model"), _generator(say, "user")
        environment, own = self._environment, self._tasks[task]
        agent = runner.build_agent("llm_agent", environment, llm="model", task=own)
        user = runner.build_user("user_simulator", environment, own, llm="model")
        played = runner.run_simulation(
            Orchestrator(self._domain, agent, user, environment, own, max_steps=config.DEFAULT_MAX_STEPS)
        )
        results = [message for message in played.messages if message.role == "tool"]
        traits = {"calls": len(results), "tool_errors": sum(result.error for result in results)}
        return {"passed": played.reward_info.reward == 1, "traits": traits}


def _checkable(task: Any) -> bool:
    """Whether a task's reward comes without asking yet another model."""
    criteria = task.evaluation_criteria
    return not (criteria.nl_assertions and "NL_ASSERTION" in criteria.reward_basis)


def _generator(say: Callable[..., str], speaker: str) -> Callable[..., Any]:
    from tau2.data_model.message import AssistantMessage, ToolCall

    def generate(messages: list[Any], tools: list[Any] | None = None, **_: Any) -> Any:
        chat = [_plain(message) for message in messages]
        if tools:
            chat[0]["content"] += TOOLS.format("\n".join(json.dumps(tool.openai_schema["function"]) for tool in tools))
        reply = say(chat, speaker)
        calls = [
            ToolCall(id=f"call_{len(messages)}_{at}", **_call(text)) for at, text in enumerate(CALL.findall(reply))
        ]
        return AssistantMessage(role="assistant", content=None if calls else reply or "...", tool_calls=calls or None)

    return generate


def _call(text: str) -> dict[str, Any]:
    try:
        found = json.loads(text)
        return {"name": str(found["name"]), "arguments": dict(found.get("arguments") or {})}
    except (ValueError, LookupError, TypeError):
        return {"name": "(not JSON with a name and arguments)", "arguments": {}}  # answered as an unknown tool


def _plain(message: Any) -> dict[str, str]:
    if message.role == "tool":
        return {"role": "user", "content": f"<tool_response>{message.content}</tool_response>"}
    calls = [{"name": call.name, "arguments": call.arguments} for call in getattr(message, "tool_calls", None) or []]
    return {
        "role": message.role,
        "content": "".join(f"<tool_call>{json.dumps(own)}</tool_call>" for own in calls) or message.content,
    }
