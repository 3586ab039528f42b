"""Ray's real exceptions, raised by a mock of its calls. No Ray is started."""

from unittest.mock import Mock

import pytest

from konkyo import InputError
from konkyo._run.ray_cluster import run_on_ray
from konkyo._run.tasks import Needs


@pytest.fixture
def ray(ray_environment, monkeypatch):
    ray = pytest.importorskip("ray")
    calls = {
        "is_initialized": lambda: True,
        "nodes": lambda: [{"Alive": True, "Resources": {"CPU": 2}}],
        "remote": lambda **options: lambda function: Mock(remote=lambda *arguments: object()),
        "put": lambda value: value,
        "wait": lambda references, timeout: (references[:1], references[1:]),
        "get": lambda reference: 1,
        "cancel": Mock(side_effect=ray.exceptions.RaySystemError("Ray has gone")),
    }
    for name, call in calls.items():
        monkeypatch.setattr(ray, name, call)
    return ray


def run():
    return list(run_on_ray(abs, [1, 2, 3], "local", Needs()))


@pytest.mark.parametrize("call", ["put", "wait", "get", "a task"])
@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("ObjectLostError", ("00", None, ""), "lost data"),
        ("OwnerDiedError", ("00", None, ""), "lost data"),
        ("LocalRayletDiedError", (), "stopped on this machine"),
        ("OutOfDiskError", (), "no room"),
        ("ObjectStoreFullError", (), "no room"),
        ("WorkerCrashedError", (), "keep dying"),
        ("RaySystemError", ("odd",), "failed with RaySystemError"),
    ],
)
def test_each_failure_of_rays_gets_a_message_with_the_mend(ray, monkeypatch, call, name, arguments, message):
    error = getattr(ray.exceptions, name)(*arguments)
    if call == "a task":
        call, error = "get", ray.exceptions.RayTaskError("task", "", error, "worker", 1, "127.0.0.1")
    monkeypatch.setattr(ray, call, Mock(side_effect=error))
    with pytest.raises(InputError, match=message):
        run()


def test_a_bug_in_a_task_is_not_blamed_on_ray(ray, monkeypatch):
    assert run() == [(0, 1), (1, 1), (2, 1)]
    error = ray.exceptions.RayTaskError("task", "", ZeroDivisionError(), "worker", 1, "127.0.0.1")
    monkeypatch.setattr(ray, "get", Mock(side_effect=error))
    with pytest.raises(ray.exceptions.RayTaskError):
        run()
