"""Each doubt is one error at every door, and each way out that it names gives the right answer."""

import ast
import json
import re
import shlex
from functools import partial

import numpy as np
import pytest
import satisfice as sf

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
LOWER, COST = {"minimize": True}, {"reward": "clicks", "trials": "views", "prices": "cost"}
TWICE = "arm,doc,filter,reward\n" + "".join(
    f"a,{i},{kind},{int(i % 20 < hits)}\n"
    for kind, hits in [("strict", 6), ("loose", 17)]
    for i in range(200)
)
MIXED = "arm,kind,reward\n" + "".join(f"a,wait,{398 + i % 5}\na,body,{98 + i % 5}\n" for i in range(50))
RUNNING = "arm,successes,trials\na,20,100\na,22,200\na,23,300\na,24,400\n"

# The log, its options, the line and column to blame, and the means that each way out should give, in order.
# None stands for a way out that needs a choice of the user's, such as an edit of the file.
DOUBTS = {
    "words": ("arm,reward,why\na,1,stop\na,2,length\na,0.3,error\n", LOWER, "line 4: .* 'why'", [[11], [1.1]]),
    "codes": ("arm,reward,http\na,2,200\na,1,503\n", LOWER, "line 3: .* 'http'", [[16], [1.5]]),
    "all failed": ("arm,reward,why\na,2,error\n", LOWER, "line 2: .* 'why'", [[30], [2]]),
    "a quote in a name": ("arm,reward,it's\na,2,it's ok\na,1,error\n", LOWER, 'line 3: .* "it\'s"', [[16], [1.5]]),
    "a second column": (
        "arm,reward,error,why\na,3,,stop\na,1,429,\na,2,,error\n",
        LOWER | {"failed": "error", "failure_as": 30}, "line 4: .* 'why'", [[21], [35 / 3]],
    ),
    "a second list": (
        "arm,reward,state,why\na,3,FIN,stop\na,1,BAD,\na,2,FIN,error\n",
        LOWER | {"failed": "state", "ok": ["FIN"], "failure_as": 30}, "line 4: .* 'why'", [[21], [35 / 3]],
    ),
    "a second harmless one": (
        "arm,reward,x,y\na,2,200,200\na,1,503,503\n", LOWER | {"harmless": "x"}, "line 3: .* 'y'", [[16], [1.5]],
    ),
    "a share of failures": (
        "arm,reward,n,error %\na,2,500,0.000%\nb,2,500,2.000%\n",
        LOWER | {"counts": "n"}, "line 3: .* 'error %'", [[2, 2.56], [2, 2]],
    ),
    "a code for a value": ("arm,reward\na,2.2\na,3.3\na,-1\n", LOWER, "line 4: .* 'reward'", [[35.5 / 3], [1.5]]),
    "a gap": ("eu,us\n1,2\n1,\n1,4\n", LOWER, "line 3: .* 'us'", [[1, 12], [1, 3]]),
    "one value for two tries": (
        'arm,reward,status\n"a:80, b:80",4,"502, 200"\nb:80,2,200\n',
        LOWER | {"failed": "status", "failure_as": 30}, "line 2: .* 'reward'", [None, [30, 3]],
    ),
    "scored twice": (TWICE, {}, "line 202: .* 'filter'", [[0.3], [0.575]]),
    "mixed measures": (MIXED, LOWER, "line \\d: .* 'kind'", [[65, "or", 100], [250]]),
    "sums without the name": (
        "arm,successes,trials\ncontrol,100,2000\nb,45,1000\nc,55,1000\n",
        {}, "line 2: .* 'arm'", [[0.045, 0.055], [0.05, 0.045, 0.055]],
    ),
    "the name without the sums": ("arm,reward\n" + "a,1\nTotal,3\n" * 50, {}, "line 3: .* 'arm'", [[1], [1, 3]]),
    "running totals": (RUNNING, {}, "line 3: .* 'trials'", [[0.06], [0.089]]),
    "a blank beside a 0": ("arm,successes,trials\na,0,10\na,,10\na,3,10\n", {}, "line 3: .* 'successes'", [None, [0.1]]),
    "too many successes": (
        "arm,clicks,views\na,1,10\na,2,10\na,12,10\n", COST | {"prices": None}, "line 4: .* 'clicks'", [None, [0.5]],
    ),
    "an unused count": ("arm,reward,n\na,1,1\na,0,99\n", {}, "line 3: .* 'n'", [[0.01, "or", 0.01], [0.5]]),
    "a count with a foreign name": (
        "arm,reward,Anzahl\na,1,10\na,0,90\nb,1,90\nb,0,10\n", {}, "line 2: .* 'Anzahl'",
        [[0.1, 0.9, "or", 0.01, 0.01], [0.5, 0.5]],
    ),
    "a count that may be none": (
        "arm,reward,count,user\na,1,3,x\na,1,1,y\na,0,1,z\n", {}, "line 2: .* 'count'", [[0.8], [2 / 3]],
    ),
    "two spellings": ("arm,reward\neu,1\nEU,0\n", {}, "line 3: .* 'arm'", [None, [1, 0]]),
    "failures with no name": (
        "arm,x,reward\n" + "".join(f"a,{'AB'[i % 4 == 0]},{2 + i % 3 if i % 4 else 0.1}\n" for i in range(120)),
        LOWER, "line 2: .* 'x'", [[9.75, "or", 3], [2.275]],
    ),
    "a comma in a fine cell": ('arm,reward,x\na,2,"fin, vite"\na,1,error\n', LOWER, "line 3: .* 'x'", [[16], [1.5]]),
    "a share of successes": (
        "arm,reward,n,success_rate\na,2,500,1\nb,2,500,0.98\n",
        LOWER | {"counts": "n"}, "line 3: .* 'success_rate'", [[2, 2.56], [2, 2]],
    ),
    "a share that would fail most calls": (
        "arm,reward,n,x\na,2,100,0.9\n",
        LOWER | {"counts": "n", "failed": "x", "failure_as": 30}, "line 2: .* 'x'", [None, [27.2]],
    ),
    "a subtotal": ("arm,successes,trials\na,1,70\na,9,30\na,10,100\n", {}, "line 4: .* 'trials'", [None, [0.1]]),
    "a row of sums": ("eu,us\n" + "1.5,2.5\n" * 6 + "9,15\n", {}, "line 8: .* 'eu'", [None, [18 / 7, 30 / 7]]),
    "two units": ("arm,reward,x\na,1,s\nb,400,ms\n", {}, "line 2: .* 'x'", [None, [1, 400]]),
    "no arm": ("arm,reward\na,1\n,5\n", {}, "line 3: .* 'arm'", [None, [1]]),
    "an arm of two lines": ('arm,reward\n"a\nb",1\n', {}, "line 2: .* 'arm'", [None, [1]]),
    "a stray quote": ('arm,reward,x\na,1,"5\na,2,y\na,3,7"\n', {}, "line 2: .* 'x'", [None, [1]]),
}  # fmt: skip
_OPTION = re.compile(r""" (\w+)=('[^']*'|"[^"]*"|\[.*?\]|\{.*?\}|True|(?=,|$))""")


