import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")
# Each module of tests/support may define fixtures.
pytest_plugins = [
    f"tests.support.{path.stem}" for path in sorted(Path(__file__).parent.glob("support/[!_]*.py"))
]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def no_outside_settings():
    """The tests must never reach the developer's own model or service."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("PURIFY_", "OPENAI_", "AZURE_OPENAI_", "AWS_ACCESS", "AWS_SECRET")):
                patch.delenv(name)
        patch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("PURIFY_TOKENIZER", "estimate")
        yield


@pytest.fixture(autouse=True)
def own_home(no_outside_settings, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PURIFY_HOME", str(tmp_path_factory.mktemp("home")))


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="Only fast tests that need no server.")
    parser.addoption("--data", help="A folder of dev sets, whose floors are then checked too.")


def pytest_collection_modifyitems(config, items):
    def is_quick(item):
        needs_server = {"postgres", "redis_server", "browser"} & set(item.fixturenames)
        return not (
            needs_server or item.path.parent.name == "stack" or item.get_closest_marker("slow")
        )

    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if not is_quick(item)])
        items[:] = filter(is_quick, items)
