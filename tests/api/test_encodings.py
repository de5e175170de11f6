"""Comments and strings in another encoding than UTF-8."""

from pathlib import Path

import pytest

import naraview
from naraview.api.document.texts import as_edited, as_shown
from naraview.frontends.source import decode, encode

TEXT = """\
subroutine s(a, c) ! 前進消去の表
  real a(9); character(20) c(9)
  do i = 2, 9 ! 各行について
    c(i) = '消去'; a(i) = a(i - 1)
  end do
  do j = 1, 9 ! 初期化
    a(j) = 0
  end do
end
"""


@pytest.fixture(params=["shift_jis", "euc-jp"])
def encoding(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.f90").write_bytes(TEXT.encode(request.param))
    return request.param


def test_one_setting_serves_every_view(cli, encoding):
    assert "a.f90:1 is not UTF-8 text" in cli("explain", "a.f90:3").err
    Path("naraview.toml").write_text(f'encoding = "{encoding}"')
    outcome = cli("explain", "a.f90:3")
    assert (outcome.err, "! 各行について" in outcome.out) == ("", True)
    assert f"       | {' ' * 19}^^^^   ^^^^^^^^\n" in outcome.out
    loop = naraview.load("a.f90").loop(line=3)
    assert "! 各行について" in loop.source_scene().layers["text"]["text"]
    assert any("'消去'" in text for text in loop.cfg_scene().layers["text"]["text"])
    assert cli("report", "a.f90", "-o", "site", "--figures", 0).err == ""
    page = next(Path("site").rglob("file-*.html")).read_text()
    assert "\N{REPLACEMENT CHARACTER}" not in page
    assert page.count("! 初期化") >= 2  # in the source and in the patch
    assert '<mark class="flow">a(i - 1)</mark>' in page
    assert "! 初期化".encode(encoding) in next(Path("site").rglob("*.patch")).read_bytes()


def test_typing_goes_in_the_files_encoding_and_leaves_other_lines_alone(encoding):
    odd = b"! \xff\xfe\r\n"
    text = decode(odd + TEXT.replace("\n", "\r\n").encode(encoding))
    typed = as_shown(text, encoding).replace("初期化", "初期化する\n! 🙂")
    wanted = TEXT.replace("初期化", "初期化する\n! ?").replace("\n", "\r\n")
    assert encode(as_edited(text, typed, encoding)) == odd + wanted.encode(encoding)


@pytest.mark.parametrize("name", ["utf-16", "klingon", "hex", ""])
def test_an_encoding_that_no_compiler_reads_is_refused(cli, name):
    outcome = cli("loops", naraview.example("elim.f"), "--encoding", name)
    assert (outcome.status, "such as shift_jis" in outcome.err) == (2, True)
