"""Link files."""

import pytest

from ccexact.io import read_links, read_soft_links
from ccexact.model.constraints.links import CannotLink, MustLink
from ccexact.model.constraints.penalties import SoftCannotLink, SoftMustLink
from ccexact.model.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::ccexact.io.Notice")


@pytest.mark.parametrize(
    "content",
    [
        "ML 0 1\nCL 2 3\n",
        "# links\r\nml\t1 0  # twins\r\n\r\ncl 2 3\r\n",
        "ML 0 1\n#ML 1 2\n#CL,0,1\nCL 2 3 #A\n",
        "type;i;j;note\nmust-link;0;1;seen\nCannot_Link;2.0;3;seen\n",
        ",0,1,2\n0,ML,0,1\n1,CL,2,3\n",
        "0,1,ML\n2,3,CL\n".encode("utf-16"),
    ],
)
def test_every_form_gives_the_same_links(saved, content):
    assert read_links(saved(content), 4) == [MustLink([(0, 1)]), CannotLink([(2, 3)])]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("ML 0 1\nCL 2 4\n", "line 2: row 4 is out of range"),
        ("ML -1 1\n", "line 1: row -1 is out of range"),
        ("XL 0 1\nCL 2 3\n", "line 1: expected"),
        ("ML(0,3)\nCL 0 1\n", "line 1: expected"),
        ("ML 0\n", "line 1: expected"),
        ("ML 0 1.5\n", "line 1: '1.5' is not a row number"),
        ("ML 0 1 2\n", "line 1: .*--soft-links"),
    ],
)
def test_bad_links(saved, content, cause):
    with pytest.raises(InputError, match=f"file.txt, {cause}"):
        read_links(saved(content), 4)


def test_a_soft_link_has_its_own_penalty_or_the_usual_one(saved):
    assert read_soft_links(saved("ML 0 1 2.5\nCL 2 3\n"), 4, 7) == [
        SoftMustLink([(0, 1)], "2.5"),
        SoftCannotLink([(2, 3)], 7),
    ]


def test_penalties_share_one_decimal_mark_and_none_is_lost(saved):
    [rule] = read_soft_links(saved("ML;0;3;2,5\nML;1;2;1.200\n"), 4)
    assert rule.penalty == (2.5, 1200)
    for content, cause in (("ML;1;2;1.200\n", "ambiguous"), ("ML,0,3,#DIV/0!\n", "#DIV/0!")):
        with pytest.raises(InputError, match=f"line 1.*{cause}"):
            read_soft_links(saved(content), 4)


@pytest.mark.parametrize(
    "content",
    [
        "penalty,i,j,kind\n3,0,1,ML\n",
        "i,type,j,penalty (EUR)\n0,ML,1,3\n",
        "type,w,i,j\nML,3,0,1\n",
        "i,j,weight,relation\n0,1,3,ML\n",
        ",type,i,j,weight\n2,ML,0,1,3\n",
        "#MUST LINK PAIRS 2\n#from run 7 2\nML 0 1 3\n",
        "#\ti\tj\tw\nML\t0\t1\t3\n",
    ],
)
def test_a_header_says_where_the_penalty_is(saved, content):
    assert read_soft_links(saved(content), 4) == [SoftMustLink([(0, 1)], 3)]


def test_a_header_alone_is_no_links(saved):
    assert read_links(saved("kind,i,j\n"), 4) == []
