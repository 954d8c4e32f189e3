"""The visible traits of code, answers and episodes. Code is untrusted, so it is parsed and never run."""

import ast
import builtins
import math
import re
import warnings
from collections import Counter

DEFINITIONS = (ast.FunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom)
TOKEN = re.compile(r"\w+|[^\w\s]")
WORD = re.compile(r"\w+")
LIST_ITEM = re.compile(r"^ *(?:[-*•]|\d+[.)]) ", re.MULTILINE)
WRITES = ("book_", "cancel_", "send_", "update_")  # how the airline's tools that change its database begin


def familiarity(texts: list[str]) -> list[float]:
    """Return, for each text, the mean log frequency of its tokens among all the texts."""
    tokens = [TOKEN.findall(text) for text in texts]
    counts = Counter(token for found in tokens for token in found)
    total = counts.total()
    surprises = ([math.log(total / counts[token]) for token in found] or [math.log(total)] for found in tokens)
    return [round(-sum(surprise) / len(surprise), 2) for surprise in surprises]


def describe_code(prompt: str, completion: str, entry_point: str) -> dict[str, int]:
    """Return what can be seen of a solution without running it."""
    try:
        with warnings.catch_warnings(action="ignore"):
            statements = ast.parse(prompt + completion).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        statements = []
    functions = [node for node in statements if isinstance(node, ast.FunctionDef) and node.name == entry_point]
    nodes = list(ast.walk(functions[-1])) if functions else []
    kinds = Counter(type(node) for node in nodes)
    read = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    defined = {_name_defined(node) for statement in statements for node in ast.walk(statement)}
    return {
        "length": len(completion),
        "parses": int(bool(statements)),
        "returns": int(kinds[ast.Return] > 0),
        "loops": kinds[ast.For] + kinds[ast.While],
        "branches": kinds[ast.If],
        "comprehensions": kinds[ast.comprehension],
        "calls": kinds[ast.Call],
        "undefined": len(read - defined - set(dir(builtins))),
        "unused_arguments": len({node.arg for node in nodes if isinstance(node, ast.arg)} - read),
        "stray_statements": sum(not isinstance(node, DEFINITIONS) for node in statements),
        "comments": completion.count("#"),
        "docstring": int('"""' in completion),
        "prints": int("print(" in completion),
    }


def _name_defined(node: ast.AST) -> str:
    match node:
        case (
            ast.Name(id=name, ctx=ast.Store())
            | ast.arg(arg=name)
            | ast.FunctionDef(name=name)
            | ast.ClassDef(name=name)
        ):
            return name
        case ast.alias():
            return (node.asname or node.name).split(".")[0]
    return ""


def describe_answer(instruction: str, answer: str) -> dict[str, float]:
    """Return the surface of an answer."""
    asked, words = set(WORD.findall(instruction.lower())), WORD.findall(answer.lower())
    return {
        "length": len(answer),
        "lines": sum(bool(line.strip()) for line in answer.splitlines()),
        "list_items": len(LIST_ITEM.findall(answer)),
        "variety": round(len(set(words)) / max(len(words), 1), 2),
        "overlap": round(len(asked.intersection(words)) / max(len(asked), 1), 2),
        "full_stop": int(answer.rstrip().endswith((".", "!", "?"))),
    }


def describe_episode(messages: list[dict]) -> dict[str, int]:
    """Return what the transcript of an airline episode shows."""
    calls = [call["function"]["name"] for message in messages for call in message.get("tool_calls") or ()]
    return {
        "length": len(agent_text(messages)),
        "turns": sum(message["role"] == "user" for message in messages),
        "tool_calls": len(calls),
        "writes": sum(name.startswith(WRITES) for name in calls),
        "tool_errors": sum(
            message["role"] == "tool" and message["content"].startswith("Error") for message in messages
        ),
        "hand_off": int("transfer_to_human_agents" in calls),
    }


def agent_text(messages: list[dict]) -> str:
    """Return all that the agent said to the customer."""
    return "\n".join(
        message["content"] for message in messages if message["role"] == "assistant" and message["content"]
    )
