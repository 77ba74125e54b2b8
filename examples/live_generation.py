"""Is a quantized copy of a small language model worse at arithmetic? Stops as soon as it is known.

    pip install torch transformers
    python examples/live_generation.py [--bits 4] [--problems 500] [--model NAME_OR_FOLDER]

The first run downloads the model from Hugging Face. The exit status is 3 if the copy is worse.
"""

import argparse
import copy
import operator
import random
import re
import sys
from functools import partial

from stepprobe_stream import RunComparison, Step, TraceTracker, judge_steps

WEIGHTS_PER_SCALE = 64
OPERATIONS = {"+": operator.add, "-": operator.sub, "*": operator.mul}
EQUATION = re.compile(r"(-?\d+) *([-+*]) *(-?\d+) *= *(-?\d+)")


def make_problem(rng):
    """The right steps of a random chain of operations, each as (left, sign, right, result)."""
    steps, left = [], rng.randint(2, 9)
    for _ in range(2):
        sign = rng.choice("+-" if left > 9 else "+*")
        right = rng.randint(2, 3 if sign == "*" else 5)
        steps.append((left, sign, right, left := OPERATIONS[sign](left, right)))
    return steps


def question(problem):
    moves = ", then ".join(f"{sign} {right}" for _, sign, right, _ in problem)
    return f"Start with {problem[0][0]}, then {moves}.\n"


def worked_example(problem):
    lines = [f"{left} {sign} {right} = {result}\n" for left, sign, right, result in problem]
    return f"{question(problem)}{''.join(lines)}Answer: {problem[-1][-1]}\n\n"


def error_in(line, right_step):
    """The type of error in a line that should have been `right_step`, or None."""
    written = EQUATION.fullmatch(line)
    if written is None or right_step is None:
        return "off script"
    left, sign, right, result = int(written[1]), written[2], int(written[3]), int(written[4])
    if (sign, right) != right_step[1:3]:
        return "misread"
    if OPERATIONS[sign](left, right) != result:
        return "arithmetic"
    return None if left == right_step[0] else "carried"


def quantized(model, bits):
    """A copy whose layers' weights are rounded to the nearest of 2 ** bits levels."""
    rounded = copy.deepcopy(model)
    for weights in rounded.model.layers.parameters():
        if weights.ndim == 2:
            runs = weights.view(-1, WEIGHTS_PER_SCALE)
            low, high = runs.aminmax(dim=1, keepdim=True)
            gap = (high - low).clamp(min=1e-9) / (2**bits - 1)
            runs.copy_(((runs - low) / gap).round() * gap + low)
    return rounded


def generate(model, tokenizer, prompt, lines):
    """The model's next lines as (text, logprob) pairs, as a server would stream them."""
    ids, cache = tokenizer(prompt, return_tensors="pt").input_ids, None
    for _ in range(20 * lines):
        output = model(ids, past_key_values=cache, logits_to_keep=1)
        logprob, token = output.logits[0, -1].log_softmax(-1).max(-1)
        yield (text := tokenizer.decode(token)), logprob.item()
        lines -= text.count("\n")
        if lines <= 0:
            return
        ids, cache = token.view(1, 1), output.past_key_values


def solve(traces, problem, tokens):
    """Judge and log each step as it arrives. An exception aborts the trace."""
    right_steps = iter(problem)

    def judge(line):
        error = error_in(line, next(right_steps, None))
        print(f"  {line[:18]:<18} {error or 'right':<10}", end="", flush=True)
        return Step(error is None, error_type=error)

    with traces.open() as trace:
        last_number = re.findall(r"-?\d+", judge_steps(tokens, trace, judge))[-1:]
        trace.finish(last_number == [str(problem[-1][-1])])
    print()
    return trace


def compare(original, rounded, most_problems):
    """Each of the two turns a prompt and a number of lines into tokens."""
    rng, runs = random.Random(0), RunComparison(margin=0.05)
    examples = "".join(worked_example(make_problem(rng)) for _ in range(4))
    traces = {"original": TraceTracker(), "quantized": TraceTracker()}
    for number in range(most_problems):
        problem = make_problem(rng)
        prompt = examples + question(problem)
        print(question(problem), end="")
        runs.baseline(number, solve(traces["original"], problem, original(prompt, len(problem))))
        runs.candidate(number, solve(traces["quantized"], problem, rounded(prompt, len(problem))))
        if runs.verdict:
            break
    print(f"\n{runs.report()}\n")
    for name, run in traces.items():
        print(f"{name}: step Brier {run.step_calibration.brier:.3f}, errors {run.error_type_dist}")
    return runs


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--bits", type=int, default=4)
    parser.add_argument("--problems", type=int, default=500, help="at most")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    options = parser.parse_args()

    from transformers import AutoModelForCausalLM, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(options.model)
    model = AutoModelForCausalLM.from_pretrained(options.model).float().requires_grad_(False)
    both = [partial(generate, each, tokenizer) for each in (model, quantized(model, options.bits))]
    return 3 if compare(*both, options.problems).verdict == "worse" else 0


if __name__ == "__main__":
    sys.exit(main())
