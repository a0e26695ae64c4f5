"""`check` on folders, and its GitHub annotations."""

import json

import pytest


@pytest.fixture(autouse=True)
def project(tmp_path):
    files = {
        "b.eq": "x = 1",
        "deep/a.CCLM": "x=",
        "README.md": "No code.",
        "notes.txt": "",
        ".git/c.eq": "",
        "empty/.d.eq": "",
    }
    for name, text in files.items():
        (tmp_path / "codes" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "codes" / name).write_text(text)
    (tmp_path / "codes" / "loop").symlink_to(tmp_path / "codes")


@pytest.mark.parametrize(
    ("options", "files", "status"),
    [
        ([], ["codes/b.eq", "codes/deep/a.CCLM"], 1),
        (["--format", "affine"], ["codes/b.eq"], 0),
        (["--format", "chat"], ["codes/README.md"], 1),
    ],
)
def test_a_folder_stands_for_its_codes(cli, options, files, status):
    done = cli("check", "codes", "--json", *options)
    assert ([json.loads(line)["file"] for line in done.stdout.splitlines()], done.exit_code) == (
        files,
        status,
    )


def test_a_folder_without_codes_does_not_pass(cli):
    done = cli("check", "codes/empty")
    assert (done.exit_code, "holds no code" in done.stderr) == (2, True)


def test_annotations_keep_names_and_messages_as_text(cli, tmp_path):
    (tmp_path / "a,b::c\n::error::%.eq").write_text("- x = 1\ny = 5%")
    done = cli("check", "a,b::c\n::error::%.eq", "codes/b.eq", "--github")
    file = "file=a%2Cb%3A%3Ac%0A%3A%3Aerror%3A%3A%25.eq"
    warning, error = done.stdout.splitlines()
    assert warning.startswith(f"::warning {file},line=1,col=1,title=list-marker::")
    assert error.startswith(f"::error {file},line=2,col=6,title=syntax::") and "`%25`" in error
    assert done.exit_code == 1


def test_a_file_that_cannot_be_read_is_annotated(cli):
    done = cli("check", "gone.eq", "--github")
    assert (done.stdout.startswith("::error file=gone.eq::"), done.exit_code) == (True, 2)
