"""Every public function and method has an explicit signature, and a NumPy-style docstring that matches it."""

import doctest
import inspect
import re

import pytest

import estimators
from scripts.api_reference import build, pages

MEMBERS = [member for page in pages().values() for member in page.members.values()]
FUNCTIONS = [member for member in MEMBERS if member.kind == "function"]
CLASSES = [member for member in MEMBERS if member.kind == "class"]
METHODS = [
    member
    for kind in CLASSES
    for member in kind.own_members
    if member.kind == "function" and not member.name.startswith("_")
]
# What these take is open by nature: dotted keys, and the keys of `run`.
OPEN_ENDED = {"simstudy.run": ["**overrides"], "simstudy.solve": ["**settings"]}


def by_name(members):
    return pytest.mark.parametrize("member", members, ids=lambda member: member.fullname)


def sections(target):
    parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(target) or "", flags=re.MULTILINE)
    return {"Summary": parts[0].strip(), **dict(zip(parts[1::2], parts[2::2], strict=True))}


def documented_parameters(target):
    lines = re.findall(r"^\S[^:\n]*", sections(target).get("Parameters", ""), re.MULTILINE)
    return sorted(name.strip() for line in lines for name in line.split(","))


def parameters(target):
    stars = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    found = inspect.signature(target).parameters.values()
    return sorted(stars.get(each.kind, "") + each.name for each in found if each.name != "self")


@by_name(FUNCTIONS + METHODS)
def test_a_docstring_matches_an_explicit_signature(member):
    assert [name for name in parameters(member.obj) if "*" in name] == OPEN_ENDED.get(member.fullname, [])
    assert sections(member.obj)["Summary"]
    assert documented_parameters(member.obj) == parameters(member.obj)
    if parameters(member.obj) and inspect.signature(member.obj).return_annotation is not None:
        assert "Returns" in sections(member.obj)


@by_name(FUNCTIONS)
def test_a_function_has_an_example(member):
    assert ">>>" in sections(member.obj).get("Examples", "")


@by_name([member for member in FUNCTIONS + CLASSES if member.modulename.startswith("estimators")])
def test_the_numerical_examples_print_what_they_show(member):
    names = vars(estimators) | vars(inspect.getmodule(member.obj)) | {"estimators": estimators}
    examples = doctest.DocTestParser().get_doctest(member.obj.__doc__, names, member.fullname, None, None)
    assert doctest.DocTestRunner(verbose=False).run(examples).failed == 0


@by_name(CLASSES)
def test_a_class_is_described(member):
    assert member.obj.__doc__
    if "Parameters" in sections(member.obj):
        assert documented_parameters(member.obj) == parameters(member.obj)


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_reference_has_every_public_name(tmp_path):
    assert build(tmp_path).exists()
    for name, page in pages().items():
        html = (tmp_path / f"{name.replace('.', '/')}.html").read_text(encoding="utf-8")
        assert [member for member in page.members if f'id="{member}"' not in html] == []