def ways_out(message):
    """The remedy and the dismissal, each as its alternatives."""
    remedies = message.rpartition("; ")[2].split(", or, if that is harmless,")
    return [[" " + alternative for alternative in remedy.split(", or ")] for remedy in remedies]


def as_flags(options):
    for key, value in options.items():
        flag = "--" + key.replace("_", "-")
        items = value if isinstance(value, list) else [] if value is None else [value]
        yield from [flag] if value is True else (part for item in items for part in (flag, str(item)))


@pytest.fixture(params=["python", "command", "experiment"])
def attempt(request, write, cli):
    """Reads a log, with the options that some words name on top of its own. It gives the means, or the error."""

    def python(path, options, words):
        more = {key: ast.literal_eval(value or "30") for key, value in _OPTION.findall(words)}
        try:
            return sf.Problem.from_log(path, 1, **options | more).means.tolist()
        except ValueError as error:
            return str(error)

    def command(path, options, words):
        found = re.findall(
            r"--[\w-]+(?: (?:'[^']*'|\\')+)?", words.replace("--failure-as", "--failure-as '30'")
        )
        more = shlex.split(" ".join(found))
        kept = {key: value for key, value in options.items() if "--" + key.replace("_", "-") not in more}
        sizes = ["--level", 1, "--horizon", 5, "--runs", 2]
        return shown(cli("run", path, *sizes, *as_flags(kept), *more, "--json"))

    def experiment(path, options, words):
        found = re.findall(
            r'(\w+) = ("[^"]*"|\[.*?\]|\{.*?\}|true)', words.replace("failure_as=", 'failure_as = "?"')
        )
        keys = {key: json.dumps(value) for key, value in options.items() if value is not None} | dict(found)
        lines = [f"{key} = {value}".replace('"?"', "30") for key, value in keys.items()]
        head = 'horizon = 5\nruns = 2\npolicies = "ucb1"\n[problem]\nlog = "log.csv"\nlevel = 1\n'
        return shown(cli("run", write(head + "\n".join(lines), "e.toml"), "--json"))

    def shown(result):
        status, out, errors = result
        return errors.strip() if status else list(json.loads(out)["arms"].values())

    return {"python": python, "command": command, "experiment": experiment}[request.param]


