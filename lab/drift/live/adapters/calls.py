"""BFCL-V4 in its prompting mode, by bfcl-eval's own prompts, turns and checkers."""

import json
import os
import sys
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any
from unittest.mock import Mock

NAME = "model"
RULES = "An answer calls functions as [name(parameter=value, ...), ...], or says in words that none of them fits."
CALLS_A_TURN = 3


class Adapter:
    patience = 30

    def __init__(self, parts: list[str]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        os.environ["BFCL_PROJECT_ROOT"] = self._scratch.name
        # Its list of models imports every provider's client, and its helper only writes the leaderboard.
        listed = Mock(MODEL_CONFIG_MAPPING={NAME: Mock(underscore_to_dot=False)})
        sys.modules["bfcl_eval.constants.model_config"] = listed
        sys.modules["bfcl_eval.eval_checker.eval_runner_helper"] = ModuleType("unused")
        from bfcl_eval.eval_checker import eval_runner as bfcl

        offline = [*bfcl.SINGLE_TURN_CATEGORY, *bfcl.MULTI_TURN_CATEGORY]
        groups = {name: own for name, own in bfcl.TEST_COLLECTION_MAPPING.items() if set(own) <= set(offline)}
        if unknown := set(parts) - {*offline, *groups}:
            raise ValueError(
                f"it has no offline category {min(unknown)!r}; choose from: {', '.join([*offline, *groups])}"
            )
        self._bfcl, self._entries = bfcl, {}
        for category in bfcl.parse_test_category_argument(parts) or offline:
            shown = bfcl.load_dataset_entry(category)
            plain = bfcl.load_dataset_entry(category, include_language_specific_hint=False)
            open_ended = bfcl.is_relevance_or_irrelevance(category)
            truths = [{}] * len(shown) if open_ended else bfcl.load_ground_truth_entry(category)
            for entry, checked, truth in zip(shown, plain, truths, strict=True):
                self._entries[entry["id"]] = category, entry, checked, truth.get("ground_truth")

    def describe(self) -> dict[str, Any]:
        tasks = []
        for id, (category, entry, _, _) in self._entries.items():
            long = self._bfcl.is_multi_turn(category)
            functions = [function["name"] if long else function for function in entry["function"]]
            asked = "\n".join(message["content"] for message in entry["question"][0])
            calls = CALLS_A_TURN * len(entry["question"]) if long else 1
            tasks.append((id, f"Functions: {json.dumps(functions)}\n{asked}", calls))
        folder = str(Path(self._bfcl.__file__).parents[1])
        return {
            "tasks": tasks,
            "rules": RULES,
            "version": version("bfcl-eval"),
            "folders": [folder],
            "traits": ["calls", "unknown_functions"],
        }

    def prepare(self, task: str) -> None:
        """Nothing is worth keeping."""

    def play(self, task: str, say: Callable[..., str]) -> dict[str, Any]:
        bfcl, (category, entry, checked, truth) = self._bfcl, self._entries[task]
        handler, known = _handler(say), {function["name"] for function in entry["function"]}
        result, _ = handler.inference(entry, include_input_log=False, exclude_state_log=True)
        language = "JAVA" if bfcl.is_java(category) else "JAVASCRIPT" if bfcl.is_js(category) else "PYTHON"
        written, about = bfcl.ReturnFormat[language], (checked, NAME, category)
        if bfcl.is_multi_turn(category):
            found = bfcl._evaluate_single_multi_turn_entry(handler, task, result, truth, *about)
        elif truth is None:
            found = bfcl._evaluate_single_relevance_entry(handler, task, result, *about)
        else:
            found = bfcl._evaluate_single_ast_entry(
                handler, task, result, truth, *about, bfcl.Language[language], written
            )
        replies = [result] if isinstance(result, str) else [reply for turn in result for reply in turn]
        called = [name for reply in replies for name in _called(handler, reply, written)]
        return {
            "passed": found["valid"],
            "traits": {"calls": len(called), "unknown_functions": len(set(called) - known)},
        }


def _called(handler: Any, reply: str, language: Any) -> list[str]:
    try:
        return [name for call in handler.decode_ast(reply, language, False) for name in call]
    except Exception:  # bfcl-eval's way of saying that a reply is no call
        return []


def _handler(say: Callable[..., str]) -> Any:
    from bfcl_eval.model_handler import utils
    from bfcl_eval.model_handler.base_handler import BaseHandler

    def grown(chat: dict[str, Any], *messages: dict[str, str]) -> dict[str, Any]:
        return {"messages": [*chat["messages"], *messages]}

    class Handler(BaseHandler):
        decode_ast = staticmethod(utils.default_decode_ast_prompting)
        decode_execute = staticmethod(utils.default_decode_execute_prompting)

        def _pre_query_processing_prompting(self, entry: Any) -> Any:
            turns = entry["question"]
            turns[0] = utils.system_prompt_pre_processing_chat_model(turns[0], entry["function"], entry["id"])
            return {"messages": []}

        def _query_prompting(self, chat: Any) -> Any:
            return say(chat["messages"]), 0

        def _parse_query_response_prompting(self, reply: str) -> Any:
            return {"model_responses": reply, "input_token": 0, "output_token": 0}

        def add_first_turn_message_prompting(self, chat: Any, messages: Any) -> Any:
            return grown(chat, *messages)

        _add_next_turn_user_message_prompting = add_first_turn_message_prompting

        def _add_assistant_message_prompting(self, chat: Any, reply: Any) -> Any:
            return grown(chat, {"role": "assistant", "content": reply["model_responses"]})

        def _add_execution_results_prompting(self, chat: Any, results: Any, reply: Any) -> Any:
            return grown(
                chat, {"role": "user", "content": utils.format_execution_results_prompting(chat, results, reply)}
            )

    return Handler(NAME, 0, NAME, is_fc_model=False)
