"""Codes as people and Windows save them."""

import json
import unicodedata
from pathlib import Path

import pytest

import closurekit

SOURCE = "café = 2\nthé = café + 3\nz = 2*thé"
FORMATS = ["affine", "trace", "json", "ccl-core", "ccl-min", "prose"]

HARMLESS = {
    "byte-order mark": lambda code: code.encode("utf-8-sig"),
    "CRLF": lambda code: f"{code}\n".replace("\n", "\r\n").encode(),
    "CR": lambda code: f"{code}\n".replace("\n", "\r").encode(),
    "tabs": lambda code: ("\t" + code.replace(" ", "\t").replace("\n", " \n\t")).encode(),
    "no-break spaces": lambda code: code.replace(" ", "\xa0").encode(),
    "blank lines": lambda code: f"\n \n{code}\n\n".encode(),
    "combining accents": lambda code: unicodedata.normalize("NFD", code).encode(),
}


def scored(cli, format, saved):
    Path("code").write_bytes(saved(closurekit.convert(SOURCE, to=format, goal="z")))
    Path("source.eq").write_bytes(HARMLESS["byte-order mark"](SOURCE))
    return json.loads(cli("score", "code", "-f", format, "-r", "source.eq", "--json").stdout)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("way", HARMLESS)
def test_harmless_ways_give_the_clean_result(cli, format, way):
    result = scored(cli, format, HARMLESS[way])
    assert (result["verdict"], result["diagnostics"]) == ("exact", [])


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("encoding", "cause"), [("utf-16", "UTF-16"), ("cp1252", "Windows-1252")])
def test_other_encodings_are_named(cli, format, encoding, cause):
    result = scored(cli, format, lambda code: code.encode(encoding))
    (found,) = result["diagnostics"]
    assert (result["verdict"], found["code"]) == ("unscored", "encoding") and cause in found["message"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("x = 2".encode("utf-16-le"), "UTF-16"),
        ("\ufeffx = 2", "byte-order mark"),
        ("x = 5 – 2", "for a minus"),
        ("x\u200b = 2", "ZERO WIDTH SPACE"),
        ("x = 1 000", "without spaces"),
        ("x = $5", "currency"),
        ("1. x = 5", "list numbers"),
        ("x = \ud800", "surrogate"),
    ],
)
def test_what_is_ambiguous_gets_its_cause(code, cause):
    assert cause in closurekit.check(code).diagnostics[0].message


def test_line_ends_are_charged_and_the_mark_is_not():
    assert closurekit.count(b"\xef\xbb\xbfx=1\r\n") == 5