@pytest.mark.parametrize("case", DOUBTS)
def test_each_way_out_works(write, attempt, case):
    content, options, blame, expected = DOUBTS[case]
    message = attempt(path := write(content), options, "")
    assert re.search(blame, message)
    for alternatives, means in zip(ways_out(message), expected, strict=True):
        if means is not None:
            found = [x for words in alternatives for x in ("or", *attempt(path, options, words))]
            assert found[1:] == pytest.approx(means)


@pytest.mark.parametrize("case", DOUBTS)
def test_every_door_gives_the_same_error(write, case):
    content, options, blame, _ = DOUBTS[case]
    messages = set()
    for door in (sf.advise, sf.Problem.from_log, partial(sf.Agent.from_log, "ucb1")):
        with pytest.raises(ValueError, match=blame) as caught:
            door(write(content), 1, **options)
        messages.add(str(caught.value))
    assert len(messages) == 1


def test_every_door_names_a_mistyped_option_before_it_reads(tmp_path):
    for door in (sf.advise, sf.Problem.from_log, partial(sf.Agent.from_log, "ucb1")):
        with pytest.raises(ValueError, match=r"option 'rewards' \(did you mean 'reward'"):
            door(tmp_path / "missing.csv", 1, rewards="ms")


@pytest.mark.parametrize(
    ("content", "options", "means"),
    [
        ("arm,latency_s\na,1\n", {}, [1]),
        ("arm,reward\na,1\n", LOWER | {"failure_as": 30}, [1]),
        ("eu,us\n1,2\n", LOWER | {"failure_as": 30}, [1, 2]),
        ("arm,reward\na,2\na,\n", LOWER | {"failure_as": 30}, [16]),
        ("arm,reward\na,2\na,timeout\n", LOWER | {"failure_as": 30}, [16]),
        ("arm,clicks,views,cost\na,1,10,5\nb,1,20,7\n", COST, [0.1, 0.05]),
    ],
    ids=["direction", "failure_as", "failure_as, wide", "a missing value", "a word", "prices"],
)
def test_the_last_option_that_an_error_names_settles_it(write, attempt, content, options, means):
    message = attempt(path := write(content), options, "")
    assert attempt(path, options, " " + message.rpartition(" or")[2]) == pytest.approx(means)


@pytest.mark.parametrize("command", ["run --horizon 5 --runs 2", "identify --budget 5 --runs 2", "advise"])
def test_every_command_has_the_flag_that_settles_a_price(write, cli, command):
    path = write("arm,clicks,views,cost\na,1,10,5\nb,1,20,7\n")
    arguments = [*command.split(), path, "--level", 0.1, *as_flags(COST)]
    assert "--price-per 'row'" in cli(*arguments)[2]
    status, out, _ = cli(*arguments, "--price-per", "row")
    assert status == 0
    assert "each price is its row's total" in " ".join(out.split())


def test_remedies_that_replace_an_option(read):
    averages = "arm,mean_ms,n\na,240.5,1000\na,250.5,3000\n"
    with pytest.raises(
        ValueError, match=r"line 2: .* give counts='n' in place of trials, .* harmless='mean_ms'"
    ):
        read(averages, trials="n", **LOWER)
    assert read(averages, counts="n", **LOWER).means == 248
    assert read(averages, trials="n", harmless="mean_ms", **LOWER).means == pytest.approx(491 / 4000)
    with pytest.raises(ValueError, match=r"line 2: .* without within, .* harmless='mean_ms'"):
        read(averages, counts="n", within=245, **LOWER)
    assert read(averages, counts="n", within=245, harmless="mean_ms", **LOWER).means == 0.25


@pytest.mark.parametrize(("column", "rows"), [("spend", 1), ("cost", 1), ("x", 4)])
def test_a_total_that_is_given_as_the_value_of_one_call(read, column, rows):
    content = f"arm,{column},n\n" + "".join(f"a,{0.251 * n},{n}\n" for n in [300, 100, 700, 200][:rows])
    with pytest.raises(
        ValueError, match=rf"line 2: .* give trials='n' in place of counts, .* harmless='{column}'"
    ):
        read(content, counts="n", **LOWER)
    assert read(content, trials="n", **LOWER).means == pytest.approx(0.251)
    assert read(content, counts="n", harmless=column, **LOWER).means > 25


def test_a_harmless_column_must_exist(read):
    with pytest.raises(ValueError, match=r"unknown column 'stats'.*did you mean 'status'"):
        read("arm,reward,status\na,1,200\n", harmless="stats")
    assert np.isclose(read("arm,reward,Status Code\na,1,500\n", harmless=["status_code"]).means, 1)
