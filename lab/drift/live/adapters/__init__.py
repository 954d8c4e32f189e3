"""Scripts for a benchmark's own interpreter, which has no driftlab.

`worker` runs one of the others. Each has an `Adapter`, made from the benchmark's options, with:

- `describe()`: its `tasks` (id, question and usual number of model calls), its `rules` and `version`, the `folders` that it reads,
  the names of its `traits`, `options` to add when it is confined,
  and perhaps a `proof`: a task and its right reply;
- `prepare(task)`: trusted work that is worth keeping between plays;
- `play(task, say)`: the benchmark's own run and check of a task. `say(chat, speaker)` returns a model's reply.
"""
