import platform

import pytest

from yinma.native.levels import X86_LEVELS, features_of, level_of


@pytest.fixture(autouse=True)
def on_x86(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "AMD64")


@pytest.mark.parametrize("level", X86_LEVELS)
def test_a_level_is_known_by_its_features(level):
    assert level_of(features_of(level) + ",+sha,-amx-tile") == level


def test_one_missing_feature_lowers_the_level():
    assert level_of(features_of("x86-64-v4").replace("+avx512bw", "-avx512bw")) == "x86-64-v3"
    assert level_of(features_of("x86-64-v4").replace("+fma", "-fma")) == "x86-64-v2"
    assert level_of("") == "x86-64"


def test_other_processors_have_one_level(monkeypatch):
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    assert level_of("+neon,+sve") == "generic"
