import pytest

from minpath.models.errors import MinPathError
from minpath.proxy.config import Config


@pytest.fixture
def file(tmp_path):
    return tmp_path / "minpath.toml"


def test_flags_outrank_variables_which_outrank_the_file(file, monkeypatch):
    file.write_text("shortcuts = 1\nholdout = 0.1\ntablets = true")
    monkeypatch.setenv("MINPATH_SHORTCUTS", "2")
    monkeypatch.setenv("MINPATH_HOLDOUT", "0.2")
    settings = Config({"shortcuts": "3"}, file).load()
    assert (settings.shortcuts, settings.holdout, settings.tablets) == (3, 0.2, True)


def test_a_list_may_be_written_with_commas(monkeypatch):
    monkeypatch.setenv("MINPATH_EXCLUDE", "/admin/, *.pdf")
    assert Config().load().exclude == ("/admin/", "*.pdf")


def test_a_file_saved_on_windows_with_a_flags_spelling(file):
    file.write_bytes(b'\xef\xbb\xbfidle-minutes = 5\r\nheading = "Acc\xc3\xa8s"\r\n')
    settings = Config(file=file).load()
    assert (settings.idle_minutes, settings.heading) == (5, "Accès")


def test_choices_as_people_paste_them(file, monkeypatch):
    file.write_text(
        'site = "example.com"\nnever-offer = "/legal/ "\n'
        '[pins]\n"https://www.example.com/bins/" = " https://example.com/bins/christmas"\n'
    )
    monkeypatch.setenv("MINPATH_LABELS", '{"/a": " Bin  days "}')
    settings = Config(file=file).load()
    assert settings.pins == {"/bins/": ("/bins/christmas",)}
    assert (settings.labels, settings.never_offer) == ({"/a": "Bin days"}, ("/legal/",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("shortcuts = 11", "shortcuts 11 is not valid: .* less than or equal to 10"),
        ("shortcuts = true", "shortcuts True is not valid"),
        ("journal_days = true", "journal_days True is not valid: give a number"),
        ("min_chance = true", "min_chance True is not valid: give a number"),
        ("shortcut = 3", "no setting 'shortcut': did you mean shortcuts"),
        ("[minpath]\nshortcuts = 3", "has no sections"),
        ("mode = on", "not valid TOML: .*line 1"),
        ('mode = "maybe"', "'on', 'observe' or 'off'"),
        ('consent_cookie = ""', "NAME or NAME=VALUE"),
        ("shortcuts =\N{NO-BREAK SPACE}3", "no-break spaces"),
        ('origin = "example.com"', "give a URL such as"),
        ('origin = "http://example.com/blog"', "scheme, host and port alone"),
        ('listen = "everywhere"', "give HOST:PORT"),
        ('exclude = ["admin"]', "starts with / or"),
        ('trusted_proxies = ["10.0.0.0/33"]', "10.0.0.0/33"),
        ('redis = "http://:secret@host"', "redis is not valid"),
        ('[labels]\n"/a" = "A"\nmode = "on"', r"move mode above \[labels\]"),
        ('[pins]\n"/a" = "/b"\n[pins]\n"/c" = "/d"', r"Keep one \[pins\] line"),
        ('```toml\nmode = "on"\n```', "Remove the lines that start with ```"),
        ('[labels]\n/a = "A"', "Put each path in quotes"),
        ('[labels]\n"/a" = \u201cA\u201d', "curly quotes"),
        ('[labels]\n"/a" = " "', "a label needs words"),
        ('[labels]\n"/a/*" = "A"', "the path of one page"),
        ('[pins]\n"/" = ["//other.example/"]', "the path of one page"),
        ('[pins]\n"/" = ["https://other.example/a"]', "its host is not in the site setting"),
        ("idle_minutes = 1\nidle-minutes = 2", "twice"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(file, text, message):
    file.write_text(text + "\n")
    with pytest.raises(MinPathError, match=message) as refusal:
        Config(file=file).load()
    assert "\n" not in str(refusal.value)
    assert "secret" not in str(refusal.value)


def test_the_message_says_where_the_value_came_from(monkeypatch):
    monkeypatch.setenv("MINPATH_WORKERS", "many")
    with pytest.raises(MinPathError, match=r"^MINPATH_WORKERS 'many'"):
        Config().load()
    with pytest.raises(MinPathError, match=r"^--workers '0'"):
        Config({"workers": "0"}).load()
