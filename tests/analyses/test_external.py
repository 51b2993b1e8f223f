import psutil
import pytest

from revimp.errors import InputError

START = """import sys
seeds, out = sys.argv[1].split(','), open(sys.argv[2], 'w')
print('quantity,seed,value', file=out)
"""


@pytest.fixture
def run_script(analyse):
    def run(body, *extra, **options):
        script = START + body
        analysis = {"kind": "command", "command": ["{python}", "s.py", "{seeds}", "{output}", *extra], **options}
        return analyse(None, jobs=2, seeds={"others": 6}, files={"s.py": script}, analyses={"own": analysis})

    return run


def test_random_and_fixed_values(run_script):
    found = run_script("print('fixed,,7', *(f'twice,{s},{2 * int(s)}' for s in seeds), sep='\\n', file=out)")
    assert found["twice"].values.tolist() == [2, 4, 6, 8, 10, 12]
    assert (found["fixed"].seeds, found["fixed"].median) == (None, 7)


def test_the_source_s_seed_is_the_only_one_given(run_script):
    found = run_script("print(f'q,{seeds[0]},{sys.argv[1]}', file=out)", seed=1234)
    assert (found["q"].seeds, found["q"].median) == (None, 1234)


def test_arguments_meet_no_shell(run_script):
    odd = ["; rm", "$x_1$", "{x}", "a|b"]
    assert run_script(f"print('same,,', int(sys.argv[3:] == {odd!r}), file=out)", *odd)["same"].median == 1


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("print('so far so good'); sys.exit(3)", "status 3. Its log ends:\nso far so good"),
        ("print(f'q,{seeds[0]},1', file=out)", "'q' has no value for seed 5"),
        ("print(*(f'q,{s},nan' for s in seeds), sep='\\n', file=out)", "'q' is nan under seed 1"),
        ("print('q,,high', file=out)", "line 2 of its output"),
        ("print(f'q,,{seeds[0]}', file=out)", "more than one value"),
        ("pass", "needs rows|no rows|empty"),
    ],
)
def test_bad_output_is_an_error(run_script, body, message):
    with pytest.raises(InputError, match=message):
        run_script(body)


def test_a_time_out_stops_the_program_and_its_children(run_script):
    body = "import subprocess\nchild = subprocess.Popen(['sleep', '60'])\nprint(child.pid, flush=True)\nchild.wait()"
    with pytest.raises(InputError, match="stopped after 2 seconds") as raised:
        run_script(body, timeout=2)
    pid = int(str(raised.value).split()[-1])
    assert not any(
        each.pid == pid and each.info["status"] in ("running", "sleeping") for each in psutil.process_iter(["status"])
    )


def test_a_missing_program_is_named(analyse):
    with pytest.raises(InputError, match="cannot start 'no-such-program'"):
        analyse(
            None, analyses={"own": {"kind": "command", "command": ["no-such-program", "{output}"], "random": False}}
        )
