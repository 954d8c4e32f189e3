"""Scripts for a benchmark's own interpreter, which has no driftlab.

`worker` runs one of the others. Each has an `Adapter`, made from the benchmark's options, with:

- `describe()`: its `tasks` (id, question and usual model calls), `rules` and `version`, and the `folders` that
  it reads; perhaps the names of its `traits`, `options` to add once confined, and a `proof`: a task and a right reply;
- `prepare(task)`: trusted work that is worth keeping between plays;
- `play(task, say)`: the benchmark's own run and check of a task. `say(chat, speaker)` returns a model's reply.
"""
