"""The words at the top and the foot of --help."""

OVERVIEW = """\
Tells you, while a model runs, whether its confidence is honest and where its reasoning breaks.

  stepprobe-stream demo
  stepprobe-stream forecasts games.csv --p prob --outcome won
  stepprobe-stream traces fp16.jsonl q4.jsonl --baseline fp16
  stepprobe-stream COMMAND --help"""

EXAMPLES = {
    "forecasts": """

  stepprobe-stream forecasts games.csv --p prob --outcome won --plot games.png
  ./duel-loop | stepprobe-stream forecasts --fail-on miscalibration
  stepprobe-stream forecasts app.log --follow --state app.state --prometheus 9464""",
    "multiclass": """

  stepprobe-stream multiclass lm_eval_results/
  stepprobe-stream multiclass answers.jsonl --p scores --scale logprob --outcome gold
  stepprobe-stream multiclass matches.csv --p home --p draw --p away --outcome result""",
    "traces": """

  stepprobe-stream traces run.jsonl --plot run.png
  ./generate-q4 | stepprobe-stream traces fp16.jsonl - --baseline fp16 --fail-on regression
  stepprobe-stream traces a.jsonl b.jsonl --by file --baseline a.jsonl --id item --outcome ok""",
    "compare": """

  stepprobe-stream compare games.csv --p elo --p vegas --outcome won""",
    "report": """

  stepprobe-stream report monday.json tuesday.json --save week.json
  stepprobe-stream report app.state --fail-on drift""",
}

EPILOG = """\
exit status: 0 all read, 1 some records rejected, 2 wrong usage or unreadable input,
3 --fail-on fired, 129, 130 or 143 ended by a signal, 141 stdout closed"""
